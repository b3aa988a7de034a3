import pytest

from reviews.models import Entry, Job, Step
from reviews.workflow import decide
from reviews.workflow.building import build
from reviews.workflow.features import edit, runs
from reviews.workflow.jobs import clones
from reviews.workflow.jobs.lease import shutting_down
from reviews.workflow.rounds import results, threads
from tests.support.harness import paths, verdicts
from tests.support.model import call, failure, report
from tests.support.waiting import eventually

HANG = "touch greet.py; echo under way; sleep 600"


def tasks():
    return list(Entry.objects.filter(speaker="task").values_list("text", flat=True))


def test_a_command_gets_the_task_and_what_it_leaves_is_the_round(harness):
    feature = harness.build(
        "cat > $HARNESS_FEATURE.txt; git add .; git commit -qm own; touch loose.txt;"
        "mkdir harness; echo My notes > harness/sprint-result.md"
    )
    assert paths(feature.current) == ["greet.txt", "loose.txt"]
    assert feature.current.notes == "My notes"
    harness.merge()
    assert "1. See hello" in harness.repo.show("greet.txt")


def test_a_failure_goes_back_with_what_to_fix_first(harness):
    feature = harness.build("test $HARNESS_ROUND = 1 && echo BROKEN > greet.py || : > greet.py")
    assert (verdicts(feature), feature.state) == (["fail", "pass"], "in_review")
    assert "Fix first: “The unit tests pass” does not hold" in tasks()[1]
    assert "greet.py:BROKEN" in tasks()[1]


def test_the_judges_failure_goes_back_with_its_place(harness, model):
    for content in ("pass\n", "print('hello')\n"):
        model.generator.will(
            call("write", path="greet.py", content=content), call("finish", notes="")
        )
    model.judge.will(report({"no-stubs": [failure("greet.py", "pass", "A stub.")]}), report())
    feature = harness.build()
    assert verdicts(feature) == ["fail", "pass"]
    assert "Fix first: greet.py:1: A stub." in model.generator.tasks[1]
    charges = feature.charges.values_list("round_number", "role")
    assert set(charges) == {(1, "generator"), (1, "judge"), (2, "generator"), (2, "judge")}


def test_at_the_cap_the_best_round_goes_to_review(harness):
    harness.configure(e2e_command="test -e near")
    feature = harness.build(
        "echo BROKEN $HARNESS_ROUND > greet.py; rm -f near; test $HARNESS_ROUND != 2 || touch near"
    )
    assert (feature.rounds.count(), feature.current.number) == (3, 2)
    assert "Round 2 came closest" in feature.reason


def test_request_changes_starts_the_count_again_with_every_open_flag(harness):
    harness.configure(max_rounds=2)
    feature = harness.build("echo BROKEN $HARNESS_ROUND > greet.py")
    harness.flag("Not this word", "greet.py", 1)
    threads.resolve(harness.flag("Never mind"), harness.user)
    decide.request_changes(feature, 2, harness.user, "And be polite")
    harness.work()
    assert feature.rounds.count() == 4
    for task in tasks()[2:]:
        assert (
            "on greet.py:1: Not this word\n  > BROKEN 2\n- Flag 3, on the whole change: And be"
            in task
        )
        assert "Never mind" not in task


def test_a_generator_that_changes_nothing_makes_no_round(harness):
    feature = harness.build("true")
    assert (feature.rounds.count(), feature.reason) == (0, "The generator changed nothing.")


def test_a_generator_that_stands_by_its_failing_round_is_not_asked_again(harness):
    feature = harness.build("echo BROKEN > greet.py")
    assert (verdicts(feature), feature.state) == (["fail"] * 2, "in_review")
    assert "Round 2 changed nothing" in feature.reason


def test_the_files_of_a_command_that_fails_are_kept(harness):
    feature = harness.build("touch greet.py; echo out of credit; exit 7")
    assert feature.reason == "The generator command exited with 7.\nout of credit"
    assert paths(feature.current) == ["greet.py"]


def test_with_no_key_and_no_command_it_says_what_is_missing(harness):
    assert "ANTHROPIC_API_KEY is not set" in harness.build().reason


def test_uncommitted_edits_are_not_included(harness):
    harness.repo.write({"app.py": "BROKEN\n"})
    assert verdicts(harness.build("touch greet.py")) == ["pass"]
    assert harness.project.uncommitted == ["app.py"]


def test_stop_ends_the_build_and_keeps_its_files(harness):
    harness.configure(generator_command=HANG)
    feature = runs.build(harness.feature(), harness.user)
    with harness.working():
        eventually(Entry.objects.filter(text="under way\n").exists)
        runs.stop_feature(feature, harness.user)
    feature = harness.feature()
    assert (feature.public_state, feature.reason) == ("needs_attention", "A person stopped it.")
    assert paths(feature.current) == ["greet.py"]


def test_a_worker_that_is_shut_down_keeps_the_files_and_gives_the_job_back(harness):
    harness.configure(generator_command=f"test -e greet.py || {{ {HANG}; }}")
    feature = runs.build(harness.feature(), harness.user)
    with harness.working():
        eventually(Entry.objects.filter(text="under way\n").exists)
        shutting_down.set()
    shutting_down.clear()
    assert Job.objects.get(step=Step.BUILD).status == "queued"
    harness.work()
    assert verdicts(feature) == ["", "pass"]


def test_the_generator_resolves_a_conflict_on_the_new_target(harness):
    harness.build("echo \"NAME = 'ours'\" > app.py")
    harness.repo.commit({"app.py": "NAME = 'theirs'\n"})
    assert "conflicts with main in app.py" in harness.merge().reason
    feature = harness.build("grep -q '^<<<<<<<' app.py && echo \"NAME = 'both'\" > app.py")
    assert (feature.current.number, feature.current.base) == (2, harness.repo.tip())
    harness.merge()
    assert harness.repo.show("app.py") == "NAME = 'both'"


def test_conflict_markers_keep_a_round_from_being_finished(harness):
    harness.build("echo ours > README")
    harness.repo.commit({"README": "theirs\n"})
    harness.merge()
    for name in ("one", "two"):
        assert harness.build(f"touch {name}").reason == "Conflict markers are left in README."
    assert verdicts(harness.build("echo both > README")) == ["pass", "", "", "pass"]


def test_rework_after_a_pass_starts_the_count_again(harness):
    harness.build(
        "echo BROKEN $HARNESS_ROUND > greet.py; test $HARNESS_ROUND != 3 || echo ours > greet.py"
    )
    harness.repo.commit({"greet.py": "theirs\n"})
    harness.merge()
    assert verdicts(harness.build())[2:] == ["pass", "fail", "fail", "fail"]


def test_closing_a_feature_keeps_what_was_being_built(harness):
    harness.configure(generator_command=HANG)
    feature = runs.build(harness.feature(), harness.user)
    with harness.working():
        eventually(Entry.objects.filter(text="under way\n").exists)
        edit.close(feature, harness.user)
    assert paths(harness.feature().current) == ["greet.py"]


@pytest.mark.parametrize(("module", "name"), [(build, "_hand_in"), (results, "save_verdict")])
def test_a_stop_at_the_last_moment_starts_no_other_round(harness, monkeypatch, module, name):
    go_on = getattr(module, name)
    monkeypatch.setattr(
        module,
        name,
        lambda *args: (runs.stop_feature(harness.feature(), harness.user), go_on(*args)),
    )
    assert harness.build("echo BROKEN > greet.py").rounds.count() == 1


def test_a_folder_that_set_up_left_empty_can_be_built_in(harness):
    harness.configure(setup_command="mkdir migrations")
    assert paths(harness.build("touch migrations/1.sql").current) == ["migrations/1.sql"]


def test_a_blocked_generator_gets_a_persons_reply(harness, model):
    model.generator.will(*[call("blocked", question="Which language?")] * 2)
    runs.build(harness.build(), harness.user, "French")
    harness.work()
    assert model.generator.tasks[1].endswith("Which language?\n\nFrench\n")


def transcript():
    return "\n".join(f"{entry.title}\n{entry.text}" for entry in Entry.objects.all())


def test_a_secret_value_is_taken_out_of_the_round_and_the_notes_say_so(harness, monkeypatch):
    monkeypatch.setenv("GIVEN", "open-sesame")
    harness.configure(variables="GIVEN")
    feature = harness.build(
        'echo "key=$GIVEN" | tee run.sh; chmod +x run.sh; touch "$GIVEN.txt";'
        'printf "\\0$GIVEN" | tee dump.bin >> feature_list.json;'
        "mkdir harness; cd harness;"
        'echo "I used $GIVEN" | tee context-handoff.md sprint-result.md'
    )
    round = feature.current
    assert paths(round) == ["run.sh"]
    assert round.handoff == "I used [GIVEN]\n"
    assert round.notes.split("\n\n") == [
        "I used [GIVEN]",
        "harnessweb left out `dump.bin`, because it is binary and held the value of GIVEN.",
        "harnessweb left out `feature_list.json`, because it is binary "
        "and held the value of GIVEN.",
        "harnessweb left out `[GIVEN].txt`, because its name held the value of GIVEN.",
        "`run.sh` held the value of GIVEN, which harnessweb replaced by the name.",
    ]
    with clones.open_clone(harness.project) as clone:
        assert clone.read(round.head, "run.sh") == b"key=[GIVEN]\n"
        assert clone.files(round.head)["run.sh"].mode == "100755"
        assert "sesame" not in clone.messages(round.base, round.head)[0]
    assert "sesame" not in transcript()


def test_a_model_cannot_repeat_a_copied_secret_into_what_is_stored(harness, model):
    harness.repo.write({".env": "DB_PASS=open-sesame\n"})
    harness.configure(copy_files=".env")
    model.generator.will(
        call("read", path=".env"),
        call("shell", command="echo open-sesame > greet.py"),
        call("blocked", question="Is open-sesame right?"),
    )
    feature = harness.build()
    assert feature.reason == "The generator is blocked, and asks: Is [DB_PASS] right?"
    assert "DB_PASS=[DB_PASS]" in transcript()
    assert "sesame" not in transcript()
    assert "sesame" not in str(list(feature.rounds.values()))
