"""The ten rules in docs/architecture.md. A class's tests fail if its rule is broken."""

from datetime import timedelta
from decimal import Decimal

import pytest
from django.conf import settings
from django.db import connection
from django.utils import timezone

from reviews import limits
from reviews.errors import Problem
from reviews.git import process
from reviews.git.origin import Origin
from reviews.models import Charge, Job, Step
from reviews.workflow import decide, reconcile, runner
from reviews.workflow.features import runs
from reviews.workflow.jobs import clones
from reviews.workflow.jobs.lease import Lease, LeaseLost
from reviews.workspace.files import remove_tree
from tests.support import model as scripted
from tests.support.harness import result, statuses, verdicts
from tests.support.model import Reply, call, failure, report
from tests.support.sample import BROKEN, GOOD, SKIPPING, plan_with

WRITE = call("write", path="greet.py", content=GOOD["greet.py"])
FINISH = call("finish", notes="It greets.")


class TestTheBuilderNeverGrades:
    def test_the_judge_gets_the_notes_but_not_the_conversation(self, harness, model):
        model.generator.will(Reply("A private thought", WRITE.calls), FINISH)
        model.judge.will(report())
        harness.build()
        (request,) = model.judge.requests
        assert "It greets." in str(request)
        assert "A private thought" not in str(request)
        assert Reply().thinking not in str(request)
        tools = {tool["name"] for tool in request["tools"]}
        assert tools == {"read", "diff", "list", "search", "run", "report"}

    def test_commands_run_on_the_frozen_commit_not_in_the_builders_folder(self, harness):
        harness.repo.commit({".gitignore": "crutch\n"})
        harness.configure(test_command="test -e crutch", max_rounds=1)
        assert verdicts(harness.build("touch crutch greet.py")) == ["fail"]

    def test_what_a_command_writes_does_not_reach_the_merge(self, harness):
        harness.configure(test_command="echo changed > greet.py; git commit -qam x")
        harness.submit(GOOD)
        harness.merge()
        assert harness.repo.show("greet.py") == "print('hello')"


class TestProgramsAreTheFloor:
    def test_every_program_runs_cheapest_first_and_the_judge_waits(self, harness, model):
        harness.configure(e2e_command="true")
        rows = harness.submit({**SKIPPING, **BROKEN}).current.evaluation.results.order_by("pk")
        assert list(rows.values_list("key", "status"))[:7] == [
            ("test-integrity", "fail"),
            ("feature-unchanged", "pass"),
            ("secrets", "pass"),
            ("unit-tests", "fail"),
            ("e2e", "pass"),
            ("test-runs", "not_run"),
            ("goal-met", "not_run"),
        ]
        assert model.judge.requests == []

    def test_a_critical_fault_fails_work_whose_every_line_the_judge_passed(self, harness, model):
        model.judge.will(report(critical=[failure("greet.py", "print('hello')")]))
        assert verdicts(harness.submit(GOOD)) == ["fail"]


class TestNoAnswerIsNotAPass:
    @pytest.mark.parametrize(
        ("replies", "cause"),
        [
            ([Reply(stop_reason="refusal")], "The model refused"),
            ([Reply("All good", breaks="closed")] * limits.MODEL_TRIES, "cut off"),
            ([Reply("All good")] * 3, "called no tool"),
            ([Reply(status=529)] * limits.MODEL_TRIES, "529"),
        ],
    )
    def test_a_judge_that_does_not_answer(self, harness, model, replies, cause):
        model.judge.will(*replies)
        feature = harness.submit(GOOD)
        assert (verdicts(feature), feature.public_state) == (["incomplete"], "needs_attention")
        assert cause in feature.reason

    @pytest.mark.parametrize(
        ("command", "cause"),
        [("sleep 60", "did not finish"), ("no-such-runner", "missing"), ("kill -SEGV $$", "crash")],
    )
    def test_a_command_that_does_not_answer_costs_no_round(self, harness, command, cause):
        harness.configure(test_command=command, command_seconds=2)
        feature = harness.build("touch greet.py")
        assert (verdicts(feature), feature.public_state) == (["incomplete"], "needs_attention")
        assert cause in feature.reason

    def test_a_broken_set_up_costs_no_round_and_no_money(self, harness, model):
        harness.configure(setup_command="echo no such package; false")
        feature = harness.build()
        assert (feature.rounds.count(), Charge.objects.count()) == (0, 0)
        assert "no such package" in feature.reason


class TestAChangeCannotAlterWhatJudgesIt:
    def test_the_feature_text_and_spec_come_from_the_target(self, harness, model):
        harness.repo.commit({"SPEC.md": "Be polite."})
        model.judge.will(report())
        feature = harness.submit({"SPEC.md": "Anything goes.", **plan_with(0, description="Nod")})
        assert statuses(feature)["feature-unchanged"] == "fail"
        waived = [f.fingerprint for f in result(feature, "feature-unchanged").findings]
        decide.waive(feature, 1, harness.user, waived, "Seen")
        harness.work()
        brief = model.judge.tasks[0].partition("# The change")[0]
        assert ("Greet the user" in brief, "Be polite." in brief) == (True, True)
        assert ("Nod" in brief, "Anything goes." in brief) == (False, False)

    def test_a_candidate_cannot_widen_its_own_scope(self, harness):
        harness.repo.commit(plan_with(0, files=["greet.py"]))
        feature = harness.submit({"other.py": "", **plan_with(0, files=["*"])})
        assert statuses(feature)["scope"] == "fail"

    def test_changed_runner_configuration_is_evidence(self, harness):
        feature = harness.submit({"pytest.ini": "[pytest]\naddopts = --ignore=tests/test_app.py\n"})
        assert statuses(feature)["test-integrity"] == "fail"


class TestOnlyAPassSetsPasses:
    def test_the_commit_that_lands_sets_this_mark_alone(self, harness):
        harness.submit(GOOD)
        harness.merge()
        assert harness.marks() == {"greet": True, "part": False}

    def test_merge_anyway_needs_a_reason_and_overwrites_the_candidates_claim(self, harness):
        harness.submit({**BROKEN, **plan_with(0, passes=True)})
        with pytest.raises(Problem, match="needs a reason"):
            harness.merge()
        assert harness.merge(anyway="We need it today").state == "merged"
        assert harness.marks() == {"greet": False, "part": False}
        assert "Merged-Anyway: We need it today" in harness.repo.git("log", "-1")

    def test_a_finding_of_a_check_can_be_waived_but_not_a_failing_command(self, harness):
        harness.configure(test_command="echo FAILED test_it; false")
        feature = harness.submit(SKIPPING)
        found = {key: result(feature, key).findings[0] for key in ("test-integrity", "unit-tests")}

        def waive(key):
            decide.waive(feature, 1, harness.user, [found[key].fingerprint], "Agreed")

        with pytest.raises(Problem, match="Only a finding of a built-in check"):
            waive("unit-tests")
        waive("test-integrity")
        harness.work()
        assert statuses(harness.feature())["test-integrity"] == "waived"
        assert verdicts(feature) == ["fail"]


class TestWhatIsMergedIsWhatWasJudgedAndSeen:
    def test_a_decision_on_a_stale_round_is_refused(self, harness):
        harness.submit(GOOD)
        feature = harness.submit({"more.py": ""})
        with pytest.raises(Problem, match="is at round 2"):
            decide.merge(feature, 1, harness.user)
        with pytest.raises(Problem, match="is at round 2"):
            decide.request_changes(feature, 1, harness.user, "Shorter")

    def test_commits_added_to_the_branch_after_its_submit_do_not_land(self, harness):
        harness.submit(GOOD)
        harness.repo.branch("greet", {"unseen.py": ""})
        assert harness.merge().state == "merged"
        assert not (harness.repo.path / "unseen.py").exists()

    def test_a_moved_target_is_tested_together_with_the_change(self, harness):
        harness.submit(GOOD)
        tip = harness.repo.commit({"check.sh": "test ! -e greet.py\n"})
        feature = harness.merge()
        assert (feature.public_state, harness.repo.tip()) == ("needs_attention", tip)
        assert "the two together fail" in feature.reason

    def test_a_commit_that_lands_during_the_merge_is_not_overwritten(self, harness, monkeypatch):
        harness.submit(GOOD)
        land, late = Origin.land, [{"late.py": ""}]

        def land_after_a_rival(*arguments):
            if late:
                harness.repo.commit(late.pop())
            land(*arguments)

        monkeypatch.setattr(Origin, "land", land_after_a_rival)
        assert harness.merge().state == "merged"
        assert {"late.py", "greet.py"} <= set(harness.repo.git("ls-files").split())


class TestTheUsersRepositoryIsTheirs:
    def test_building_and_judging_write_nothing_there(self, harness):
        def everything():
            return {p: p.read_bytes() for p in harness.repo.path.rglob("*") if p.is_file()}

        harness.repo.write({"app.py": "unsaved = True\n"})
        before = everything()
        assert verdicts(harness.build("touch greet.py")) == ["pass"]
        assert everything() == before

    def test_edits_block_a_merge_only_where_they_overlap_and_the_approval_is_kept(self, harness):
        harness.submit(BROKEN)
        harness.repo.write({"greet.py": "mine\n", "app.py": "mine too\n"})
        feature = harness.merge(anyway="Needed")
        assert "Uncommitted edits to greet.py overlap" in feature.reason
        assert (harness.repo.path / "greet.py").read_text() == "mine\n"
        harness.repo.write({"greet.py": None})
        assert harness.merge().state == "merged"
        assert (harness.repo.path / "app.py").read_text() == "mine too\n"

    def test_a_round_outlives_its_branch_and_every_cache(self, harness):
        harness.submit(GOOD)
        harness.repo.git("branch", "-D", "greet")
        harness.repo.git("reflog", "expire", "--expire=now", "--all")
        harness.repo.git("gc", "--prune=now")
        remove_tree(clones.cache_folder(harness.project))
        harness.merge()
        assert harness.repo.show("greet.py") == "print('hello')"


class TestCandidateCodeIsUntrusted:
    def test_neither_the_builder_nor_the_tests_see_the_key_or_the_data(self, harness, model):
        look = f"env; ls {settings.DATA_FOLDER} {harness.repo.path}; true"
        harness.configure(test_command=look)
        model.generator.will(call("shell", command=look), WRITE, FINISH)
        model.judge.will(report())
        feature = harness.build()
        for seen in (model.generator.results[0]["content"], result(feature, "unit-tests").log):
            assert "HOME=" in seen
            assert not {scripted.KEY, "test.sqlite3", "app.py"} & set(
                seen.replace("=", " ").split()
            )

    def test_file_tools_do_not_follow_a_link_out_of_the_workspace(self, harness, model, tmp_path):
        outside = tmp_path / "outside.txt"
        outside.write_text("private")
        model.generator.will(
            call("shell", command=f"ln -s {outside} link"),
            call("read", path="link"),
            call("write", path="link", content="overwritten"),
            call("blocked", question="?"),
        )
        harness.build()
        refusals = [answer["content"] for answer in model.generator.results[1:]]
        assert refusals == ["link is outside the workspace."] * 2
        assert outside.read_text() == "private"


class TestTheDatabaseIsTheTruth:
    def test_a_message_that_arrives_twice_does_the_work_once(self, harness):
        harness.submit(GOOD)
        harness.merge()
        tip, rows = harness.repo.tip(), list(Job.objects.values())
        for row in rows:
            runner.run(row["id"])
        assert (harness.repo.tip(), list(Job.objects.values())) == (tip, rows)

    def test_a_dead_workers_job_is_done_again_and_its_late_writes_fail(self, harness):
        feature = harness.submit(GOOD, work=False)
        dead = Lease.claim(feature.job_id)
        assert Lease.claim(feature.job_id) is None
        Job.objects.filter(pk=feature.job_id).update(due_at=timezone.now() - timedelta(seconds=1))
        reconcile.reconcile()
        with pytest.raises(LeaseLost), dead.write():
            pass
        harness.work()
        assert verdicts(feature) == ["pass"]

    def test_a_merge_that_died_after_moving_the_branch_lands_once(self, harness, monkeypatch):
        harness.submit(GOOD)
        land = Origin.land

        def land_and_die(*arguments):
            land(*arguments)
            raise SystemExit

        monkeypatch.setattr(Origin, "land", land_and_die)
        with pytest.raises(SystemExit):
            harness.merge()
        tip = harness.repo.tip()
        Job.objects.filter(step=Step.MERGE).update(due_at=timezone.now() - timedelta(seconds=1))
        reconcile.reconcile()
        harness.work()
        assert (harness.feature().state, harness.repo.tip()) == ("merged", tip)

    def test_no_transaction_spans_git(self, harness, monkeypatch):
        run, in_transaction = process.run, []

        def watched(*arguments, **options):
            in_transaction.append(connection.in_atomic_block)
            return run(*arguments, **options)

        monkeypatch.setattr(process, "run", watched)
        harness.build("touch greet.py")
        harness.merge()
        assert set(in_transaction) == {False}


class TestEverythingIsBounded:
    def test_rounds(self, harness):
        feature = harness.build("echo BROKEN $HARNESS_ROUND > greet.py")
        assert (verdicts(feature), feature.state) == (["fail"] * 3, "in_review")

    def test_turns(self, harness, model):
        harness.configure(max_turns=2)
        model.generator.will(WRITE, WRITE, WRITE)
        assert "cap of 2 turns" in harness.build().reason
        assert len(model.generator.requests) == 2

    def test_money_is_reserved_before_a_call_and_stays_spent_if_none_is_reported(
        self, harness, model
    ):
        model.generator.will(Reply(breaks="closed"), call("blocked", question="?"))
        harness.build()
        lost, answered = Charge.objects.order_by("pk")
        assert lost.dollars > answered.dollars > 0
        harness.configure(budget=(lost.dollars * Decimal("1.5")).quantize(Decimal("0.01")))
        runs.build(harness.feature(), harness.user)
        harness.work()
        assert "budget" in harness.feature().reason
        assert len(model.generator.requests) == 2

    def test_output(self, harness):
        harness.configure(test_command="yes")
        outcome = result(harness.submit(GOOD), "unit-tests")
        assert (outcome.status, "printed more than" in outcome.reason) == ("error", True)
        assert len(outcome.log) < limits.OUTPUT_KEPT_BYTES + 200
