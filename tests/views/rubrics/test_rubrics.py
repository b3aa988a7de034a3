from dataclasses import replace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from pytest_django.asserts import assertContains, assertNotContains

from reviews import limits
from reviews.evaluator.presets import DEFAULT_LINES, PRESETS, READY_MADE
from reviews.values import Kind, Line
from tests.support.harness import statuses
from tests.support.pages import rubric_fields as fields
from tests.support.sample import GOOD

URL = "/projects/app/rubric/"


@pytest.fixture(autouse=True)
def _whole_default_rubric(harness):
    harness.put_back_slow_lines()


def upload(client, text):
    sent = {"file": SimpleUploadedFile("r.md", text), "way": "draft", "replace": "yes"}
    return client.post(f"{URL}import/", sent, follow=True)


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


def open_lines(page):
    return [line["key"].value() for line in page.context["form"].lines if line.starts_open]


def test_lines_start_closed_and_a_new_one_stays_open_when_it_is_moved(client):
    page = client.get(URL)
    assert open_lines(page) == []

    page = client.post(URL, {**fields(page), "step": "add size"})
    page = client.post(URL, {**fields(page), "step": f"up {len(DEFAULT_LINES)}"})

    assert open_lines(page) == ["size"]


def test_a_line_with_an_error_is_open(client):
    page = client.post(URL, {**fields(client.get(URL)), "form-0-paths": "!docs/**"})

    assert open_lines(page) == ["unit-tests"]


def test_a_closed_line_names_only_the_settings_that_were_changed(client, harness):
    harness.use_rubric(replace(READY_MADE["size"], paths=("src/**",)), *PRESETS["frontend"])
    size, *others = client.get(URL).context["form"].lines
    scored = next(line for line in others if line["checker"].value() == "scored")

    assert [field.name for field in size.changed_settings] == ["paths"]
    assert "threshold" not in [field.name for field in scored.changed_settings]


def test_a_command_line_needs_its_command(client):
    page = client.post(URL, {**fields(client.get(URL)), "form-0-checker": "command"})
    assertContains(page, "Say which command", status_code=422)


def test_two_people_who_edit_different_lines_both_keep_their_edit(client, harness):
    mine = {**fields(client.get(URL)), "form-0-text": "Mine", "instructions": "Be strict."}
    harness.use_rubric(*DEFAULT_LINES[:-1])
    client.post(URL, mine)
    live = harness.project.rubric
    assert (live.version, live.lines[0].text, live.instructions) == (3, "Mine", "Be strict.")
    assert live.lines[1:] == DEFAULT_LINES[1:-1]


def test_two_people_who_edit_the_same_line_see_both(client, harness):
    mine = {**fields(client.get(URL)), "form-0-text": "Mine"}
    harness.use_rubric(replace(DEFAULT_LINES[0], text="Theirs"))
    page = client.post(URL, mine)
    assertContains(page, "Version 2 was saved while you were editing", status_code=422)
    client.post(URL, fields(page))
    assert [line.text for line in harness.project.rubric.lines] == ["Mine", "Theirs"]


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


def test_a_judge_line_can_be_handed_to_the_program_that_is_offered(client, harness):
    harness.use_rubric(Line("keys", "It is careful", Kind.JUDGE))
    typed = {**fields(client.get(URL)), "form-0-text": "Nobody commits an API key"}
    advice = client.post(f"{URL}advice/0/", typed, headers={"HX-Request": "true"})
    assertContains(advice, 'value="program 0"')
    client.post(URL, fields(client.post(URL, {**typed, "step": "program 0"})))
    assert harness.project.rubric.lines[0].check == "secrets"


def test_a_version_shows_its_changes_and_can_be_restored(client, harness):
    harness.use_rubric(replace(DEFAULT_LINES[0], enabled=False), *DEFAULT_LINES[2:])
    page = client.get(f"{URL}2/")
    assertContains(page, "on: <del>yes</del> → <ins>no</ins>")
    assertContains(page, f"removed</span> {DEFAULT_LINES[1].text}")
    client.post(f"{URL}1/restore/")
    assert (harness.project.rubric.version, harness.project.rubric.lines) == (3, DEFAULT_LINES)


def test_an_export_comes_back_as_it_was(client, harness):
    harness.use_rubric(*PRESETS["frontend"])
    exported = client.get(f"{URL}2/rubric.md").content
    harness.use_rubric(DEFAULT_LINES[0])
    client.post(URL, fields(upload(client, exported)))
    assert harness.project.rubric.lines == PRESETS["frontend"]


def test_an_imported_command_runs_only_once_it_is_approved(client, harness):
    page = upload(client, b"- `test -f greet.py` passes")
    assertContains(page, "does not run until it is approved")
    client.post(URL, fields(client.post(URL, {**fields(page), "step": "redraw"})))
    assert list(statuses(harness.submit(GOOD)).values()) == ["not_run"]
    client.post(URL, {**fields(client.get(URL)), "form-0-approves": "on"})
    assert list(statuses(harness.submit({"b.py": ""})).values()) == ["pass"]


def test_a_preview_stores_nothing_and_its_draft_adds_to_the_default_lines(client, harness):
    file = SimpleUploadedFile("r.md", b"## Optional\n- It is polite\n## Sign-off\n- Name:")
    page = client.post(f"{URL}import/", {"file": file})
    assertContains(page, "The judge; only notes")
    assertContains(page, "2 parts left out")
    assert harness.project.rubrics.count() == 1

    sent = {"source": page.context["source"], "way": "draft"}
    client.post(URL, fields(client.post(f"{URL}import/", sent, follow=True)))
    polite = Line("it-is-polite", "It is polite", Kind.JUDGE, only_notes=True)
    assert harness.project.rubric.lines == (*DEFAULT_LINES, polite)


def test_a_preview_names_the_kept_lines_and_says_that_the_judge_needs_a_model(client):
    page = client.post(f"{URL}import/", {"file": SimpleUploadedFile("r.md", b"- It is polite")})

    assertContains(page, "<li>The unit tests pass</li>")
    assertContains(page, "The judge checks 1 line of this file, and the judge needs a model.")


def test_a_file_that_is_no_rubric_is_refused_with_its_cause(client):
    assertContains(upload(client, b"Just prose."), "has no lines", status_code=409)


def test_the_repository_s_own_rubric_is_offered_and_not_used(client, harness):
    harness.repo.commit({"evaluator/rubric.md": "- It looks good\n"})
    harness.refresh()
    pages = [client.get(url) for url in (URL, "/projects/app/", "/projects/app/settings/")]
    assert ["a rubric of its own" in page.text for page in pages] == [True, False, False]
    assertContains(
        client.post(f"{URL}import/", {"way": "draft"}, follow=True),
        "names nothing that a checker can see",
    )
    assert harness.project.rubric.lines == DEFAULT_LINES


def test_a_command_taken_from_a_line_s_words_waits_for_approval_too(client, harness):
    page = upload(client, b"- `touch x` passes on every change")
    client.post(URL, fields(client.post(URL, {**fields(page), "step": "program 0"})))
    assert [(ln.command, ln.approved) for ln in harness.project.rubric.lines] == [
        ("touch x", False)
    ]


def test_a_line_that_a_person_adds_is_theirs_even_if_the_default_has_it(client, harness):
    harness.use_rubric(DEFAULT_LINES[0])
    client.post(URL, fields(client.post(URL, {**fields(client.get(URL)), "step": "add goal-met"})))
    assert [line.default for line in harness.project.rubric.lines] == [True, False]


def test_taking_a_program_keeps_the_number_and_whatever_else_the_line_says(client, harness):
    harness.use_rubric(READY_MADE["goal-met"])
    words = "The diff is under 50 lines and has one purpose"
    typed = {**fields(client.get(URL)), "form-0-text": words, "step": "program 0"}
    client.post(URL, fields(client.post(URL, typed)))
    size, judged = harness.project.rubric.lines
    assert (size.options, judged.text) == ({"lines": "50"}, words)


def test_a_file_s_prose_becomes_the_judge_s_instructions(client):
    assertContains(upload(client, b"- All tests pass\n\nMind billing."), "Mind billing.</textarea>")


def test_paths_separated_by_a_space_are_two_patterns(client, harness):
    harness.use_rubric(Line("never", "Never holds", Kind.COMMAND, command="false"))
    client.post(URL, {**fields(client.get(URL)), "form-0-paths": "src/** docs/**"})
    assert statuses(harness.submit({"docs/a.md": "a"})) == {"never": "fail"}


def test_paths_that_only_leave_files_out_are_refused(client):
    page = client.post(URL, {**fields(client.get(URL)), "form-0-paths": "!docs/** !*.md"})
    assertContains(page, "only leave files out", status_code=422)


def redrawn(client, page, checker, **typed):
    data = {**fields(page), **typed, "form-0-checker": checker, "step": "redraw"}
    return client.post(URL, data)


@pytest.mark.parametrize(
    ("checker", "name", "value"),
    [("command", "command", "make lint"), ("size", "size.lines", "50"), ("scored", "weight", "7")],
)
def test_changing_the_checker_back_shows_what_was_typed_for_it(client, checker, name, value):
    page = redrawn(client, client.get(URL), checker)
    page = redrawn(client, page, "person", **{f"form-0-{name}": value})
    assertContains(page, f'type="hidden" name="form-0-{name}" value="{value}"')
    page = redrawn(client, redrawn(client, page, "judge"), checker)
    assert page.context["form"].lines[0][name].value() == value


def test_what_was_typed_for_another_checker_is_not_saved(client, harness):
    page = redrawn(client, client.get(URL), "command")
    client.post(URL, fields(redrawn(client, page, "person", **{"form-0-command": "make lint"})))
    line = harness.project.rubric.lines[0]
    assert line.checker == "person"
    assert line.command == ""


@pytest.mark.parametrize(
    ("mine", "theirs"),
    [
        ("Работает без сети", "Ошибки переведены"),
        ("Every page that is new has a title", "Every page that is new loads quickly"),
    ],
)
def test_two_people_who_add_different_lines_do_not_conflict(client, harness, mine, theirs):
    form = fields(client.post(URL, {**fields(client.get(URL)), "step": "add"}))
    for text in (theirs, mine):
        response = client.post(URL, {**form, f"form-{len(DEFAULT_LINES)}-text": text})
        assert response.status_code == 302
    first, second = harness.project.rubric.lines[-2:]
    assert [first.text, second.text] == [theirs, mine]
    assert first.key != second.key


def numbered_lines(count):
    return [Line(f"n{n}", f"No secrets, and rule {n}", Kind.JUDGE) for n in range(count)]


@pytest.mark.parametrize("step", ["add", "add size", "preset default", "program 0"])
def test_a_step_that_would_pass_the_limit_on_lines_says_so(client, harness, step):
    harness.use_rubric(*numbered_lines(limits.RUBRIC_LINES))
    page = client.post(URL, {**fields(client.get(URL)), "step": step})
    assertContains(page, "at most 100 lines")
    client.post(URL, fields(page))
    assert harness.project.rubric.version == 2


def test_two_saves_cannot_pass_the_limit_on_lines_together(client, harness):
    harness.use_rubric(*numbered_lines(limits.RUBRIC_LINES - 1))
    form = fields(client.post(URL, {**fields(client.get(URL)), "step": "add size"}))
    harness.use_rubric(*numbered_lines(limits.RUBRIC_LINES))
    assertContains(client.post(URL, form), "at most 100 lines", status_code=422)


def test_a_script_of_the_repository_is_offered_until_the_rubric_has_it(client, harness):
    harness.repo.commit({"package.json": '{"scripts": {"lint": "eslint ."}}'})
    harness.refresh()
    assertContains(client.get("/projects/app/settings/"), "<code>npm run lint</code>")
    page = client.get(URL)
    assertContains(page, "Add <code>npm run lint</code>")

    page = client.post(URL, {**fields(page), "step": "add npm-lint"})
    assertNotContains(page, "proposed-lines")
    client.post(URL, fields(page))

    added = Line("npm-lint", "The linter finds nothing", Kind.COMMAND, command="npm run lint")
    assert harness.project.rubric.lines[-1] == added
    assertNotContains(client.get(URL), "proposed-lines")
    assertNotContains(client.get("/projects/app/settings/"), "npm run lint")
