"""A form that was opened before somebody else saved does not undo what they did."""

import pytest
from bs4 import BeautifulSoup

from reviews.values import FeatureText
from reviews.workflow import planning
from reviews.workflow.features import edit
from reviews.workflow.people import team
from tests.support.model import Reply, plan
from tests.support.offers import offer, offers_on, press, text_of
from tests.support.people import person
from tests.support.sample import GOOD

SETTINGS = "/projects/app/settings/"


def fields_of(page):
    """Return what a browser would send from the page's main form."""
    form = BeautifulSoup(page.text, "html.parser").select_one("form[hx-swap]")
    fields = {area["name"]: area.text.strip() for area in form.select("textarea:not([disabled])")}
    for each in form.select("input[name]:not([disabled])"):
        if each.get("type") != "checkbox" or each.has_attr("checked"):
            fields[each["name"]] = each.get("value", "on" if each.get("type") == "checkbox" else "")
    for each in form.select("select"):
        fields[each["name"]] = (each.select_one("[selected]") or each.option)["value"]
    return fields


def test_settings_from_an_older_tab_keep_every_newer_value(client, harness):
    older = fields_of(client.get(SETTINGS))
    newer = {"test_command": "make test", "network": "on", "forge_token": "new", "budget": "7"}
    client.post(SETTINGS, fields_of(client.get(SETTINGS)) | newer)

    client.post(SETTINGS, older | {"max_rounds": 9})

    project = harness.project
    assert project.max_rounds == 9
    assert (project.test_command, project.forge_token) == ("make test", "new")
    assert (project.network, project.budget) == (True, 7)
    assert project.events.first().text == "changed the settings for max rounds"


def test_an_older_tab_keeps_the_webhooks_newer_events(client, harness):
    older, events = fields_of(client.get(SETTINGS)), ["thread_started", "merged"]
    client.post(SETTINGS, older | {"webhook_events": events})
    client.post(SETTINGS, older | {"max_rounds": 9})
    assert (harness.project.webhook_events, harness.project.max_rounds) == (events, 9)

    client.post(SETTINGS, fields_of(client.get(SETTINGS)) | {"webhook_events": []})
    assert harness.project.webhook_events == []


def test_two_edits_of_one_setting_are_shown_and_the_second_try_stands(client, harness):
    older = fields_of(client.get(SETTINGS))
    harness.configure(test_command="make test", max_turns=7)

    refused = client.post(SETTINGS, older | {"test_command": "npm test", "max_rounds": 9})

    assert "Somebody has changed this to “make test”" in text_of(refused, ".test_command")
    assert harness.project.test_command == "make test"
    client.post(SETTINGS, fields_of(refused))
    project = harness.project
    assert (project.test_command, project.max_rounds, project.max_turns) == ("npm test", 9, 7)


def test_two_edits_of_a_secret_are_noticed_without_showing_it(client, harness):
    harness.configure(forge_token="first token")
    older = fields_of(client.get(SETTINGS))
    harness.configure(forge_token="second token")
    refused = client.post(SETTINGS, older | {"forge_token": "third token"})
    assert "Somebody has changed this" in text_of(refused, ".forge_token")
    assert "second token" not in refused.text
    assert harness.project.forge_token == "second token"


def test_a_mistyped_branch_is_refused_and_a_new_one_is_found_by_the_second_try(client, harness):
    fields = fields_of(client.get(SETTINGS))
    refused = client.post(SETTINGS, fields | {"branch": "mian"})
    assert "had no branch “mian”" in text_of(refused, ".branch")

    harness.repo.git("branch", "release")
    harness.work()
    client.post(SETTINGS, fields | {"branch": "release"})
    assert harness.project.branch == "release"


def test_a_feature_s_form_keeps_a_newer_text(client, harness):
    feature = edit.add(harness.project, FeatureText("own", "First", steps=("One",)))
    url = f"{feature.get_absolute_url()}edit/"
    older = fields_of(client.get(url))
    edit.edit(feature, FeatureText("own", "Second", steps=("One",)), None, harness.user)
    client.post(url, older | {"steps": "One\r\nTwo"})
    assert harness.feature("own").text == FeatureText("own", "Second", steps=("One", "Two"))


def test_a_sample_s_form_keeps_a_newer_verdict(client, harness):
    sample = harness.sample(GOOD, "pass")
    older = fields_of(client.get(url := sample.get_absolute_url()))
    client.post(url, older | {"expect": "fail"})
    client.post(url, older | {"name": "Renamed"})
    sample.refresh_from_db()
    assert (sample.name, sample.expect) == ("Renamed", "fail")


def test_a_stale_page_does_not_bring_back_somebody_who_was_removed(client, harness):
    bob = person(harness, "viewer", "bob")
    change = offer(client.get("/projects/app/people/"), "Change")
    team.remove(harness.project.members.get(), harness.user)
    assert "has been removed" in press(client, change, role="reviewer").text
    assert team.role_in("app", bob) is None


class TestAPlan:
    @pytest.fixture
    def draft(self, harness, model):
        model.planner.will(plan("cart", test="npm test"))
        draft = planning.request(harness.project, harness.user, "A shop")
        harness.work()
        return harness.project.drafts.get(pk=draft.pk)

    def approve(self, client, harness, draft, fields):
        response = client.post(draft.get_absolute_url(), fields | {"then": "approve"})
        harness.work(until="build")
        return response

    def test_it_keeps_a_command_that_it_does_not_change(self, client, harness, draft):
        older = fields_of(client.get(draft.get_absolute_url()))
        harness.configure(setup_command="make deps")
        self.approve(client, harness, draft, older)
        project = harness.project
        assert (project.setup_command, project.test_command) == ("make deps", "npm test")

    def test_it_asks_before_it_replaces_a_newer_command(self, client, harness, draft):
        older = fields_of(client.get(draft.get_absolute_url()))
        harness.configure(test_command="make test", setup_command="make deps")
        refused = self.approve(client, harness, draft, older)
        assert "test command has become “make test”" in text_of(refused, "form")
        assert harness.project.test_command == "make test"

        self.approve(client, harness, draft, fields_of(refused))
        project = harness.project
        assert (project.setup_command, project.test_command) == ("make deps", "npm test")

    def test_a_second_editor_is_shown_the_difference_and_keeps_their_text(self, client, draft):
        older = fields_of(client.get(url := draft.get_absolute_url()))
        client.post(url, older | {"form-0-title": "Basket", "budget": "5"})
        refused = client.post(url, older | {"form-0-title": "Trolley"})
        assert "has as its title: “Basket”" in text_of(refused, "form")
        assert "has a budget of $5.00" in text_of(refused, "form")
        client.post(url, fields_of(refused))
        assert fields_of(client.get(url))["form-0-title"] == "Trolley"

    def test_one_that_failed_says_so_and_can_be_discarded(self, client, harness, model):
        model.planner.will(Reply("No", status=400))
        url = planning.request(harness.project, harness.user, "A shop").get_absolute_url()
        harness.work()
        page = client.get(url)
        assert text_of(page, "h1") == "No plan was made"
        assert [each.label for each in offers_on(page)] == ["Discard", "Try again"]
        press(client, offer(page, "Discard"))
        assert not harness.project.drafts.exists()
