import socket
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from reviews import limits
from reviews.evaluator.presets import READY_MADE
from reviews.models import Blob
from reviews.workflow.building import preview
from tests.support.app import START, page
from tests.support.harness import result, statuses
from tests.support.model import call, report
from tests.support.waiting import eventually

pytestmark = pytest.mark.needs("chromium")

LINES = [READY_MADE[key] for key in ("page-loads", "accessible", "fits-phone")]


@pytest.fixture(autouse=True)
def app(harness):
    harness.configure(start_command=START)
    harness.use_rubric(*LINES)


def test_each_line_finds_its_own_fault_and_shows_the_page(harness):
    faults = '<script>missing()</script><img src="data:,"><div style="width: 900px">Wide</div>'
    feature = harness.submit({"index.html": page(faults)})
    loads, accessible, fits = (result(feature, line.key).findings for line in LINES)
    assert [finding.quote for finding in loads] == ["Uncaught: missing is not defined"]
    assert "image-alt" in accessible[0].message
    assert "375 px" in fits[0].message
    assert result(feature, "fits-phone").reason == "Opened / at 375 px, and found 1 overflow"
    [(caption, key)] = feature.current.evaluation.results.get(key="fits-phone").pictures
    assert caption == "/ at 375 px"
    assert Blob.read(key)[1:4] == b"PNG"


@pytest.mark.parametrize(
    "choice",
    [{}, pytest.param({"sandbox": "srt"}, marks=pytest.mark.needs("srt")), {"no_sandbox": True}],
    ids=str,
)
def test_the_browser_reaches_the_app_and_nothing_else(harness, choice):
    harness.configure(network=True, **choice)
    harness.use_rubric(LINES[0])
    with socket.create_server(("127.0.0.1", 0)) as ours:
        ours.setblocking(False)
        address = f"127.0.0.1:{ours.getsockname()[1]}"
        feature = harness.submit({"index.html": page(f'<img src="http://{address}/a.png">')})
        with pytest.raises(BlockingIOError):
            ours.accept()
    assert statuses(feature) == {"page-loads": "pass"}
    assert result(feature, "page-loads").reason == "Opened / at 1280 px, and found no error"
    assert address in result(feature, "page-loads").remarks[0]


@pytest.mark.slow
def test_an_app_that_does_not_start_fails_only_if_the_change_is_to_blame(harness):
    harness.use_rubric(LINES[0])
    harness.configure(start_command=f"test ! -e broken && {START}")
    assert statuses(harness.submit({"broken": ""})) == {"page-loads": "fail"}
    harness.configure(start_command="false")
    assert statuses(harness.submit({"other": ""}, "part")) == {"page-loads": "error"}


def test_the_judge_types_chooses_and_sends_requests(harness, model):
    harness.use_rubric(READY_MADE["goal-met"])
    form = '<form><input name="q" aria-label="Name"><select name="s"><option>A<option>B</select>'
    model.judge.will(
        call("open", path="//elsewhere/"),
        call("open", path="/"),
        call("type", role="combobox", text="B"),
        call("type", role="textbox", label="Name", text="Ada", key="Enter"),
        call("click", role="button", label="Save"),
        call("http", path="/app.py"),
        report(),
    )
    assert harness.submit({"index.html": page(f"{form}</form>")}).current.verdict == "pass"
    outside, _, _, sent, missing, fetched = (each["content"] for each in model.judge.results)
    assert outside.startswith("HTTP 404")
    assert sent.startswith("At /?q=Ada&s=B")
    assert missing == "The page has 0 of button Save."
    assert fetched.endswith("NAME = 'app'\n")


def test_a_preview_answers_only_to_its_own_host_name_and_stops_by_itself(harness, monkeypatch):
    harness.use_rubric(READY_MADE["unit-tests"])
    job = preview.request(harness.project, harness.submit({"index.html": "Hi"}).current)

    def get(host):
        with closing(HTTPConnection("127.0.0.1", url.port)) as connection:
            connection.request("GET", "/", headers={"Host": host})
            with connection.getresponse() as reply:
                return reply.status, reply.read()

    with harness.working():
        url = urlsplit(eventually(lambda: job.refresh_from_db() or job.message))
        by_host_name = get(url.netloc)
        by_address = get(f"127.0.0.1:{url.port}")
        monkeypatch.setattr(limits, "PREVIEW_IDLE_SECONDS", 0)
    job.refresh_from_db()
    assert by_host_name == (200, b"Hi")
    assert by_address == (421, b"")
    assert url.hostname.endswith(".localhost")
    assert job.message.startswith("The preview stopped")


def test_a_page_that_hangs_fails(harness, monkeypatch):
    monkeypatch.setattr(limits, "BROWSER_SECONDS", 3)
    harness.use_rubric(LINES[0])
    assert harness.submit({"index.html": "<script>while (1);</script>"}).current.verdict == "fail"
