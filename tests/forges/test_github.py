import socket
import traceback

import pytest

from reviews import limits
from reviews.errors import Problem
from reviews.forges import connect
from reviews.forges.connection import Unavailable
from reviews.forges.values import Checks, PullState
from tests.support.github import LANDED, TOKEN, GitHub

HEAD, BRANCH = "a" * 40, "work/é#1"


@pytest.fixture
def github():
    with GitHub() as server:
        server.branches[BRANCH] = HEAD
        yield server


@pytest.fixture
def forge(github):
    """With one request open."""
    forge = connect("github", github.url, TOKEN)
    forge.open(BRANCH, "main", "Count", "To two.")
    return forge


def test_opening_again_updates_the_open_request(github, forge):
    pull = forge.open(BRANCH, "next", "Count\nagain", "To three.")
    url = f"{github.address}/acme/shop/pull/1"
    assert (pull.number, pull.url, pull.head, pull.target, pull.merge_commit) == (
        1,
        url,
        HEAD,
        "next",
        "",
    )
    (held,) = github.pulls
    assert (held["title"], held["body"], held["base"]["ref"]) == (
        "Count again",
        "To three.",
        "next",
    )


def test_a_request_from_a_fork_is_left_alone(github, forge):
    github.pulls[0]["head"]["repo"] = {"id": 2}
    with pytest.raises(Problem, match="already exists"):
        forge.open(BRANCH, "main", "Other", "")
    assert github.pulls[0]["title"] == "Count"


def test_a_closed_request_gets_one_comment_and_is_not_reused(github, forge):
    for _ in range(2):
        forge.close(1, "Withdrawn.")
    assert [(number, each["body"]) for number, each in github.comments] == [(1, "Withdrawn.")]
    assert forge.pull(1).state is PullState.CLOSED
    assert forge.open(BRANCH, "main", "t" * 300, "b" * 70_000).number == 2


def test_a_link_is_only_ever_to_the_web(github, forge):
    github.pulls[0]["html_url"] = "javascript:alert(1)"
    assert forge.pull(1).url == f"{github.address}/acme/shop"


@pytest.mark.parametrize(
    ("status", "runs", "checks", "failed"),
    [
        ("success", [], Checks.PASSED, ()),
        ("", ["success", "neutral", "skipped"], Checks.PASSED, ()),
        ("pending", ["success"], Checks.PENDING, ()),
        ("success", ["queued"], Checks.PENDING, ()),
        ("error", ["in_progress"], Checks.FAILED, ("ci",)),
        ("failure", ["timed_out"], Checks.FAILED, ("ci", "test")),
        ("", ["action_required"], Checks.FAILED, ("test",)),
        ("", ["success", "cancelled"], Checks.FAILED, ("test",)),
        ("", ["cancelled", "success"], Checks.PASSED, ()),
        ("", ["failure", "success"], Checks.PASSED, ()),
    ],
)
def test_statuses_and_check_runs_count_together(github, forge, status, runs, checks, failed):
    if status:
        github.status(HEAD, status)
    for state in runs:
        github.run(HEAD, state)
    found = forge.readiness(1)
    assert (found.checks, found.failed) == (checks, failed)


def test_a_failure_on_a_later_page_is_seen_or_else_nothing_is_said(github, forge, monkeypatch):
    github.run(HEAD, "failure", "oldest")
    for number in range(200):
        github.run(HEAD, "success", f"run {number}")
        github.status(HEAD, "success", f"status {number}")
    github.status(HEAD, "failure", "last")
    assert forge.readiness(1).failed == ("last", "oldest")
    monkeypatch.setattr(limits, "FORGE_PAGES", 2)
    with pytest.raises(Problem, match="too many pages"):
        forge.readiness(1)


@pytest.mark.parametrize(
    ("mergeable", "state", "needs_update", "reason"),
    [
        (None, "unknown", False, "still working out"),
        (False, "dirty", True, "not mergeable"),
        (True, "behind", True, "up to date"),
        (True, "blocked", False, "protection"),
    ],
)
def test_not_even_an_administrator_merges_early(
    github, forge, mergeable, state, needs_update, reason
):
    github.pulls[0].update(mergeable=mergeable, mergeable_state=state)
    assert forge.readiness(1).needs_update is needs_update
    assert reason in forge.merge(1, HEAD, True, "Count")
    assert github.merges == []


@pytest.mark.parametrize(("squash", "method"), [(True, "squash"), (False, "merge")])
def test_a_merge_is_pinned_and_happens_once(github, forge, squash, method):
    assert "has changed" in forge.merge(1, "b" * 40, squash, "Count")
    for _ in range(2):
        assert forge.merge(1, HEAD, squash, "Count\n\nTo two.\n") == ""
    assert github.merges == [
        {"sha": HEAD, "merge_method": method, "commit_title": "Count", "commit_message": "To two."}
    ]
    pull = forge.pull(1)
    assert (pull.state, pull.merge_commit) == (PullState.MERGED, LANDED)


def test_a_way_of_merging_that_the_repository_forbids_is_not_waited_for(github, forge):
    github.repository["allow_merge_commit"] = False
    with pytest.raises(Problem, match="set the project's merge method to squash"):
        forge.merge(1, HEAD, False, "Count")
    assert "does not allow merge commits" in forge.faults(HEAD, squash=False)[0]
    assert forge.faults(HEAD, squash=True) == []


def test_a_fine_grained_token_reads_actions_in_place_of_checks(github, forge):
    github.forbidden = ["/check-runs"]
    github.run(HEAD, "failure")
    assert forge.readiness(1).failed == ("test",)
    github.run(HEAD, "success")
    assert forge.readiness(1).checks is Checks.PASSED
    assert forge.faults(HEAD, squash=True) == []

    github.forbidden += ["/actions/runs", "/statuses/"]
    assert forge.faults(HEAD, squash=True)[:2] == [
        "The token may not set a commit's status.",
        "The token may not read a commit's checks.",
    ]
    assert forge.open(BRANCH, "main", "Count", "").number == 1


@pytest.mark.parametrize(
    ("status", "body", "reason"),
    [
        (405, {"message": "Base branch was modified."}, "Base branch was modified."),
        (409, {"message": "Head branch was modified."}, "Head branch was modified."),
        (405, b"", "GitHub will not merge it yet, and gives no reason."),
    ],
)
def test_a_refusal_to_merge_is_a_reason(github, forge, status, body, reason):
    github.answers["PUT"] = (status, body, {})
    assert forge.merge(1, HEAD, True, "Count") == reason


def test_a_branch_can_be_removed_twice_but_a_refusal_is_not_hidden(github, forge):
    for _ in range(2):
        forge.remove_branch(BRANCH)
    assert github.branches == {}
    github.answers["DELETE"] = (422, {"message": "Cannot delete the default branch"}, {})
    with pytest.raises(Problem, match="default branch"):
        forge.remove_branch("main")
    with pytest.raises(Problem, match="not the name of a branch"):
        forge.remove_branch("../../..")


def test_a_branch_that_was_not_pushed_is_named_as_the_fault(forge):
    with pytest.raises(Problem, match="Validation Failed: head invalid"):
        forge.open("never-pushed", "main", "Count", "")


@pytest.mark.parametrize(
    ("status", "body", "headers", "passes", "words"),
    [
        (401, {"message": f"Bad credentials {TOKEN}"}, {}, False, "does not accept the token"),
        (403, {"message": "Resource not accessible by integration"}, {}, False, "write access"),
        (404, {"message": "Not Found"}, {}, False, "cannot find acme/shop"),
        (200, b"<html>Sign in</html>", {}, False, "Check the host's address"),
        (200, [], {}, False, "Check the host's address"),
        (403, {"message": "API rate limit exceeded for user ID 1."}, {}, True, "limiting requests"),
        (403, {"message": "Slow down"}, {"Retry-After": "60"}, True, "limiting requests"),
        (429, b"", {}, True, "limiting requests"),
        (502, b"<html>Bad gateway</html>", {}, True, "502"),
    ],
)
def test_what_passes_is_told_from_what_needs_a_person(
    github, forge, status, body, headers, passes, words
):
    github.answers["PUT"] = (status, body, headers)
    with pytest.raises(Problem, match=words) as raised:
        forge.merge(1, HEAD, True, "Count")
    assert isinstance(raised.value, Unavailable) is passes
    assert TOKEN not in "".join(traceback.format_exception(raised.value))


def test_the_token_goes_in_one_header_and_follows_no_redirect(github, forge):
    with GitHub() as other:
        github.answers["GET"] = (301, {}, {"Location": f"{other.address}/api/v3/repos/acme/shop"})
        with pytest.raises(Problem, match="has moved"):
            forge.pull(1)
        assert other.requests == []
    for _, path, headers in github.requests:
        assert TOKEN not in path
        assert [name for name, value in headers.items() if TOKEN in value] == ["Authorization"]
        assert headers["X-GitHub-Api-Version"] == "2022-11-28"
    assert TOKEN not in repr(forge)


@pytest.mark.parametrize("listens", [False, True])
def test_a_host_that_is_down_or_silent_is_unavailable(listens, monkeypatch):
    monkeypatch.setattr(limits, "FORGE_SECONDS", 0.05)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listens:
            port.listen()
        forge = connect("github", f"http://127.0.0.1:{port.getsockname()[1]}/acme/shop", TOKEN)
        with pytest.raises(Unavailable, match="Could not reach GitHub"):
            forge.pull(1)


def test_a_pass_in_one_workflow_does_not_hide_a_failure_in_another(github, forge):
    github.run("a" * 40, "failure", workflow="server")
    github.run("a" * 40, "success", workflow="client")
    assert forge.checks("a" * 40) == {"test": Checks.FAILED}


def test_the_pause_that_the_host_asks_for_is_passed_on(github, forge):
    github.answers["GET"] = 403, {"message": "Slow down"}, {"Retry-After": "600"}
    with pytest.raises(Unavailable) as refusal:
        forge.pull(1)
    assert refusal.value.seconds == 600
