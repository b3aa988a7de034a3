"""What an operator meets: backups, logs, spans, doctor and the deployment check."""

import json
import os
import stat
import subprocess
import zipfile

import httpx2
import psycopg
import pytest
from django.db import OperationalError, connection
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from reviews.errors import Problem
from reviews.models import Approval
from reviews.sandbox.network_bridge import free_port
from reviews.workflow import decide
from reviews.workflow.admin import doctor, projects
from reviews.workflow.admin.backup import back_up, restore
from reviews.workspace.files import remove_tree
from tests.faults.model import keep_answering
from tests.faults.site import Site
from tests.support import sample
from tests.support.cli import COMMAND, Install
from tests.support.model import KEY
from tests.support.people import browser_of
from tests.support.servers import Postgres, Redis
from tests.support.waiting import eventually


def rows(backup):
    """Without those that say where the repository is, or that a look at it adds."""
    with zipfile.ZipFile(backup) as archive:
        names = (n for n in archive.namelist() if n.startswith("rows/") and "project" not in n)
        return {name: list(map(json.loads, archive.read(name).splitlines())) for name in names}


@pytest.mark.slow
def test_a_live_install_is_traced_backed_up_and_goes_on_elsewhere(
    install, repo, model, receiver, tmp_path
):
    keep_answering(model)
    repo.commit(sample.FILES)
    backup, again = tmp_path / "backup.zip", tmp_path / "again.zip"
    install.env |= {"OTEL_EXPORTER_OTLP_ENDPOINT": receiver.url, "HARNESSWEB_LOG_FORMAT": "json"}
    install.run("project", "add", "app", repo.path, "--test", sample.TEST, "--mode=simple")
    with install.serving() as server:
        install.run("run", "app", "--feature=greet")
        before = install.status("app")
        install.run("backup", backup)
        assert "called a tool and took its answer" in install.run("doctor").stdout
        health = httpx2.get(f"{server.url}/health/?workers", trust_env=False)
        assert health.json() == {"database": True, "workers": True}
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    assert_traced(receiver, install.home.with_suffix(".log").read_text())
    remove_tree(repo.path)

    with Postgres() as postgres, Redis() as redis:
        elsewhere = Install(tmp_path / "new", DATABASE_URL=postgres.url, REDIS_URL=redis.url)
        assert "is now at" in elsewhere.run("restore", backup).stdout
        elsewhere.run("backup", again)
        assert rows(again) == rows(backup)
        assert "in use" in elsewhere.run("restore", backup, expect=1).stderr
        with elsewhere.serving() as server:
            assert elsewhere.status("app") == before
            elsewhere.run("merge", "app", "greet")
    assert (tmp_path / "new/repositories/app/greet.py").read_text() == "name = 1\n"


def assert_traced(receiver, log):
    exports = (ExportTraceServiceRequest.FromString(body) for _, body in receiver.posts)
    spans = [s for e in exports for r in e.resource_spans for g in r.scope_spans for s in g.spans]
    (build,) = (span for span in spans if span.name == "job build")
    inside = [span for span in spans if span.parent_span_id == build.span_id]
    chat = "chat claude-sonnet-5-5"
    assert [span.name for span in inside] == [
        chat,
        "execute_tool shell",
        chat,
        "execute_tool finish",
    ]
    assert {a.key: a.value.int_value for a in inside[0].attributes}[
        "gen_ai.usage.output_tokens"
    ] == 50
    lines = [json.loads(line) for line in log.splitlines() if line.startswith("{")]
    (tool,) = (line for line in lines if line["message"] == "execute_tool shell")
    assert tool.items() >= {"level": "info", "harnessweb.project": "app"}.items()
    assert KEY not in log + str(spans)


def test_a_merge_that_was_under_way_waits_for_a_person_after_a_restore(harness, tmp_path):
    harness.submit(sample.GOOD)
    harness.approve()
    part = harness.submit({"part.py": ""}, "part", work=False)
    decide.merge_if_it_passes(part, 1, harness.user)
    back_up(tmp_path / "backup.zip")
    harness.work()
    tip = harness.repo.tip()
    projects.remove(harness.project)

    restore(tmp_path / "backup.zip")
    harness.work()

    assert harness.feature().reason.startswith("It was landing when the backup was made.")
    assert not Approval.objects.filter(round__feature__ident="part").exists()
    assert (harness.merge().state, harness.repo.tip()) == ("merged", tip)


def test_an_empty_install_does_not_take_a_good_backups_place(transactional_db, tmp_path):
    (file := tmp_path / "backup.zip").write_text("Good")

    with pytest.raises(Problem, match="has no project"):
        back_up(file)

    assert file.read_text() == "Good"


@pytest.mark.parametrize("content", [b"Not a zip", b"PK\x05\x06" + bytes(18)])
def test_a_file_that_is_no_backup_is_named(transactional_db, tmp_path, content):
    (file := tmp_path / "file").write_bytes(content)

    with pytest.raises(Problem, match="is damaged, or is no backup"):
        restore(file)


def test_the_deployment_check_is_clean_behind_https_alone(install, monkeypatch):
    monkeypatch.delenv("DJANGO_ALLOW_ASYNC_UNSAFE")
    assert "security.W008" in install.run("check", "--deploy").stderr

    install.env["HARNESSWEB_URL"] = "https://reviews.example.com"

    assert "no issues" in install.run("check", "--deploy", "--fail-level=WARNING").stdout


def test_another_programs_database_is_left_alone(install):
    install.env["DATABASE_URL"] = "mysql://localhost/shop"
    assert "not a postgres:// URL" in install.run("project", "list", expect=1).stderr

    with Postgres() as server, psycopg.connect(server.url, autocommit=True) as database:
        database.execute("CREATE TABLE shop_order (id int)")
        install.env["DATABASE_URL"] = server.url.replace("@", ":hunter2@")
        assert "another program's tables" in install.run("project", "list", expect=1).stderr

    said = install.run("project", "list", expect=1).stderr
    assert "cannot be reached" in said
    assert "hunter2" not in said


@pytest.mark.slow
def test_serve_outlasts_its_database_even_if_its_workers_start_anew_meanwhile(tmp_path):
    with Site(tmp_path, tmp_path / "homes", on_servers=True) as site:
        site.add_project(features=1)
        site.start()
        site.wait_until_up()
        serve, log = site.processes["serve"], site.enter_context((tmp_path / "log").open())
        site.postgres.kill()
        killed = {worker.pid for worker in site.signal_workers()}
        eventually(lambda: killed.isdisjoint(site.workers()))
        log.read()

        eventually(lambda: "will be tried again" in log.read() or serve.poll() is not None)
        site.postgres.start()

        assert serve.poll() is None
        site.wait_until_up()


def test_doctor_says_how_to_mend_what_is_wrong(harness, model, settings, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "a wrong key")
    settings.REDIS_URL = f"redis://127.0.0.1:{free_port()}"

    faults = {d.subject: f"{d.found} {d.fix}" for d in doctor.examine() if d.fix and d.is_needed}

    assert list(faults) == ["broker", "workers", "planner", "generator", "judge"]
    assert faults["broker"].endswith("Start Redis, or correct REDIS_URL.")
    assert "harnessweb serve" in faults["workers"]
    assert "refused the API key" in faults["judge"]


def test_workers_count_towards_health_only_for_those_who_ask(transactional_db, client):
    assert [client.get(url).status_code for url in ("/health/", "/health/?workers")] == [200, 503]


def test_a_page_says_so_when_the_database_is_away(harness):
    def away(*_):
        raise OperationalError("It has gone away")

    browser = browser_of(harness.user)
    browser.raise_request_exception = False
    with connection.execute_wrapper(away):
        response = browser.get("/")

    assert (response.status_code, "database cannot be reached" in response.text) == (503, True)


def test_a_command_whose_reader_has_left_ends_without_a_traceback(install, repo):
    repo.commit(sample.FILES)
    install.run("project", "add", "app", repo.path)
    reader, writer = os.pipe()
    os.close(reader)
    ended = subprocess.run(
        [*COMMAND, "status", "app"],
        env=os.environ | install.env,
        stdout=writer,
        stderr=subprocess.PIPE,
    )
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (141, b"")
