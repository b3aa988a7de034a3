"""A pull request that somebody else opened on a real Gitea, from its opening to its merge."""

from reviews import limits
from reviews.diffs.files import key_of
from reviews.evaluator.presets import READY_MADE
from reviews.models import PullRequest, Thread
from reviews.workflow import decide
from reviews.workflow.admin import doctor
from reviews.workflow.building import drop
from reviews.workflow.rounds import threads
from reviews.workflow.rounds.thread_places import Selection
from tests.support.gitea import OWNER, PASSWORD, until
from tests.support.sample import BROKEN, GOOD


def test_a_failing_status_a_fix_an_objection_a_flag_a_drop_and_the_merge(
    harness, gitea, monkeypatch, client
):
    monkeypatch.setattr(limits, "PULL_CHECKS_SECONDS", 0)
    repo, broken = harness.repo, harness.repo.branch("work", BROKEN)
    hosted = gitea.host(repo.path)
    hosted.protect(checks=("harnessweb",))
    hosted.open("work", "Greet", "Say hello.")
    harness.use_rubric(READY_MADE["unit-tests"])
    harness.configure(
        repository=hosted.url, landing="gitea", forge_token=hosted.token, takes_pull_requests=True
    )
    assert doctor._repository(harness.project).fix == ""

    def look(until_it_holds=lambda feature: True):
        def step():
            harness.refresh()
            harness.let_time_pass()
            harness.work()
            return until_it_holds(harness.feature("pr-1"))

        until(step)
        return harness.feature("pr-1")

    feature = look()
    assert (feature.title, feature.description, feature.author) == (
        "Greet",
        "Say hello.",
        harness.user,
    )
    assert hosted.our_status(broken) == "failure"
    assert "BROKEN" in feature.current.evaluation.results.get().log()

    fixed = repo.branch("work", {**GOOD, "junk.txt": "junk\n"})
    repo.git("push", "--quiet", hosted.page.replace("://", f"://{OWNER}:{PASSWORD}@"), "work")
    feature = look(lambda feature: feature.current.number == 2)
    assert hosted.our_status(fixed) == "success"

    # The owner wrote the request, so another person objects to it.
    gitea.sign_up("carol")
    hosted.ask("PUT", "/collaborators/carol", {"permission": "write"})
    reviews = f"/repos/{hosted.name}/pulls/1/reviews"
    on_a_line = [{"path": "greet.py", "new_position": 1, "body": "Too quiet"}]
    gitea.ask(
        "POST", reviews, {"event": "REQUEST_CHANGES", "body": "No", "comments": on_a_line}, "carol"
    )
    feature = look(lambda feature: Thread.open_flags_on(feature).exists())
    assert Thread.open_flags_on(feature).get().text == "No\n\n`greet.py:1`: Too quiet"
    client.force_login(harness.user)
    assert "Merge anyway" in client.get(feature.get_absolute_url()).text
    gitea.ask("POST", reviews, {"event": "APPROVED"}, "carol")
    feature = look(lambda feature: not Thread.open_flags_on(feature).exists())

    line = Selection(key_of("junk.txt"), lines=range(1, 2))
    flag = threads.flag(feature.current, harness.user, "What is this?", line)
    for _ in range(2):
        decide.request_changes(feature, 2, harness.user, "")
        harness.work()
    (posted,) = (each for each in harness.project.forge.remarks(1) if "What is this?" in each.text)
    assert posted.place == "junk.txt:1"

    drop.request(feature, 2, harness.user, [key_of("junk.txt")])
    threads.resolve(flag, harness.user)
    harness.work()
    pushed = harness.feature("pr-1").current.pushed_as
    assert hosted.tip("work") == pushed
    assert look(lambda feature: feature.pull.head == pushed).current.number == 3

    harness.approve("pr-1")
    look(lambda feature: feature.state == "merged")
    landed = hosted.ask("GET", f"/git/commits/{hosted.tip()}")
    assert [parent["sha"] for parent in landed["parents"]] == [repo.tip(), pushed]
    assert "Verdict: pass" in landed["commit"]["message"]
    assert hosted.pull(1)["merged"]
    assert not PullRequest.objects.exists()
    (comment,) = hosted.comments(1)
    assert "PASS" in comment
    assert feature.get_absolute_url() in comment
