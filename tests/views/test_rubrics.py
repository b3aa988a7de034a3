import pytest
from pytest_django.asserts import assertContains

from reviews.evaluator.presets import DEFAULT_LINES, PRESETS

URL = "/projects/app/rubric/"


def fields(page):
    """What a browser would send back from this page."""
    form = page.context["form"]
    shown = (field for row in (form.management_form, *form) for field in row)
    sent = {f.html_name: f.value() for f in shown if f.value() not in (None, False)}
    return {**sent, "based_on": page.context["based_on"]}


def test_saving_it_untouched_makes_no_version(client, harness):
    client.post(URL, fields(client.get(URL)))
    assert harness.project.rubric.version == 1


def test_lines_are_added_moved_and_removed_and_the_old_version_stays(client, harness):
    page = client.post(URL, {**fields(client.get(URL)), "step": "add"})
    new = f"form-{len(DEFAULT_LINES)}"
    typed = {f"{new}-text": "Lint is clean", f"{new}-checker": "command", f"{new}-command": "lint"}
    page = client.post(URL, {**fields(page), **typed, "step": f"up {len(DEFAULT_LINES)}"})
    page = client.post(URL, {**fields(page), "step": "remove 0"})
    client.post(URL, fields(page))
    *kept, added, last = harness.project.rubric.lines
    assert (*kept, last) == DEFAULT_LINES[1:]
    assert (added.key, added.command, added.default) == ("lint-is-clean", "lint", False)
    assertContains(client.get(f"{URL}1/"), "The unit tests pass")


def test_a_command_line_needs_its_command(client):
    page = client.post(URL, {**fields(client.get(URL)), "form-0-checker": "command"})
    assertContains(page, "Say which command", status_code=422)


def test_a_save_that_was_overtaken_keeps_what_was_typed(client, harness):
    mine = {**fields(client.get(URL)), "form-0-text": "My wording"}
    harness.use_rubric(*DEFAULT_LINES[:1])
    page = client.post(URL, mine)
    assertContains(page, "Version 2 was saved while you were editing", status_code=422)
    client.post(URL, fields(page))
    assert harness.project.rubric.lines[0].text == "My wording"


def test_a_ready_made_line_brings_its_options_and_checks_them(client, harness):
    page = client.post(URL, {**fields(client.get(URL)), "step": "add size"})
    new = f"form-{len(DEFAULT_LINES)}"
    refused = client.post(URL, {**fields(page), f"{new}-size.lines": "many"})
    assertContains(refused, "must be a whole number", status_code=422)
    client.post(URL, {**fields(page), f"{new}-size.lines": "300", f"{new}-paths": "src/, *.py"})
    added = harness.project.rubric.lines[-1]
    assert (added.check, added.options, added.paths) == ("size", {"lines": "300"}, ("src/", "*.py"))


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_comes_through_the_form_unchanged(client, harness, name):
    client.post(
        URL, fields(client.post(URL, {**fields(client.get(URL)), "step": f"preset {name}"}))
    )
    assert harness.project.rubric.lines == PRESETS[name]
