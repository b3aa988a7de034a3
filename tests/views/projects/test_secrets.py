"""Keys and credentials reach no page, log, transcript or commit."""

import logging

import pytest
from django.apps import apps

from harnessweb import logs
from reviews.models import Project, tables
from reviews.sandbox.network_bridge import free_port
from reviews.workflow import runner
from reviews.workflow.features import sync
from tests.support.model import KEY, Reply, call, report
from tests.support.sample import GOOD

SECRET = "hunter2hunter2"


def stored():
    """All but the project's own row, which has to hold them."""
    kept = (model for model in tables.backed_up(apps) if model is not Project)
    return b"".join(line for model in kept for line in tables.dump(model)).decode()


@pytest.fixture
def url():
    """Nothing listens there."""
    return f"http://ada:{SECRET}@127.0.0.1:{free_port()}/ada/app.git"


def test_those_in_a_projects_settings(harness, client, url, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    feature = harness.submit(GOOD)
    harness.configure(repository=url, forge_token=SECRET, webhook_url=url, webhook_secret=SECRET)
    sync.refresh(harness.project)
    assert "Could not read the git repository" in harness.merge().reason

    pages = ["/", "/system/", feature.get_absolute_url()]
    pages += (f"/projects/app/{page}" for page in ("", "settings/", "history/"))
    shown = "".join(client.get(page).text for page in pages)

    assert "The webhook could not be reached" in shown
    assert SECRET not in shown + stored()


def test_a_form_keeps_them_and_never_sends_them_back(harness, client, url):
    harness.configure(repository=url, forge_token="old token", webhook_secret="old secret")
    form = client.get("/projects/app/settings/").context["form"]
    fields = {field.name: field.value() for field in form if field.value() not in (None, False)}
    typed = {"forge_token": SECRET, "repository": url.replace("app", "other")}

    refused = client.post("/projects/app/settings/", fields | typed | {"max_rounds": 0})
    client.post("/projects/app/settings/", fields | {"webhook_secret": ""})

    assert set(refused.context["form"].errors) == {"max_rounds", *typed}
    assert SECRET not in refused.text
    project = harness.project
    assert (project.repository, project.forge_token, project.webhook_secret) == (
        url,
        "old token",
        "",
    )


def test_a_password_that_would_pass_for_a_path_is_refused(client):
    typed = {"repository": f"https://ada:{SECRET}/x@git.invalid/app.git"}

    refused = client.post("/new-project/", typed)

    assert ("%2F" in refused.text, SECRET in refused.text) == (True, False)


def test_the_models_key(harness, model):
    model.generator.will(
        Reply(f"Overloaded for {KEY}", status=529),
        call("shell", command="env > greet.py; cat /proc/*/environ >> greet.py; cat greet.py"),
        call("finish", notes="Done"),
    )
    model.judge.will(report())

    harness.build()
    harness.merge(anyway="To see the commit")

    assert "Overloaded for [ANTHROPIC_API_KEY]" in stored()
    assert KEY not in stored() + harness.repo.git("log", "-p", "--text")


@pytest.mark.parametrize("formatter", [logs.Text, logs.Json])
def test_a_crash_that_quotes_them(harness, model, url, monkeypatch, caplog, formatter):
    def crash(*_, **__):
        raise ValueError(f"{url} {KEY}")

    monkeypatch.setitem(runner._HANDLERS, "evaluate", crash)
    caplog.handler.setFormatter(formatter())

    with caplog.at_level(logging.ERROR):
        reason = harness.submit(GOOD).reason

    for text in (reason, caplog.text):
        assert "/ada/app.git [ANTHROPIC_API_KEY]" in text
        assert SECRET not in text
