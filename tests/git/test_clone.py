from concurrent.futures import ThreadPoolExecutor

import pytest

from reviews.git import bundles
from reviews.git.clone import Clone, Person
from reviews.git.origin import Origin
from reviews.git.process import GitError


def numbered(**changed):
    return "".join(changed.get(f"line{number}", str(number)) + "\n" for number in range(10))


def test_a_change_is_laid_onto_a_target_that_has_moved(repo):
    base = repo.commit({"a": numbered()})
    head = repo.branch("topic", {"a": numbered(line1="ours")})
    target = repo.commit({"a": numbered(line8="theirs")})
    clone = repo.clone()

    applied = clone.apply(base, clone.tree(head), target)

    assert applied.conflicts == ()
    assert clone.read(applied.tree, "a").decode() == numbered(line1="ours", line8="theirs")


def test_conflicts_are_named_whatever_merge_driver_the_candidate_asks_for(repo):
    base = repo.commit({"né e": "old\n", ".gitattributes": "* merge=union\n"})
    head = repo.branch("topic", {"né e": "ours\n", "other": "fine\n"})
    target = repo.commit({"né e": "theirs\n"})
    clone = repo.clone()

    assert clone.apply(base, clone.tree(head), target).conflicts == ("né e",)


def test_the_next_change_in_a_stack_applies_after_its_parent_was_squashed(repo):
    repo.commit({"a": "old\n"})
    parent = repo.branch("stack", {"a": "first\n"})
    child = repo.branch("stack", {"a": "second\n"})
    squashed = repo.commit({"a": "first\n"}, "Squashed")
    clone = repo.clone()

    applied = clone.apply(parent, clone.tree(child), squashed)

    assert (applied.tree, applied.conflicts) == (clone.tree(child), ())


def test_a_commit_is_its_own_ancestor_only_if_the_clone_has_it(repo, clone):
    commit, full = repo.commit({}), repo.clone()

    assert (full.is_ancestor(commit, commit), full.merge_base(commit, commit)) == (True, commit)
    assert (clone.is_ancestor(commit, commit), clone.merge_base(commit, commit)) == (False, None)


def test_replacing_a_file_keeps_its_mode_and_every_other_file(repo):
    repo.write({"plan": "old", "my plan": "other", "docs/plan": "other"})
    (repo.path / "plan").chmod(0o755)
    commit, clone = repo.commit({}), repo.clone()

    edited, removed = (clone.with_file(commit, "plan", content) for content in (b"a\r\n", None))

    assert clone.read(edited, "plan") == b"a\r\n"
    assert clone.files(edited)["plan"].mode == "100755"
    assert set(clone.files(removed)) == {"my plan", "docs/plan"}


def test_a_commit_has_the_author_and_message_that_it_was_given(repo, user_config):
    user_config.write_text("[i18n]\ncommitEncoding = latin1\n")
    base, clone, zoe = repo.commit({}), repo.clone(), Person("Zoë", "zoe@example.com")

    first = clone.commit(clone.tree(base), [base], "Café\n\nBody\0\n", zoe)
    second = clone.commit(clone.tree(base), [first], "Second")

    assert clone.author(first) == zoe
    assert clone.messages(base, second) == ["Café\n\nBody", "Second"]


def test_a_round_outlives_its_clone_as_a_bundle(repo, clone):
    base, first = repo.commit({"a": "old"}), repo.clone()
    middle = first.commit(first.with_file(base, "a", b"\0\xff"), [base], "One")
    head = first.commit(first.with_file(middle, "b", b"new"), [middle], "Two")
    bundle = bundles.make(first, base, head).data
    origin = Origin.parse(str(repo.path))

    with pytest.raises(GitError, match="prerequisite"):
        bundles.unpack(clone, bundle)
    origin.fetch(clone)
    assert not clone.has(head)
    bundles.unpack(clone, bundle)
    origin.fetch(clone)
    clone.git("prune", "--expire=now")

    assert clone.messages(base, head) == ["One", "Two"]
    assert clone.read(head, "a") == b"\0\xff"


def test_several_jobs_can_start_one_clone_at_the_same_time(tmp_path):
    paths = [tmp_path / f"{number}.git" for number in range(10) for _ in range(8)]
    with ThreadPoolExecutor(8) as threads:
        clones = list(threads.map(Clone.create, paths))
    assert {each.git("rev-parse", "--is-bare-repository").text for each in clones[::8]} == {"true"}
