"""Every URL, as everybody."""

import re
from copy import deepcopy

import pytest
from django.core import signing
from django.db import transaction
from django.test import Client

from reviews import limits
from reviews.models import Calibration, Invitation, Member, Project, Role, Step, Token
from reviews.workflow import planning
from reviews.workflow.calibration import samples
from reviews.workflow.features import runs
from reviews.workflow.people import accounts, team
from tests.support.pages import routes
from tests.support.people import browser_of, person
from tests.support.sample import GOOD

RANKS = ["stranger", "outsider", "viewer", "reviewer", "admin", "owner"]
# Its operations are walked in the API's own tests.
API = "api/v1/<rest>"
PROJECT = "projects/<name>/"
FEATURE = f"{PROJECT}features/<pk>/"
ROUND = f"{FEATURE}rounds/<number>/"
# The least rank that may GET each, and that may POST to it. "-" is a method that it does not take.
KNOWN = {
    "": {
        ("stranger", "stranger"): "sign-in/ join/<secret>/",
        ("stranger", "-"): "health/ bundles/<token>/ api/ api/openapi.json",
        ("outsider", "outsider"): "account/",
        ("outsider", "-"): ". waiting/ next/ notifications/ account/address/delivery/",
        ("-", "outsider"): """
            sign-out/ account/tokens/<pk>/revoke/ notifications/read/ account/address/
            account/address/remove/ account/address/test/
        """,
        ("owner", "owner"): "new-project/",
        ("owner", "-"): "system/",
        ("-", "owner"): "system/services/",
    },
    PROJECT: {
        ("viewer", "-"): """
            . history/ runs/<pk>/ previews/<pk>/ results/<result_id>/<index>.png
            rubric/<version>/ rubric/<version>/rubric.md calibration/ calibration/<pk>/
            calibration/<pk>/samples/<sample_id>/ insights/ insights.csv insights.json
            jobs/<pk>/ jobs/<pk>/transcript/ rubric/drafts/<pk>/rubric.md
        """,
        ("viewer", "reviewer"): "plan/ plan/<pk>/ rubric/ rubric/import/ samples/<pk>/",
        ("reviewer", "reviewer"): "submit/ replay/ calibration/new/ features/new/",
        ("-", "reviewer"): """
            refresh/ build/ merge/ plan/<pk>/again/ plan/<pk>/stop/ runs/<pk>/pause/
            plan/<pk>/discard/ runs/<pk>/budget/
            runs/<pk>/resume/ runs/<pk>/stop/ runs/<pk>/review/ runs/<pk>/preview/
            previews/<pk>/stop/ rubric/<version>/restore/ rubric/advice/<index>/
            samples/<pk>/remove/ calibration/<pk>/stop/ calibration/<pk>/go-on/
            calibration/<pk>/publish/ calibration/<pk>/again/ rubric/drafts/<pk>/discard/
        """,
        ("admin", "admin"): "settings/ people/",
        (
            "-",
            "admin",
        ): "remove/ people/role/ people/<pk>/remove/ people/invitations/<pk>/withdraw/",
    },
    FEATURE: {
        ("viewer", "-"): ". history/ activity/ activity/<job_id>/ logs/<result_id>/ "
        "results/<result_id>/",
        ("reviewer", "reviewer"): "edit/",
        ("-", "reviewer"): """
            allow/ build/ note/ stop/ pause/ resume/ split/ close/ reopen/
            reviewers/ reviewers/remove/
            threads/<thread_number>/reply/ threads/<thread_number>/resolve/
            threads/<thread_number>/reopen/ messages/<message_id>/
        """,
    },
    ROUND: {
        ("viewer", "-"): """
            . diff/ feedback/ files/<key>/ files/<key>/context/ files/<key>/old/ files/<key>/new/
            lines/
            files/ files/<key>/rendered/
            screens/ screens/<key>.png
        """,
        ("-", "viewer"): "files/<key>/viewed/ render/",
        ("-", "reviewer"): """
            drop/ choose/ merge-when-it-passes/ withdraw/ revert/ merge/ request-changes/
            threads/ apply/ approve/ take-back-approval/
            waive/ take-back-waiver/ answer/ evaluate/ hindsight/ preview/ keep/ learn/
            screens/take/
        """,
        ("-", "admin"): "known-failures/",
    },
}
LEAST = {
    prefix + tail.removeprefix("."): ranks
    for prefix, groups in KNOWN.items()
    for ranks, tails in groups.items()
    for tail in tails.split()
}
# The round has no picture and no gap, and its builder left no transcript.
NOT_THERE = (".png", "/context/", "/old/", "/new/", "/rendered/", "<job_id>/")


def test_the_table_knows_every_url():
    assert set(routes()) == {*LEAST, API}


@pytest.fixture
def address(harness):
    """From a route to a URL of something that exists."""
    round, project, owner = harness.submit(GOOD).current, harness.project, harness.user
    sample = samples.of_round(round, owner, "pass")
    harness.calibrate()
    team.invite(project, "viewer", owner)
    person(harness, "viewer", "bystander")
    keys = {
        "features": round.feature_id,
        "runs": runs.build_all(project, owner).pk,
        "plan": planning.request(project, owner, "A goal").pk,
        "previews": project.jobs.create(step=Step.PREVIEW).pk,
        "samples": sample.pk,
        "drafts": project.rubrics.create(draft_number=1, frozen_lines=[], author=owner).pk,
        "calibration": Calibration.objects.get().pk,
        "jobs": project.jobs.first().pk,
        "people": Member.objects.get().pk,
        "invitations": Invitation.objects.get().pk,
    }
    values = {
        "name": project.name,
        "message_id": harness.flag("Why?").messages.get().pk,
        "result_id": round.evaluation.results.first().pk,
        "sample_id": sample.pk,
        "key": round.diffs.get().files[0].key,
        "secret": team.invite(project, "viewer", owner).split("/")[-2],
        "token": signing.dumps([round.pk, round.bundle_key], salt="bundle"),
    }

    def address(route, user):
        keys["tokens"] = Token.objects.filter(author=user).values_list("pk", flat=True).first() or 0
        route = re.sub(r"(\w+)/<pk>", lambda found: f"{found[1]}/{keys[found[1]]}", route)
        return "/" + re.sub(r"<(\w+)>", lambda found: str(values.get(found[1], 1)), route)

    return address


def outcome(response):
    if response.headers.get("Location", "").startswith("/sign-in/?next="):
        return "sent to sign in"
    return {403: "forbidden", 404: "not found", 405: "no such method"}.get(
        response.status_code, "in"
    )


def allowed_outcomes(route, least, rank):
    if rank == "stranger" and "stranger" not in LEAST[route]:
        return {"sent to sign in"}
    if rank == "outsider" and route.startswith(PROJECT):
        return {"not found"}
    if least == "-":
        return {"no such method", "forbidden"}
    if RANKS.index(rank) < RANKS.index(least):
        return {"forbidden"}
    if route.endswith("<message_id>/") and rank != "owner":  # Only its author may edit it.
        return {"forbidden"}
    return {"not found" if route.startswith(PROJECT) and is_missing(route) else "in"}


def is_missing(route):
    return route.endswith(NOT_THERE) and not route.endswith(("features/new/", "calibration/new/"))


def test_each_rank_gets_to_what_is_meant_for_it_and_no_further(harness, address):
    users = {rank: person(harness, rank) for rank in ("viewer", "reviewer", "admin")}
    users |= {"outsider": person(harness), "owner": harness.user, "stranger": None}
    wrong = []
    for rank, user in users.items():
        browser = browser_of(user) if user else Client()
        if user:
            accounts.make_token(user, "To revoke", "read")
        for route, ranks in LEAST.items():
            for method, least in zip(("get", "post"), ranks, strict=True):
                with transaction.atomic():
                    cookies = deepcopy(browser.cookies)
                    got = outcome(getattr(browser, method)(address(route, user)))
                    browser.cookies = cookies
                    transaction.set_rollback(True)
                if got not in allowed_outcomes(route, least, rank):
                    wrong.append(f"{method} /{route} as {rank}: {got}")

    assert not wrong, "\n".join(wrong)


def test_an_admin_cannot_reach_another_projects_things_through_their_own(harness, address):
    theirs = Project.objects.create(name="theirs", repository="/nowhere", tip="0" * 40)
    admin = person(harness)
    team.give_role(theirs, admin, Role.ADMIN, harness.user)
    browser = browser_of(admin)

    for route, (getter, _) in LEAST.items():
        if route.startswith(PROJECT) and re.search("<(pk|result_id|version)>", route):
            url = address(route, admin).replace("/app/", "/theirs/")
            ask = browser.post if getter == "-" else browser.get
            assert ask(url, {"expect": "pass", "fingerprints": "a"}).status_code == 404, url
    assert b"greet" not in browser.get("/").content
    assert 'id="waiting"></span>' in browser.get("/waiting/").text


@pytest.mark.parametrize(("method", "status"), [("get", 405), ("post", 403)])
def test_a_merge_needs_a_post_from_our_own_page(harness, method, status):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(harness.user)

    url = harness.submit(GOOD).current.get_absolute_url()

    assert getattr(browser, method)(f"{url}merge/").status_code == status
    assert harness.feature().state == "in_review"


def test_a_request_that_is_too_large_is_refused_unread():
    response = Client().post("/sign-in/", CONTENT_LENGTH=str(limits.REQUEST_BYTES + 1))

    assert (response.status_code, response.text) == (413, "A request can be at most 4 MB.")
