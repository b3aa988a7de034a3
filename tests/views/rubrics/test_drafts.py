from dataclasses import replace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from pytest_django.asserts import assertContains, assertNotContains

from reviews.evaluator.presets import READY_MADE
from reviews.workflow.rounds import rubrics
from tests.support.pages import rubric_fields
from tests.support.sample import GOOD, SKIPPING

RUBRIC = "/projects/app/rubric/"
TESTS, INTACT = READY_MADE["unit-tests"], READY_MADE["test-integrity"]


@pytest.fixture(autouse=True)
def few_lines(harness):
    harness.use_rubric(TESTS, INTACT, replace(INTACT, key="twin"))


def import_draft(client, harness, text):
    client.post(
        f"{RUBRIC}import/",
        {"file": SimpleUploadedFile("r.md", text), "way": "draft", "replace": "yes"},
    )
    return rubrics.open_drafts(harness.project).first()


def post_form(client, url=RUBRIC, **typed):
    return client.post(url, {**rubric_fields(client.get(url)), **typed})


def listed(client):
    return [str(draft) for draft in client.get(RUBRIC).context["drafts"]]


def discard(client, draft):
    return client.post(f"{RUBRIC}drafts/{draft.pk}/discard/")


def test_export_on_a_draft_gives_the_draft(client, harness):
    draft = import_draft(client, harness, b"- Every error says what to do")
    url = f"{RUBRIC}drafts/{draft.pk}/rubric.md"
    assertContains(client.get(draft.get_absolute_url()), f'href="{url}"')
    assertContains(client.get(url), "Every error says what to do")


def test_drafts_are_numbered_listed_and_can_be_discarded(client, harness):
    first = import_draft(client, harness, b"- One")
    import_draft(client, harness, b"- Two")
    import_draft(client, harness, b"- Two")
    assert listed(client) == ["Draft 2", "Draft 1"]
    discard(client, first)
    assert listed(client) == ["Draft 2"]
    page = client.get(first.get_absolute_url())
    assertContains(page, "Draft 1 was discarded")
    assertContains(page, TESTS.text)


def test_a_draft_that_is_edited_and_saved_leaves_the_list(client, harness):
    draft = import_draft(client, harness, b"- One")
    response = post_form(client, draft.get_absolute_url(), **{"form-0-text": "Edited"})
    assert "X-Saved-At" not in response
    assert listed(client) == []
    assertContains(discard(client, draft), "already gone live", status_code=409)


def test_the_form_says_where_its_draft_is_and_that_address_outlives_the_draft(client, harness):
    harness.sample(GOOD, "pass")
    url = post_form(client, **{"form-0-text": "Green"})["X-Saved-At"]
    assertContains(client.get(url), "Green</textarea>")
    harness.work()
    assertContains(client.get(url), "Draft 1 went live as version 3")


def test_going_back_from_the_cost_page_and_editing_replaces_the_draft(client, harness, model):
    harness.use_rubric(TESTS, INTACT)
    harness.sample(GOOD, "pass")
    response = post_form(client, **{"form-1-checker": "judge"})
    assertContains(client.get(response.url), "Estimated cost")
    post_form(client, response["X-Saved-At"], **{"form-1-text": "It is polite"})
    assert listed(client) == ["Draft 2"]


def test_a_draft_that_is_discarded_during_its_test_does_not_go_live(client, harness):
    harness.sample(GOOD, "pass")
    url = post_form(client, **{"form-0-text": "Green"}).url
    discard(client, rubrics.open_drafts(harness.project).get())
    harness.work()
    assertContains(client.get(url), "Draft 1 was discarded")
    assertContains(client.post(f"{url}publish/"), "has been discarded", status_code=409)
    assert harness.project.rubric.version == 2


class TestTwoPeopleTestAndSaveTogether:
    @pytest.fixture
    def second(self, client, harness):
        """Return a function that saves two edits at once, and gives the second one's page."""
        harness.sample(SKIPPING, "fail")
        harness.sample(GOOD, "pass")

        def save_both(*edits):
            form = rubric_fields(client.get(RUBRIC))
            urls = [client.post(RUBRIC, {**form, **edit}).url for edit in edits]
            harness.work()
            return urls[1]

        return save_both

    def test_the_second_can_test_again_and_both_edits_go_live(self, client, harness, second):
        url = second({"form-0-text": "First"}, {"form-1-text": "Second"})
        assertContains(client.get(url), f"{url}again/")
        again = client.post(f"{url}again/").url
        harness.work()
        assert [line.text for line in harness.project.rubric.lines[:2]] == ["First", "Second"]
        assertContains(client.get(again), "Version 4 judges rounds from now on")
        assertNotContains(client.get(url), "not in use")
        assert listed(client) == []

    def test_once_the_second_is_made_live_its_page_says_so(self, client, second):
        url = second({"form-0-text": "First"}, {"form-1-text": "Second"})
        client.post(f"{url}publish/")
        page = client.get(url)
        assertContains(page, "Draft 2 went live as")
        assertNotContains(page, "not in use")
        assertNotContains(page, "Make it live")

    def test_it_is_the_two_edits_together_that_are_tested_again(self, client, harness, second):
        url = second({"form-1-enabled": ""}, {"form-2-enabled": ""})
        draft = rubrics.open_drafts(harness.project).get()
        from_cost_page = {"rubric": draft.pk, "publish": "1"}
        for again in (
            client.post("/projects/app/calibration/new/", from_cost_page).url,
            client.post(f"{url}again/").url,
        ):
            harness.work()
            assertContains(client.get(again), "does worse than version 3")
        assert harness.project.rubric.version == 3

    def test_edits_of_the_same_line_are_sent_to_the_form(self, client, second):
        url = second({"form-0-text": "First"}, {"form-0-text": "Second"})
        assertContains(client.post(f"{url}again/"), "Edit the draft", status_code=409)
