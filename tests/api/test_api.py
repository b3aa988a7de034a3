import re

import pytest
from django.db import transaction
from django.test import Client

from reviews.models import Project
from reviews.workflow import decide
from reviews.workflow.features import runs
from reviews.workflow.people import accounts
from tests.support.people import browser_of, person
from tests.support.sample import GOOD, SKIPPING

APP = "/api/v1/projects/app"
FOR_AGENTS = ("/submissions", "/uploads", "/comments", "/replies", "/{message}", "/reviewers")


def caller(user, scope="act", project=None):
    secret = accounts.make_token(user, "Test", scope, project)
    client = Client(headers={"Authorization": f"Bearer {secret}"})

    def ask(path, body=None, expect=200, **query):
        if body is None:
            response = client.get(path, query)
        else:
            response = client.post(path, body, "application/json")
        assert expect in (None, response.status_code), response.text
        return response.json() if expect else response.status_code

    return ask


@pytest.fixture
def ask(harness):
    return caller(harness.user)


def test_a_branch_goes_from_its_submission_to_its_merge(harness, ask):
    harness.repo.branch("work", SKIPPING)
    job = ask(f"{APP}/submissions", {"branch": "work", "feature_id": "greet"}, 202)
    harness.work()
    feature = f"{APP}/features/{ask(f'{APP}/jobs/' + str(job['key']))['feature_key']}"
    assert [each["id"] for each in ask("/api/v1/inbox")["items"]] == ["greet"]

    (failed,) = (line for line in ask(f"{feature}/rounds/1")["lines"] if line["status"] == "fail")
    finding = failed["findings"][0]
    assert "needs a reason" in ask(f"{feature}/rounds/1/merge", {}, 409)["detail"]
    place = {"path": finding["path"], "line": finding["line"]}
    flag = ask(f"{feature}/rounds/1/flags", {"text": "Why?", **place}, 201)
    said = {"number": 1, "round": 1, "author": "owner", "text": "Why?", "is_open": True}
    assert flag == said | place | {"last_line": place["line"], "side": "new"}
    assert not ask(f"{feature}/flags/1/resolve", {})["is_open"]
    ask(f"{feature}/rounds/1/waivers", {"fingerprints": [finding["fingerprint"]], "reason": "Fine"})
    harness.work()

    assert "not the one up for review" in ask(f"{feature}/rounds/2/merge", {}, 409)["detail"]
    assert ask(f"{feature}/rounds/1/merge", {}, 202)["state"] == "merging"
    harness.work()
    assert (ask(feature)["state"], harness.marks()["greet"]) == ("merged", True)
    done = [each["text"] for each in ask(f"{feature}/history")["items"]]
    assert done[0] == "submitted work as round 1, with the token “Test”"
    assert "approved round 1, with the token “Test”" in done


def test_a_merge_over_an_open_flag_takes_a_reason_and_can_be_reverted(harness, ask):
    key = harness.submit({**GOOD, "two.txt": "a\nb\n"}).pk
    feature = f"{APP}/features/{key}"
    place = {"path": "two.txt", "line": 1, "last_line": 2}
    assert ask(f"{feature}/rounds/1/flags", {"text": "Hm", **place}, 201)["last_line"] == 2
    ask(f"{feature}/rounds/1/flags", {"text": "Hm", **place, "line": 3}, 422)
    assert "raised flag 1 at two.txt:1-2" in ask(f"{feature}/rounds/1/merge", {}, 409)["detail"]
    ask(f"{feature}/rounds/1/merge", {"anyway": "It can wait"}, 202)
    harness.work()
    assert "approved round 1 despite open flag 1" in str(ask(f"{feature}/history"))
    assert "Merged-Despite: open flag 1: It can wait" in harness.repo.git("log", "-1", "main")

    harness.repo.commit({"two.txt": "c\n"})
    reverting = ask(f"{feature}/rounds/1/revert", {"message": "No"}, 202)
    harness.work()

    assert reverting["reason"] == "It is being reverted."
    assert [each["remedy"] for each in ask("/api/v1/inbox")["items"]] == ["revert"]


def test_a_feature_is_added_built_sent_back_and_closed(harness, ask):
    harness.configure(generator_command="echo $HARNESS_ROUND > new.txt")
    made = ask(f"{APP}/features", {"description": "Add a file", "steps": ["See it"]}, 201)
    feature = f"{APP}/features/{made['key']}"

    assert ask(f"{feature}/build", {})["state"] == "building"
    harness.work()
    assert ask(f"{feature}/rounds/1/evaluate", {}, 202)["state"] == "evaluating"
    harness.work()
    assert ask(f"{feature}/rounds/1/request-changes", {"message": "More"})["state"] == "building"
    assert "More" in ask(f"{feature}/rounds/1")["feedback"]
    states = [ask(f"{feature}/{word}", {})["state"] for word in ("stop", "close", "reopen")]
    assert states == ["needs_attention", "closed", "evaluating"]
    run = ask(f"{APP}/runs", {"budget": 5}, 202)
    assert ask(f"{APP}/runs/{run['key']}")["status"] == "running"


def test_a_body_that_would_be_empty_can_be_left_out(harness, ask):
    merge = f"{APP}/features/{harness.submit(GOOD).pk}/rounds/1/merge"

    assert ask(merge, b"", 202)["state"] == "merging"


def test_an_approval_can_be_withdrawn_until_it_lands(harness, ask):
    round = f"{APP}/features/{harness.submit(GOOD, work=False).pk}/rounds/1"
    decide.merge_if_it_passes(harness.feature(), 1, harness.user)

    ask(f"{round}/withdraw", {})
    harness.work()

    assert harness.feature().state == "in_review"
    assert "no approval to withdraw" in ask(f"{round}/withdraw", {}, 409)["detail"]


def test_lists_come_a_page_at_a_time(harness, ask):
    first = ask(f"{APP}/features", limit=1)
    second = ask(f"{APP}/features", limit=1, after=first["after"])

    assert [page["items"][0]["id"] for page in (first, second)] == ["greet", "part"]
    assert second["after"] is None
    assert ask(f"{APP}/features", id="part", state="planned")["items"] == second["items"]
    refusal = ask(f"{APP}/features", limit=201, expect=422)
    assert refusal == {"detail": "limit: Input should be less than or equal to 200."}


@pytest.mark.parametrize(
    "body",
    [
        {},
        {"description": " "},
        {"description": "a\0"},
        {"description": "a", "titel": "b"},
        '"\\ud800',
    ],
)
def test_a_body_of_the_wrong_shape_is_refused(ask, body):
    assert ask(f"{APP}/features", body, None) in (400, 422)


def test_a_refusal_names_the_field(ask):
    round = f"{APP}/features/1/rounds/1"
    assert [
        ask(f"{round}/waivers", {"fingerprints": [1], "reason": "Fine"}, 422)["detail"],
        ask(f"{round}/flags", {"text": "Why?", "line": 1}, 422)["detail"],
    ] == [
        "fingerprints.0: Input should be a valid string.",
        "body: A line needs the path of its file.",
    ]


def test_each_operation_asks_for_its_token_scope_and_role(harness):
    feature, project = harness.submit(GOOD), harness.project
    message = harness.flag("Why?").messages.get()
    keys = {
        "features": feature.pk,
        "jobs": project.jobs.first().pk,
        "runs": runs.build_all(project, harness.user).pk,
    }
    other = Project.objects.create(name="other", repository="/nowhere", tip="0" * 40)
    reviewer, with_cookie = person(harness, "reviewer"), browser_of(harness.user)
    callers = {
        "outsider": caller(person(harness)),
        "elsewhere": caller(harness.user, project=other),
        "viewer": caller(person(harness, "viewer")),
        **{scope: caller(reviewer, scope) for scope in ("read", "submit", "act")},
    }
    operations = Client().get("/api/openapi.json").json()["paths"]
    assert len(operations) > 15

    for route, methods in operations.items():
        path = re.sub(r"(\w+)/{key}", lambda found: f"{found[1]}/{keys[found[1]]}", route)
        path = path.format(name="app", number=1, message=message.pk, username="nobody")
        for method in methods:
            assert getattr(with_cookie, method)(path).status_code == 401
            refusals = {"outsider": 404, "elsewhere": 404} if "{name}" in route else {}
            if method == "post":
                refusals |= {"viewer": 403, "read": 403} if "{name}" in route else {"read": 403}
                refusals |= {} if route.endswith(FOR_AGENTS) else {"submit": 403}
            with transaction.atomic():
                body = {} if method == "post" else None
                statuses = {who: ask(path, body, None) for who, ask in callers.items()}
                transaction.set_rollback(True)
            assert {who: s for who, s in statuses.items() if s in (401, 403, 404)} == refusals, (
                route
            )
    assert callers["outsider"]("/api/v1/projects")["items"] == []
    assert [each["name"] for each in callers["elsewhere"]("/api/v1/projects")["items"]] == ["other"]
    assert not any(callers[who]("/api/v1/inbox")["items"] for who in ("outsider", "elsewhere"))


def test_a_token_is_shown_once_and_ends_when_it_is_revoked(harness):
    browser = browser_of(harness.user)
    made = browser.post("/account/", {"form": "token", "label": "CI", "scope": "read"})
    headers = {"Authorization": f"Bearer {made.context['secret']}"}
    assert Client().get("/api/v1/inbox", headers=headers).status_code == 200

    page = browser.get("/account/")
    browser.post(re.search(r"/account/tokens/\d+/revoke/", page.text)[0])

    assert made.context["secret"] not in page.text
    assert Client().get("/api/v1/inbox", headers=headers).status_code == 401


def test_a_round_lists_the_open_flags_of_earlier_ones_and_says_what_was_seen(harness, ask):
    feature = f"{APP}/features/{harness.submit(GOOD).pk}"
    harness.flag("Louder")
    harness.submit({"more.py": ""})
    round = ask(f"{feature}/rounds/2")
    assert [(flag["round"], flag["text"]) for flag in round["flags"]] == [(1, "Louder")]
    assert ask(f"{feature}/rounds/1")["seen"] is None

    harness.flag("It leaks")
    refusal = ask(f"{feature}/rounds/2/merge", {"anyway": "Fine", "seen": round["seen"]}, 409)
    assert "It leaks" in refusal["detail"]
    ask(f"{feature}/rounds/2/merge", {"anyway": "Fine", "seen": refusal["seen"]}, 202)


def test_a_feature_says_what_it_allows_and_why_not(harness, ask):
    feature = f"{APP}/features/{harness.submit(GOOD, work=False).pk}"
    actions = {each["name"]: each for each in ask(f"{feature}/actions")}
    assert actions["merge_when_it_passes"]["is_allowed"]
    assert actions["merge"]["why_not"] == ask(f"{feature}/rounds/1/merge", {}, 409)["detail"]
    assert ask(feature)["next_step"] == "Wait for the verdict."


def test_a_paused_feature_is_reported_and_listed_as_building(harness, ask):
    runs.pause_feature(runs.build(harness.feature(), harness.user), harness.user)
    (listed,) = ask(f"{APP}/features", state="building")["items"]
    assert (listed["id"], listed["state"]) == ("greet", "building")
    assert listed["reason"].endswith("paused it.")


def test_an_agent_discusses_its_work_and_decides_nothing_about_it(harness, ask):
    feature = f"{APP}/features/{harness.submit(GOOD).pk}"
    agent, ann = caller(harness.user, "submit"), caller(person(harness, "reviewer", "ann"))
    harness.configure(approvals=2)
    flag = harness.flag("Louder")
    suggestion = {"text": "```suggestion\nprint('HELLO')\n```", "path": "greet.py", "line": 1}
    (message,) = ann(f"{feature}/rounds/1/comments", suggestion, 201)["messages"]
    assert message["suggestion"] == ["print('HELLO')"]

    reply = agent(f"{feature}/threads/1/replies", {"text": "Dnoe"}, 201)["messages"][1]
    edited = agent(f"{feature}/messages/{reply['key']}", {"text": "Done"})["messages"][1]
    assert (edited["text"], edited["token"]) == ("Done", "Test")
    agent(f"{feature}/messages/{flag.messages.first().pk}", {"text": "Never mind"}, 403)
    agent(f"{feature}/threads/1/resolve", {}, 403)
    assert not agent(f"{feature}/threads/2/resolve", {})["is_open"]
    assert agent(f"{feature}/threads/2/reopen", {})["is_open"]
    assert [each["number"] for each in ask(f"{feature}/rounds/1")["flags"]] == [1]
    assert agent(f"{feature}/reviewers", {"users": ["ann"]})["turn_of"] == ["ann"]

    ask(f"{feature}/rounds/1/apply", {"versions": [message["version"]]}, 202)
    harness.work()
    comment = agent(f"{feature}/threads")["items"][1]
    assert (comment["is_open"], comment["messages"][0]["applied_in"]) == (False, 2)
    review = ann(f"{feature}/rounds/2/approve", {})
    assert review["approved_by"] == ["ann"]
    assert review["still_needed"] == "It needs 1 more approval, from owner."
    assert ann(f"{feature}/rounds/2/take-back-approval", {})["awaited"] == ["ann"]
