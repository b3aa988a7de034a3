"""Flags over several rounds, dropping, going back, and feedback."""

import pytest

from reviews.diffs.files import key_of
from reviews.errors import Problem
from reviews.models import ThreadPlace
from reviews.values import Side
from reviews.workflow import decide, runner
from reviews.workflow.building import drop
from reviews.workflow.jobs.arguments import SubmitJob
from reviews.workflow.rounds import feedback
from tests.support.harness import paths, verdicts
from tests.support.sample import BROKEN, GOOD, SKIPPING


def test_a_flag_follows_its_lines_and_carries_the_builders_answer(harness):
    harness.submit({"a.txt": "one\ntwo\nthree\n"})
    flag = harness.flag("Shorter", "a.txt", 2, 3)
    message = "Rework\n\nFlag 1: I kept them,\nas they are short.\nFlag 12: Other"
    round = harness.submit({"a.txt": "zero\none\ntwo\nthree\n"}, message=message).current
    place = flag.places.get(round=round)
    assert (flag.quote, place.place, place.has_changed) == ("two\nthree", "a.txt:3-4", False)
    assert flag.messages.get(round=round).text == "I kept them,\nas they are short."
    assert "Flag 1, on a.txt:3-4: Shorter\n  > two" in feedback.to_paste(round)


def test_a_flag_on_a_removed_line_stays_with_the_base(harness):
    harness.submit({"app.py": "OTHER = 1\n"})
    flag = harness.flag("Keep this", "app.py", 1, side=Side.OLD)
    harness.submit({"app.py": "# Top\nOTHER = 1\n"})
    place = ThreadPlace.objects.get()
    assert (flag.quote, place.side, place.line) == ("NAME = 'app'", "old", 1)


def test_feedback_holds_the_flags_and_what_failed(harness):
    feature = harness.submit(BROKEN)
    decide.request_changes(feature, 1, harness.user, "Be polite")
    text = feedback.to_paste(feature.current)
    for words in ("branch greet", "whole change: Be polite", "commit message", "print('BROKEN')"):
        assert words in text


def test_dropping_a_file_makes_a_round_that_is_evaluated_with_no_builder(harness):
    feature = harness.submit({**GOOD, "junk.py": "BROKEN"})
    drop.request(feature, 1, harness.user, [key_of("junk.py")])
    harness.work()
    feature = harness.feature()
    assert (verdicts(feature), paths(feature.current)) == (["fail", "pass"], ["greet.py"])
    assert "has not changed" in runner.run_here(SubmitJob("greet"), harness.project).message
    assert decide.left_behind(feature, feature.current) == []
    harness.merge()
    assert not (harness.repo.path / "junk.py").exists()


def test_dropping_a_hunk_leaves_the_others_and_the_generator_is_told(harness):
    feature = harness.build("sed -i '1i # Top' app.py; echo '# End' >> app.py")
    drop.request(feature, 1, harness.user, [key_of("app.py")], new=range(3, 4))
    harness.work()
    feature = harness.build("cat > task.txt")
    harness.merge()
    assert harness.repo.show("app.py") == "# Top\nNAME = 'app'"
    assert "I dropped the edit at app.py:3" in harness.repo.show("task.txt")


def test_a_drop_that_cannot_be_made_leaves_the_round_up_for_review(harness):
    drop.request(harness.submit(GOOD), 1, harness.user, [key_of("greet.py")], new=range(1, 2))
    harness.work()
    feature = harness.feature()
    assert (feature.state, feature.current.number) == ("in_review", 1)
    assert "would leave nothing" in feature.reason


def test_work_goes_on_from_an_earlier_round_and_the_later_one_is_kept(harness):
    harness.build("touch first.py")
    decide.choose_round(harness.build("touch second.py"), 1, harness.user)
    with pytest.raises(Problem, match="Round 2 is not the one"):
        decide.merge(harness.feature(), 2, harness.user)
    feature = harness.build("touch third.py")
    assert (feature.current.number, paths(feature.current)) == (3, ["first.py", "third.py"])


def test_what_was_dropped_stays_out_of_the_history(harness):
    drop.request(harness.submit({**GOOD, ".env": "hunter2"}), 1, harness.user, [key_of(".env")])
    harness.work()
    harness.merge()
    assert "hunter2" not in harness.repo.git("log", "--full-history", "-p", "main")
    assert paths(harness.submit({"more.py": ""}).current) == ["more.py"]


def test_going_back_to_before_a_drop_takes_its_instruction_back(harness):
    drop.request(harness.submit({**GOOD, "junk.py": ""}), 1, harness.user, [key_of("junk.py")])
    harness.work()
    assert "Leave it out" in feedback.to_paste(harness.submit({"a.py": ""}).current)
    decide.choose_round(harness.feature(), 1, harness.user)
    assert "Leave it out" not in feedback.to_paste(harness.submit({"b.py": ""}).current)


def test_a_flag_on_a_deleted_file_notices_that_it_is_back(harness):
    harness.submit({**GOOD, "app.py": None})
    flags = [harness.flag("Keep it", "app.py"), harness.flag("This", "app.py", 1, side=Side.OLD)]
    harness.submit({"app.py": "NAME = 'app'\n"})
    assert [flag.places.get().has_changed for flag in flags] == [True, True]


def test_a_try_at_merging_does_not_push_the_verdict_out_of_the_feedback(harness):
    harness.submit(SKIPPING)
    harness.repo.commit({"other.py": ""})
    harness.repo.write({"greet.py": "uncommitted"})
    feature = harness.merge(anyway="Needed")
    assert feature.public_state == "needs_attention"
    assert "skipped" in feedback.to_paste(feature.current)
