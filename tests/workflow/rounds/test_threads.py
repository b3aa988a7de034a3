import pytest

from reviews.diffs.files import key_of
from reviews.errors import NotAllowed, Problem
from reviews.models import Thread
from reviews.workflow import decide
from reviews.workflow.building import suggestions
from reviews.workflow.rounds import feedback, questions, threads
from reviews.workflow.rounds.thread_places import Selection
from reviews.workflow.state.seen import Outdated, Seen
from tests.support.harness import result
from tests.support.model import call
from tests.support.people import person
from tests.support.sample import GOOD, SKIPPING

THREE = {"a.txt": "one\ntwo\nthree\n"}


def told(user):
    return list(user.notifications.order_by("pk").values_list("text", flat=True))


def suggest(harness, by, line, text):
    selection = Selection(key_of("a.txt"), lines=range(line, line + 1))
    block = f"```suggestion\n{text}\n```"
    return threads.comment(harness.feature().current, by, block, selection).messages.get()


def apply(harness, by, *messages):
    feature = harness.feature()
    suggestions.request(feature, feature.current.number, by, [each.version for each in messages])
    harness.work()
    return harness.feature()


def test_a_comment_blocks_nothing_and_reaches_the_builder_as_context(harness, team):
    ann, bob = team
    outsider = person(harness)
    round = harness.submit(GOOD).current
    thread = threads.comment(round, ann, "Why print, @bob? Ask @outsider.")
    threads.reply(thread, bob, "No idea")
    assert told(bob) == ["ann mentioned you in comment 1."]
    assert told(ann) == ["bob replied to comment 1."]
    assert told(outsider) == []

    text = feedback.to_paste(round)
    assert "What the reviewer asks for" not in text
    assert "ask for no change" in text
    assert (
        "- Comment 1, on the whole change: Why print, @bob? Ask @outsider.\n  bob: No idea" in text
    )

    harness.approve()
    threads.comment(round, ann, "One more thing")
    harness.work()
    assert harness.feature().state == "merged"
    assert not Thread.late_flags().exists()


def test_the_builder_answers_each_thread_once_and_can_resolve_only_a_comment(harness, team):
    ann, _ = team
    round = harness.submit(GOOD).current
    flag, comment = threads.flag(round, ann, "Louder"), threads.comment(round, ann, "Why?")
    harness.submit(THREE, message="Rework\n\nFlag 1 resolved: It is.\nComment 2 resolved: Because.")
    assert list(Thread.objects.open()) == [flag]
    harness.submit({"b.txt": ""}, message="Comment 2 reopened: I was wrong.")

    assert Thread.objects.open().count() == 2
    assert [each.text for each in flag.messages.all()] == ["Louder", "It is."]
    assert [each.round.number for each in comment.messages.all()[1:]] == [2, 3]
    assert told(ann)[0] == "The builder of round 2 replied to flag 1."

    harness.submit({"c.txt": ""}, message="Flag 1: It is.")
    assert [each.round.number for each in flag.messages.all()[1:]] == [2, 4]


def test_only_its_author_edits_a_message_and_a_reworded_flag_stops_a_merge(harness, team):
    ann, bob = team
    message = threads.flag(harness.submit(GOOD).current, ann, "A nit").messages.get()
    with pytest.raises(NotAllowed):
        threads.edit(message, bob, "Never mind")
    harness.approve(anyway="It is only a nit")
    threads.edit(message, ann, "It leaks the key, @bob")
    threads.edit(message, ann, "It leaks both keys, @bob")

    assert harness.feature().state == "in_review"
    assert harness.feature().events.filter(text="edited flag 1, which had said: “A nit”").exists()
    assert told(bob) == ["ann mentioned you in flag 1."]


def test_a_thread_on_a_finding_stands_where_that_does(harness):
    feature = harness.submit(SKIPPING)
    finding = result(feature, "test-integrity").findings[0]
    about = Selection(finding=finding.fingerprint)
    thread = threads.comment(feature.current, harness.user, "Is this flaky?", about)
    assert thread.place == "tests/test_app.py:2"
    assert f"> The evaluator found: {thread.finding}" in feedback.to_paste(feature.current)


def test_suggestions_become_one_round_and_a_branch_that_lacks_them_is_noticed(harness, team):
    ann, bob = team
    harness.submit(THREE)
    first, last = suggest(harness, ann, 1, "ONE"), suggest(harness, ann, 3, "three\nfour")
    harness.submit({"a.txt": f"zero\n{THREE['a.txt']}"})
    round = apply(harness, bob, first, last).current

    assert (round.number, round.maker, round.verdict) == (3, "suggestion", "pass")
    assert set(round.contributors.all()) == {ann, bob}
    assert not Thread.objects.open().exists()
    assert "is now:\n```\nthree\nfour\n```" in feedback.to_paste(round)

    for lacking in ("zero\none\ntwo\nthree\nfour\n", "zero\nONE\ntwo\nthree\n"):
        drops = harness.submit({"a.txt": lacking}).current.restored_drops
        assert drops == ["a.txt as it was before a suggestion"]
    assert harness.submit({"a.txt": "ONE\nthree\nfour\n"}).current.restored_drops == []

    decide.choose_round(harness.feature(), 3, bob)
    harness.configure(merge_method="squash")
    harness.merge()
    assert harness.repo.show("a.txt") == "zero\nONE\ntwo\nthree\nfour"
    credit = harness.repo.git("log", "-1", "--format=%an %(trailers:key=Co-authored-by)")
    assert credit == "Author Co-authored-by: ann <ann@localhost>"


def test_the_history_names_a_suggestion_and_does_not_quote_its_markup(harness):
    round, by = harness.submit(THREE).current, harness.user
    text, line = "Shout:\n```suggestion\nONE\n```", Selection(key_of("a.txt"), lines=range(1, 2))
    threads.reply(threads.comment(round, by, text, line), by, text)
    threads.flag(round, by, text, line)

    entries = harness.feature().events.filter(text__contains="Shout").order_by("pk")
    assert [entry.text for entry in entries] == [
        "wrote comment 1 on round 1: “Shout: (a suggested edit)”",
        "replied to comment 1: “Shout: (a suggested edit)”",
        "raised flag 2 on round 1: “Shout: (a suggested edit)”",
    ]


def test_a_suggestion_is_not_applied_unseen_nor_to_lines_that_have_changed(harness, team):
    ann, bob = team
    harness.submit(THREE)
    message = suggest(harness, ann, 2, "TWO")
    threads.edit(message, ann, "```suggestion\nsomething else\n```")
    with pytest.raises(Problem, match="has been edited"):
        apply(harness, bob, message)

    message.refresh_from_db()
    harness.submit({"a.txt": "one\n2\nthree\n"})
    feature = apply(harness, bob, message)
    assert (feature.state, feature.current.number) == ("in_review", 2)
    assert feature.reason.startswith("Nothing was applied. The lines of comment 1 have changed")


def test_the_judge_answers_with_checked_citations_under_the_budget(harness, team, model):
    ann, _ = team
    round = harness.submit(THREE).current
    model.judge.will(
        call("reply", answer="Invented.", citations=[{"path": "a.txt", "quote": "seven"}]),
        call("reply", answer="It counts.", citations=[{"path": "a.txt", "quote": "three"}]),
    )
    lines = Selection(key_of("a.txt"), lines=range(2, 3))
    thread = questions.ask_in_new_thread(round, ann, "What does it do?", lines)
    with pytest.raises(Problem, match="still answering"):
        questions.ask(thread, ann, "Well?")
    harness.work()

    answer = thread.messages.last()
    assert (answer.speaker, answer.text) == ("judge", "It counts.")
    assert [each.place for each in answer.citations] == ["a.txt:3"]
    assert "on a.txt:2" in model.judge.tasks[0]
    assert "ann: What does it do?" in model.judge.tasks[0]
    assert harness.feature().charges.count() == 2
    assert harness.feature().current.evaluation == round.evaluation
    assert told(ann) == ["The judge, a model, replied to comment 1."]

    harness.configure(budget=0)
    questions.ask(thread, ann, "And then?")
    harness.work()
    assert "budget" in thread.messages.last().job.message
    assert harness.feature().state == "in_review"


def test_a_reworded_flag_is_new_to_a_page_and_a_reopened_one_is_late(harness, team):
    ann, bob = team
    flag = threads.flag(harness.submit(GOOD).current, ann, "A nit")
    seen = Seen.of(harness.feature())
    threads.edit(flag.messages.get(), ann, "It leaks the key")
    with pytest.raises(Outdated, match="It leaks the key") as refusal:
        decide.merge(harness.feature(), 1, bob, "It is only a nit", seen)

    decide.merge(harness.feature(), 1, bob, "It is a test key", Seen.parse(refusal.value.seen))
    harness.work()
    assert not Thread.late_flags().exists()
    threads.resolve(flag, bob)
    threads.reopen(flag, ann)
    assert list(Thread.late_flags()) == [flag]


def test_a_suggestion_is_applied_once_and_an_edit_made_meanwhile_is_kept(harness, team):
    ann, bob = team
    harness.submit(THREE)
    message = suggest(harness, ann, 3, "three\nfour")
    suggestions.request(harness.feature(), 1, bob, [message.version])
    threads.edit(message, ann, "```suggestion\nthree\nfive\n```")
    harness.work()
    assert "has been edited" in harness.feature().reason

    message.refresh_from_db()
    assert "five" in message.text
    apply(harness, bob, message)
    with pytest.raises(Problem, match="is in round 2 already"):
        apply(harness, bob, message)
