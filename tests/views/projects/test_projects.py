import pytest
from django.forms import model_to_dict
from pytest_django.asserts import assertContains, assertNotContains

from reviews.forms.projects import SettingsForm
from reviews.models import Project
from reviews.sandbox.bubblewrap import Bubblewrap
from tests.support.harness import verdicts
from tests.support.sample import GOOD


def follow_job(client, harness, response):
    harness.work()
    return client.get(response.url, follow=True)


def save_settings(client, harness, **changes):
    data = model_to_dict(harness.project, SettingsForm.Meta.fields) | changes
    filled = {name: value for name, value in data.items() if value is not None}
    return client.post("/projects/app/settings/", filled, follow=True)


def test_adding_a_project_leads_to_its_proposed_commands(client, harness):
    added = client.post("/new-project/", {"repository": f" {harness.repo.path}/ "})
    assertContains(follow_job(client, harness, added), ".venv/bin/python -m pytest")
    assert Project.objects.get(name="repo").features.count() == 2


def test_a_proposed_start_command_is_filled_in(client, harness):
    proposal = {"toolchain": "npm", "setup": "npm ci", "test": "", "start": "serve $PORT"}
    Project.objects.update(proposals=[proposal])

    assertContains(client.get("/projects/app/settings/?use=npm"), "serve $PORT")


def test_a_stored_proposal_without_a_start_command_keeps_the_saved_one(client, harness):
    proposal = {"toolchain": "npm", "setup": "npm ci", "test": "", "e2e": ""}
    Project.objects.update(proposals=[proposal], start_command="my-server")

    page = client.get("/projects/app/settings/?use=npm")

    assertContains(page, "npm ci")
    assert page.context["form"].initial["start_command"] == "my-server"


@pytest.mark.parametrize(
    ("folder", "branch", "cause"),
    [
        ("nowhere", "", "There is no folder"),
        (".", "", "is not a git repository"),
        ("repo", "trunk", "has no branch “trunk”. It has main."),
    ],
)
def test_a_failed_add_names_the_cause_and_leaves_the_name_free(
    client, harness, tmp_path, folder, branch, cause
):
    data = {"name": "new", "repository": tmp_path / folder, "branch": branch}
    assertContains(follow_job(client, harness, client.post("/new-project/", data)), cause)
    again = client.post("/new-project/", {"name": "new", "repository": harness.repo.path})
    assertContains(follow_job(client, harness, again), "Settings")


def test_every_setting_is_in_exactly_one_section(client):
    page = client.get("/projects/app/settings/")

    for field in page.context["form"]:
        assertContains(page, f' id="{field.auto_id}"', count=1)


def test_the_settings_name_the_target_s_code_owners_file(client, harness):
    assertContains(client.get("/projects/app/settings/"), "There is no CODEOWNERS file")
    harness.repo.commit({".github/CODEOWNERS": "* @ann\n"})
    harness.refresh()

    assertContains(client.get("/projects/app/settings/"), "<code>.github/CODEOWNERS</code>")


def test_settings_are_saved_and_tried(client, harness):
    save_settings(client, harness, test_command="echo one\r\necho two", **{"try": ""})
    harness.work()
    assert harness.project.test_command == "echo one\necho two"
    assertContains(client.get("/projects/app/settings/?tried"), "Every command works on main.")


@pytest.mark.parametrize(
    ("field", "typed", "cause"),
    [
        ("variables", "not a name", "is neither NAME nor NAME=value"),
        ("mounts", "data", "is not an absolute path"),
        ("copy_files", "../.env", "is not a path inside the repository"),
        ("domains", "https://example.com", "is not a domain"),
        ("max_rounds", "0", "greater than or equal to 1"),
    ],
)
def test_a_bad_setting_is_named_and_nothing_is_saved(client, harness, field, typed, cause):
    page = save_settings(client, harness, e2e_command="typed with care", **{field: typed})
    assertContains(page, cause, status_code=422)
    assertContains(page, "typed with care", status_code=422)
    assert harness.project.e2e_command == ""


def test_credentials_in_a_url_are_never_shown_and_survive_a_save(client, harness):
    url = "https://me:token-value@git.invalid/app.git"
    harness.configure(repository=url)
    assertNotContains(client.get("/projects/app/settings/"), "token-value")
    page = save_settings(client, harness, repository="https://git.invalid/app.git")
    assertNotContains(page, "token-value")
    assert harness.project.repository == url


def test_without_a_sandbox_nothing_runs_until_chosen_and_then_every_page_says_so(
    client, harness, monkeypatch
):
    monkeypatch.setattr(
        Bubblewrap, "unavailable_reason", lambda self: "bubblewrap is not installed"
    )
    assert "No sandbox works here" in harness.submit(GOOD).reason
    save_settings(client, harness, no_sandbox=True)
    feature = harness.submit({"more.py": ""})
    assert verdicts(feature) == ["incomplete", "pass"]
    for page in ("", "rubric/", "rubric/1/", "settings/", "submit/", "features/new/"):
        assertContains(client.get(f"/projects/app/{page}"), "<strong>No sandbox.</strong>")
    for page in ("", "edit/", "activity/", "rounds/1/"):
        assertContains(
            client.get(feature.get_absolute_url() + page), "<strong>No sandbox.</strong>"
        )


def test_a_feature_from_the_form_warns_of_uncommitted_edits_and_is_built(client, harness):
    harness.repo.write({"draft.py": ""})
    harness.refresh()
    harness.configure(generator_command="touch wave.py")
    data = {"description": "Wave back", "steps": "Wave\r\n\r\nSee it", "globs": "wave.py"}
    page = client.post("/projects/app/features/new/", data, follow=True)
    assertContains(page, "Uncommitted edits are not included: <strong>draft.py")
    client.post(f"{page.request['PATH_INFO']}build/")
    harness.work()
    feature = harness.feature("wave-back")
    assert (feature.steps, verdicts(feature)) == (["Wave", "See it"], ["pass"])


def test_submitting_a_branch_leads_to_its_review(client, harness):
    harness.repo.branch("work", GOOD)
    sent = client.post("/projects/app/submit/", {"branch": "work", "ident": "greet"})
    assertContains(follow_job(client, harness, sent), "Request changes")


def test_removing_a_project_needs_its_name(client, harness):
    harness.submit(GOOD)
    harness.merge()
    assert client.post("/projects/app/remove/", {"name": "ap"}).status_code == 409
    client.post("/projects/app/remove/", {"name": "app"})
    assertContains(client.get("/"), "No projects yet")


def test_long_lists_come_a_page_at_a_time_and_polls_stay_on_it(harness, client):
    harness.plan(**{f"f{number}": "" for number in range(60)})

    last = client.get("/projects/app/?planned=3")

    assert ("51 to 60" in last.text, "Build f49" in last.text) == (True, False)
    assert last.context["listing"].url == "/projects/app/?planned=3"
