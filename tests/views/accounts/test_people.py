"""Getting in, and what each role may change once there."""

import re
import time
from dataclasses import replace
from datetime import timedelta
from urllib.parse import urlsplit

import pytest
from bs4 import BeautifulSoup
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone
from sesame.utils import get_query_string

from reviews import limits
from reviews.errors import NotAllowed
from reviews.models import Invitation, LoginAttempt, Role
from reviews.values import Kind, Line, RubricText
from reviews.workflow import planning
from reviews.workflow.building import replay
from reviews.workflow.calibration import calibrate
from reviews.workflow.calibration.proposal import Proposal
from reviews.workflow.people import accounts, links, team
from reviews.workflow.rounds import rubrics
from tests.support.model import plan
from tests.support.people import PASSWORD, browser_of, person
from tests.support.sample import GOOD

NEW = {"username": "Ada", "first_name": "Ada", "password1": PASSWORD, "password2": PASSWORD}


def is_in(browser, **headers):
    return browser.get("/", headers=headers).status_code == 200


def sign_in(name, password, browser=None, **more):
    return (browser or Client()).post("/sign-in/", {"username": name, "password": password}, **more)


def local(link):
    return urlsplit(link)._replace(scheme="", netloc="").geturl()


class TestSigningIn:
    def test_a_link_signs_in_and_a_forged_one_does_not(self, harness):
        link, browser = local(links.sign_in_link(harness.user)), Client()

        assert browser.get(f"{link[:-4]}AAAA").status_code == 403
        assert browser.get(link, follow=True).request["PATH_INFO"] == "/"

    @pytest.mark.parametrize(
        ("wanted", "reached"),
        [("/projects/app/", "/projects/app/"), ("//example.com/", "/"), ("sign-out", "/")],
    )
    def test_a_password_leads_on_to_our_own_pages_only(self, harness, wanted, reached):
        person(harness, "viewer", "ada")

        assert sign_in(" ADA", PASSWORD, query_params={"next": wanted})["Location"] == reached

    def test_guessing_one_persons_password_is_cut_short_for_a_while(self, harness):
        person(harness, name="ada")
        for number in range(limits.LOGIN_ATTEMPTS_PER_NAME):
            assert sign_in("ada", "wrong", REMOTE_ADDR=f"127.0.0.{number}").status_code == 403

        assert sign_in("ada", PASSWORD).status_code == 429
        LoginAttempt.objects.update(
            created_at=timezone.now() - timedelta(minutes=limits.LOGIN_WINDOW_MINUTES)
        )
        assert sign_in("ada", PASSWORD).status_code == 302

    def test_so_is_one_senders_guessing_at_many(self, harness, settings):
        settings.PUBLIC_URL = "https://testserver"
        person(harness, name="ada")
        for number in range(limits.LOGIN_ATTEMPTS_PER_ADDRESS):
            sign_in(f"u{number}", "wrong", headers={"X-Forwarded-For": f"{number}, 127.0.0.2"})

        assert sign_in("ada", PASSWORD, headers={"X-Forwarded-For": "127.0.0.2"}).status_code == 429
        assert sign_in("ada", PASSWORD, headers={"X-Forwarded-For": "127.0.0.3"}).status_code == 302

    def test_a_new_password_takes_the_old_one_or_a_link_and_ends_other_sessions(self, harness):
        ada, by_link = person(harness, name="ada"), Client()
        by_password, new = browser_of(ada), "another long one"
        change = {"form": "password", "new_password1": new, "new_password2": new}
        by_link.get(local(links.sign_in_link(ada)))

        assert by_password.post("/account/", change).status_code == 200
        assert by_link.post("/account/", change).status_code == 302
        assert (is_in(by_link), is_in(by_password)) == (True, False)
        assert sign_in("ada", new).status_code == 302

    def test_a_disabled_person_loses_session_password_and_tokens(self, harness):
        ada = person(harness, name="ada")
        browser, secret = browser_of(ada), accounts.make_token(ada, "CI", "read")
        assert accounts.use_token(secret).author == ada

        ada.is_active = False
        accounts.change(ada, "is_active")

        assert sign_in("ada", PASSWORD).status_code == 403
        ada.is_active = True
        accounts.change(ada, "is_active")
        assert not is_in(browser)
        assert accounts.use_token(secret) is None


class TestThroughAProxy:
    SECRET = "a secret of the proxy"

    @pytest.fixture(autouse=True)
    def proxy(self, settings):
        settings.PROXY_USER_HEADER, settings.PROXY_SECRET = "X-Forwarded-User", self.SECRET

    def test_whoever_it_names_is_signed_in_with_no_role(self, harness):
        browser = Client(headers={"X-Harnessweb-Proxy-Secret": self.SECRET})

        assert is_in(browser, x_forwarded_user="Ada@example.com")
        assert team.role_in("app", User.objects.get(username="ada@example.com")) is None
        assert not is_in(browser)

    @pytest.mark.parametrize(("name", "secret"), [("ada", ""), ("ada", "é"), ("Owner", SECRET)])
    def test_nobody_else_is(self, harness, name, secret):
        assert not is_in(Client(), x_forwarded_user=name, x_harnessweb_proxy_secret=secret)

    def test_an_invitation_makes_no_account(self, harness):
        Client().post(local(team.invite(harness.project, Role.VIEWER, harness.user)), NEW)

        assert list(User.objects.all()) == [harness.user]


class TestInvitations:
    def test_a_link_makes_one_account_with_its_role(self, client):
        made = client.post("/projects/app/people/", {"role": "viewer", "label": "Ada"})
        link, browser = re.search(r"/join/[\w-]+/", made.text)[0], Client()

        assert browser.post(link, NEW, follow=True).request["PATH_INFO"] == "/projects/app/"
        assert team.role_in("app", User.objects.get(username="ada")) is Role.VIEWER
        assert Client().post(link, NEW | {"username": "bob"}).status_code == 410
        assert link not in client.get("/projects/app/people/").text

    @pytest.mark.parametrize(
        "typed",
        [
            {"username": "OWNER"},
            {"username": "harnessweb"},
            {"password1": "password123", "password2": "password123"},
        ],
    )
    def test_a_taken_name_or_a_common_password_does_not_use_it_up(self, harness, typed):
        link = local(team.invite(harness.project, Role.VIEWER, harness.user))

        assert Client().post(link, NEW | typed).context["form"].errors
        assert Invitation.objects.exists()

    def test_it_lowers_nobodys_role(self, harness):
        admin = person(harness, "admin")

        browser_of(admin).post(local(team.invite(harness.project, Role.VIEWER, admin)))

        assert team.role_in("app", admin) is Role.ADMIN

    def test_it_lapses_with_time_and_with_its_authors_role(self, harness):
        admin = person(harness, "admin")
        old = team.invite(harness.project, Role.ADMIN, harness.user)
        Invitation.objects.update(expires_at=timezone.now())
        orphaned = team.invite(harness.project, Role.ADMIN, admin)
        team.remove(admin.memberships.get(), harness.user)

        assert [Client().get(local(link)).status_code for link in (old, orphaned)] == [410, 410]


class TestWhatOnlyAdminsChange:
    @pytest.fixture
    def reviewer(self, harness):
        return person(harness, "reviewer")

    @pytest.mark.parametrize("keep", [rubrics.save, rubrics.draft])
    def test_the_lines_that_run_code_and_the_judges_model(self, harness, reviewer, keep):
        lint = Line("lint", "It lints", Kind.COMMAND, command="true")
        tests = Line("tests", "Tests pass", Kind.TEST)
        live = harness.use_rubric(lint, tests).text
        hidden = Line("h", "Hidden", Kind.CHECK, "held-out", options={"folder": "/etc"})

        for change in (
            {"lines": (replace(lint, command="cat .env"), tests)},
            {"lines": (lint, replace(tests, enabled=False))},
            {"lines": (lint, replace(tests, paths=("never",)))},
            {"lines": (lint, tests, hidden)},
            {"lines": (tests,)},
            {"judge_model": "claude-sonnet-5-5"},
        ):
            with pytest.raises(NotAllowed, match="Only an admin of app can"):
                keep(harness.project, replace(live, **change), reviewer, 2)
        reworded = (tests, replace(lint, text="No lint"), Line("j", "It is small", Kind.JUDGE))
        assert keep(harness.project, replace(live, lines=reworded), reviewer, 2).lines == reworded

    def test_the_commands_that_a_plan_brings(self, harness, reviewer, model):
        model.planner.will(plan("a", test="true"), plan("b"))
        drafts = [planning.request(harness.project, reviewer, "A goal") for _ in range(2)]
        harness.work()

        with pytest.raises(NotAllowed, match="changes the project's commands"):
            planning.approve(drafts[0], 1, reviewer)
        assert planning.approve(drafts[1], 1, reviewer).job.step == "adopt"

    def test_a_rubric_whose_trial_an_admin_has_stopped(self, harness, reviewer):
        harness.sample(GOOD, "pass")
        text = RubricText((Line("own", "It runs", Kind.COMMAND, command="true"),))
        draft = rubrics.draft(harness.project, text, harness.user, 1)
        calibrate.stop(trial := calibrate.request(Proposal(draft), harness.user, publishes=True))

        calibrate.start(trial, reviewer)
        harness.work()

        assert (trial.outcomes.get().verdict, harness.project.rubric.version) == ("pass", 1)

    def test_the_model_of_a_calibration_or_a_replay(self, harness, reviewer):
        harness.sample(GOOD, "pass", "greet")
        project, merged = harness.project, harness.merge()

        with pytest.raises(NotAllowed, match="another model"):
            calibrate.request(Proposal(project.rubric, "claude-opus-5-6"), reviewer)
        with pytest.raises(NotAllowed, match="another model"):
            replay.request(project, reviewer, [merged], "claude-opus-5-6", "", None)


def test_a_features_page_says_who_did_what(harness, client):
    url = harness.submit(GOOD).current.get_absolute_url()
    browser = browser_of(person(harness, "reviewer", "ada"))
    browser.post(f"{url}threads/", {"text": "Is <b> needed?", "kind": "flag"})
    browser.post(f"{url}merge/", {"text": "No"})
    harness.work()

    panel = BeautifulSoup(client.get(url).text, "html.parser").select_one("#history")
    shown = client.get(panel["hx-get"]).text

    assert re.findall(r"(ada|harnessweb)(?:</strong>)? (.*)\n.*<time", shown) == [
        ("harnessweb", f"merged it into main as {harness.repo.tip()[:10]}"),
        ("harnessweb", "began to merge round 1"),
        ("ada", "approved round 1 despite open flag 1: “No”"),
        ("ada", "raised flag 1 on round 1: “Is &lt;b&gt; needed?”"),
        ("harnessweb", "evaluated round 1: pass"),
        ("harnessweb", "submitted greet as round 1"),
    ]


def test_a_link_that_has_ended_says_why(harness, monkeypatch):
    user = person(harness, "viewer")
    link = f"/sign-in/{get_query_string(user)}"
    in_two_hours = time.time() + 2 * 60 * 60
    with monkeypatch.context() as later:
        later.setattr(time, "time", lambda: in_two_hours)
        assert "more than an hour old" in Client().get(link).text
    user.set_password("another long password")
    user.save()
    assert "password is changed" in Client().get(link).text


def test_an_invitation_whose_author_is_no_longer_an_admin_is_not_listed(harness, client):
    ada = person(harness, "admin", "ada")
    team.invite(harness.project, "viewer", ada, "For Grace")
    assert "For Grace" in client.get("/projects/app/people/").text
    team.give_role(harness.project, ada, Role.REVIEWER, harness.user)
    assert "For Grace" not in client.get("/projects/app/people/").text
