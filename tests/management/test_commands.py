import io
import json

import pytest

from reviews import limits
from reviews.management import base
from reviews.models import Project, Thread
from reviews.workflow import decide
from reviews.workflow.admin import health
from reviews.workflow.merging import revert
from reviews.workflow.people import accounts
from reviews.workflow.rounds import threads
from tests.support.people import person
from tests.support.sample import BROKEN, GOOD


def test_project_add_takes_every_setting_and_set_changes_only_those_named(command, repo):
    flags = ["--test=true", "--env=A=1", "--env=B=2", "--merge-method=squash", "--network"]
    assert "with 2 features" in command("project", "add", "two", repo.path, *flags)
    command("project", "set", "two", "--max-rounds=5")
    project = Project.objects.get(name="two")
    assert (project.branch, project.recipe.variables) == ("main", ("A=1", "B=2"))
    assert (project.merge_method, project.network, project.max_rounds) == ("squash", True, 5)


def test_a_project_chooses_its_sandbox_domains_and_memory(command):
    flags = ["--domain=a.example", "--domain=*.b.example", "--memory=512", "--network"]
    assert "cannot keep to" in command(
        "project", "set", "app", *flags, "--sandbox=bubblewrap", expect=1
    )
    command("project", "set", "app", *flags)
    project = Project.objects.get(name="app")
    assert (project.recipe.chosen_sandbox, project.recipe.memory_mb) == ("srt", 512)
    assert project.exceptions == ["the network to a.example, *.b.example"]


def test_the_webhooks_events_are_set_kept_and_cleared(command, harness):
    command("project", "set", "app", "--webhook-event=merged", "--webhook-event=thread_started")
    command("project", "set", "app", "--max-rounds=5")
    assert harness.project.webhook_events == ["thread_started", "merged"]
    command("project", "set", "app", "--webhook-event=")
    assert harness.project.webhook_events == []


def test_what_a_flag_switches_on_another_switches_off(command):
    command("project", "set", "app", "--network", "--no-sandbox")
    command("project", "set", "app", "--max-rounds=2")
    assert Project.objects.values_list("network", "no_sandbox").get() == (True, True)

    command("project", "set", "app", "--no-network", "--sandbox=auto")

    assert Project.objects.values_list("network", "no_sandbox").get() == (False, False)


def test_a_token_can_be_for_one_project(command):
    assert "no project “ap”" in command("token", "CI", "--project=ap", expect=1)
    assert accounts.use_token(command("token", "CI", "--project=app").strip()).project.name == "app"


def test_a_machine_that_has_no_worker_is_named_when_it_is_set(command, settings):
    settings.MACHINE = "ada"
    health.report_alive("ada's", list(limits.QUEUE_THREADS))

    assert "No worker is alive on adda." in command("project", "set", "app", "--machine=adda")
    assert command("project", "set", "app", "--machine=ada") == "Saved app.\n"


def test_disabling_a_person_withdraws_their_merge_or_revert_and_nobody_elses(command, harness):
    ada = person(harness, "reviewer", "ada")
    harness.submit(GOOD)
    harness.submit({"more.py": ""}, "more")
    harness.submit({"part.py": ""}, "part")
    revert.request(harness.merge(), 1, ada, "No")
    decide.merge(harness.feature("part"), 1, ada)
    decide.merge(harness.feature("more"), 1, harness.user)

    said = command("user", "disable", "ada")
    harness.work()

    states = [harness.feature(ident).state for ident in ("greet", "part", "more")]
    assert (states, said.count("is withdrawn")) == (["merged", "in_review", "merged"], 2)


def test_a_worker_says_what_it_works_for(command, settings, monkeypatch):
    monkeypatch.setattr("harnessweb.worker.work", lambda *_: None)
    settings.REDIS_URL = "unix:///nowhere/redis.sock"

    said = command("worker")

    assert said.startswith("Working for 1 project in ")
    assert "cannot reach Redis" in said


def test_project_add_without_a_test_command_proposes_one(command, repo):
    assert "harnessweb project set two --setup" in command("project", "add", "two", repo.path)


@pytest.mark.parametrize("flags", [(), ("--test", "true")])
def test_project_add_proposes_a_start_command(command, repo, flags):
    repo.commit({"manage.py": ""})
    said = command("project", "add", "two", repo.path, *flags)
    assert "--start '.venv/bin/python manage.py migrate" in said


@pytest.mark.parametrize(
    ("name", "folder", "cause"),
    [("two", ".", "not a git repository"), ("APP", "repo", "already"), ("a b", "repo", "Name:")],
)
def test_project_add_refuses_with_the_cause_and_adds_nothing(
    command, tmp_path, name, folder, cause
):
    assert cause in command("project", "add", name, tmp_path / folder, expect=1)
    assert Project.objects.count() == 1


def test_submit_and_status(command, harness):
    harness.repo.branch("work", GOOD)
    said = command("submit", "app", "work", "--feature=greet")
    assert ("work is round 1 of greet" in said, "No worker is alive" in said) == (True, True)
    harness.work()
    greet, part = json.loads(command("status", "app", "--wait", "--format=json"))["features"]
    expected = {"id": "greet", "state": "in_review", "rounds": 1, "round": 1, "verdict": "pass"}
    assert greet.items() >= {**expected, "url": harness.feature().get_absolute_url()}.items()
    assert (part["rounds"], part["round"], part["verdict"]) == (0, None, None)


def test_a_decision_names_its_round_once_there_are_several(command, harness):
    harness.submit(BROKEN)
    harness.submit(GOOD)
    request = ("request_changes", "app", "greet", "--message=Shorter")
    assert "say which you reviewed with --round" in command(*request, expect=1)
    assert "Round 1 is not the one" in command("merge", "app", "greet", "--round=1", expect=1)
    command(*request, "--round=2")
    assert (harness.feature().state, Thread.objects.get().text) == ("changes_requested", "Shorter")


def test_commands_that_wait_exit_with_2_when_no_worker_is_alive(command, harness, monkeypatch):
    monkeypatch.setattr(base, "_GRACE_SECONDS", 0)
    harness.submit(GOOD)
    assert "No worker is alive" in command("merge", "app", "greet", expect=2)
    assert "No worker is alive" in command("status", "app", "--wait", expect=2)


def test_run_says_first_that_uncommitted_edits_are_left_out(command, harness):
    harness.repo.write({"draft.py": ""})
    assert "not included: draft.py" in command("run", "app", "--feature=part")
    assert harness.feature("part").state == "building"


def test_an_unknown_name_lists_the_known_ones(command):
    assert "There is app." in command("status", "ap", expect=1)
    assert "It has greet, part." in command("merge", "app", "wave", expect=1)


def test_the_migrations_match_the_models(command):
    assert "No changes" in command("makemigrations", "--check", "--dry-run")


def test_a_mistyped_feature_is_called_new(command, harness):
    harness.repo.branch("work", GOOD)
    assert "has no “gret”" in command("submit", "app", "work", "--feature=gret")


def test_status_names_a_plan_that_does_not_parse(command, harness):
    harness.repo.commit({"feature_list.json": "[{"})
    harness.refresh()
    assert "Features stay as they were" in command("status", "app")


def test_project_list(command, repo):
    assert command("project", "list") == f"app\tmain\t{repo.path}\n"


def test_feedback_prints_the_open_flags(command, harness):
    harness.submit(GOOD)
    said = command("request_changes", "app", "greet", "--message=Shorter")
    assert "harnessweb feedback app greet" in said
    assert "Flag 1, on the whole change: Shorter" in command("feedback", "app", "greet")


def test_calibrate_exits_with_0_only_if_it_agrees_on_every_sample(command, harness, tmp_path):
    assert "has no samples" in command("calibrate", "app", expect=2)
    for name, files, verdict in (("good", GOOD, "pass"), ("bad", BROKEN, "fail")):
        harness.repo.branch(name, files)
        command("sample", "add", "app", "--base=main", f"--head={name}", f"--expect={verdict}")
    counts = json.loads(command("calibrate", "app", "--format=json"))
    assert counts.items() >= {"samples": 2, "agreed": 2, "missed_bad": 0, "incomplete": 0}.items()
    (rubric := tmp_path / "rubric.md").write_text("- `true` passes")
    assert "no admin has approved" in command(
        "calibrate", "app", "--rubric", rubric, "--replace", expect=2
    )
    said = command(
        "calibrate", "app", "--rubric", rubric, "--replace", "--approve-commands", expect=1
    )
    assert "Bad work missed: 1 of 1" in said
    assert harness.project.rubric.version == 1


def test_a_sample_needs_a_change(command):
    said = command("sample", "add", "app", "--base=main", "--head=main", "--expect=pass", expect=1)
    assert "has no commit" in said


def test_a_rubric_goes_out_and_comes_back_unchanged(command, harness, tmp_path):
    (file := tmp_path / "rubric.md").write_text(command("rubric", "export", "app"))
    assert "Version 1" in command("rubric", "import", "app", file)


def test_an_import_is_previewed_without_saving(command, harness, tmp_path):
    (file := tmp_path / "rubric.md").write_text("Reject if:\n- A test fails\n")
    said = command("rubric", "import", "app", file, "--preview")
    assert "Reads: Reject if: A test fails" in said
    assert "- check: test" in said
    assert harness.project.rubric.version == 1


def test_the_same_commits_are_one_sample(command, harness):
    harness.repo.branch("work", GOOD)
    for verdict in ("pass", "fail"):
        command("sample", "add", "app", "--base=main", "--head=work", f"--expect={verdict}")
    assert harness.project.samples.get().expect == "fail"


def test_merge_over_an_open_flag_needs_a_reason_which_covers_only_what_was_shown(command, harness):
    harness.submit(GOOD)
    harness.flag("Too loud")
    refusal = command("merge", "app", "greet", expect=1)
    assert "raised flag 1: “Too loud”" in refusal
    seen = refusal.rpartition("--seen ")[2].strip()

    harness.flag("It leaks")
    again = command("merge", "app", "greet", "--anyway=It will do", f"--seen={seen}", expect=1)
    assert "It leaks" in again
    assert "Too loud" not in again
    assert harness.feature().state == "in_review"


def test_a_mistyped_target_is_refused_and_a_new_one_is_found(command, harness):
    assert "had no branch “mian”" in command("project", "set", "app", "--branch=mian", expect=1)
    harness.repo.git("branch", "release")
    command("project", "set", "app", "--branch=release")
    assert harness.project.branch == "release"


def test_a_refused_stack_names_every_objection_and_covers_no_later_one(command, harness):
    harness.configure(generator_command="touch $HARNESS_FEATURE.txt")
    harness.plan(a="", b="a")
    harness.run()
    for ident in "ab":
        threads.flag(harness.feature(ident).current, harness.user, f"Objection to {ident}")
    refusal = command("merge", "app", "b", "--stack", expect=1)
    assert "Objection to a" in refusal
    assert "Objection to b" in refusal

    threads.flag(harness.feature("a").current, harness.user, "It leaks")
    seen = f"--seen={refusal.rpartition('--seen ')[2].strip()}"
    assert "It leaks" in command("merge", "app", "b", "--stack", "--anyway=Fine", seen, expect=1)
    assert harness.states() == "in_review in_review"


def test_project_add_prints_the_scripts_that_could_be_lines(command, repo):
    repo.commit({"package.json": '{"scripts": {"build": "tsc", "lint": "eslint --fix ."}}'})
    said = command("project", "add", "two", repo.path)
    assert "  npm run build" in said
    assert "npm run lint" not in said


def test_a_secret_can_come_from_standard_input(command, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("a-token\n"))
    command("project", "set", "app", "--forge-token", "-")
    assert Project.objects.get(name="app").forge_token == "a-token"


def test_comment_and_approve_and_the_rules_for_approvals(command, harness):
    harness.submit(GOOD)
    ann = person(harness, "reviewer", "ann")
    assert "Added comment 1" in command("comment", "app", "greet", "--message", "Why?")
    assert "Replied to comment 1" in command(
        "comment", "app", "greet", "--message=So", "--reply-to=1"
    )
    rules = ["--approvals=2", "--no-self-approval", "--code-owners", "--owner-alias=@a/b ann"]
    command("project", "set", "app", *rules)
    project = harness.project
    assert (project.approvals, project.self_approval, project.code_owners) == (2, False, True)
    assert "Nobody has the user name bo" in command(
        "project", "set", "app", "--owner-alias=@a bo", expect=1
    )

    assert "It needs 1 more approval, from ann." in command("approve", "app", "greet")
    assert "1 more approval" in command("merge", "app", "greet", "--anyway=Urgent", expect=1)
    decide.merge(harness.feature(), 1, ann)
    harness.work()
    assert harness.feature().state == "merged"


def test_pull_requests_can_be_switched_on(command, harness):
    url, landing = "https://github.com/acme/shop.git", {"landing": "github", "forge_token": "t"}
    Project.objects.update(repository=url, **landing)
    command("project", "set", "app", "--pull-requests")
    assert harness.project.takes_pull_requests
