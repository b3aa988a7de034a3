from base64 import b64decode
from io import BytesIO
from threading import Thread

import pytest
from bs4 import BeautifulSoup
from django.db import connection
from django.test import Client
from PIL import Image

from reviews import limits
from reviews.errors import Problem
from reviews.evaluator.presets import READY_MADE
from reviews.models import Blob, Job, PageComparison, Step
from reviews.values import Kind, Line
from reviews.workflow import decide, runner
from reviews.workflow.admin import projects
from reviews.workflow.people import accounts
from reviews.workflow.rounds import screens
from reviews.workspace import browser, command_runner
from tests.support.app import START, page
from tests.support.people import browser_of
from tests.support.waiting import eventually


@pytest.fixture(autouse=True)
def app(harness):
    def work_but_leave_comparisons_queued():
        while job := Job.objects.filter(status="queued").exclude(step=Step.COMPARE_PAGES).first():
            runner.run(job.pk)

    harness.work = work_but_leave_comparisons_queued
    harness.configure(start_command=START)
    harness.use_rubric(READY_MADE["secrets"])


@pytest.fixture
def started(monkeypatch):
    """The commits whose apps have been started, in order."""
    commits, start = [], command_runner.running_in

    def start_and_note(workspace):
        commits.append(workspace.checkout.commit)
        return start(workspace)

    monkeypatch.setattr(command_runner, "running_in", start_and_note)
    return commits


def compared(round):
    """Run the round's queued comparison, and return it."""
    runner.run(PageComparison.objects.get(round=round).job_id)
    return PageComparison.objects.filter(round=round).first()


def panel(harness, round):
    html = browser_of(harness.user).get(round.get_absolute_url()).text
    return BeautifulSoup(html, "html.parser").select_one("#screens")


def summary(panel):
    return " ".join(panel.summary.text.split())


def linking_to(*addresses):
    return page("".join(f'<a href="{address}">More</a>' for address in addresses))


@pytest.mark.needs("chromium")
def test_both_sides_open_the_same_pages_and_a_base_is_reused(harness, started):
    tall = page('<div style="height: 9000px"></div>')
    harness.repo.commit({"index.html": linking_to("same.html#top"), "same.html": tall})
    harness.refresh()
    links = linking_to("same.html", "new.html", "all.zip", "mailto:a@example.com")
    round = harness.submit({"index.html": links, "new.html": page(""), "all.zip": "PK"}).current
    assert panel(harness, round).parent["class"] == ["live"]

    comparison = compared(round)
    assert [(each.path, each.change) for each in comparison.pages] == [
        ("/", "different"),
        ("/new.html", "added"),
        ("/all.zip", "not_compared"),
        ("/same.html", "same"),
    ]
    sizes = [(shot.width, shot.height) for shot in comparison.pages[-1].after.screenshots]
    assert sizes == [(1280, 4000), (375, 4000)]

    shown = panel(harness, round)
    assert summary(shown) == "Pages: 2 of 3 look different"
    assert not shown.has_attr("open")
    assert shown.parent["class"] != ["live"]
    assert "/all.zip is a file to download." in shown.text
    assert [image["loading"] for image in shown.select("img")] == ["lazy"] * 6
    client, address = browser_of(harness.user), shown.img["src"]
    assert Image.open(BytesIO(client.get(address).content)).size == (1280, 800)
    assert client.get(f"{address.rpartition('/')[0]}/{round.bundle_key}.png").status_code == 404

    api = Client(
        headers={"Authorization": f"Bearer {accounts.make_token(harness.user, 'T', 'read')}"}
    )
    url = f"/api/v1/projects/app/features/{round.feature_id}/rounds/1"
    _, on_phone = api.get(f"{url}/pages").json()["pages"][0]["screenshots"]
    png = api.get(f"{url}/screenshot", {"id": on_phone["after"]}).json()["base64"]
    assert Image.open(BytesIO(b64decode(png))).size == (375, 800)
    assert api.get(f"{url}/screenshot", {"id": round.bundle_key}).status_code == 404

    started.clear()
    other = harness.submit({"notes.txt": ""}, "part").current
    assert compared(other).summary == "no visible change on 2 pages"
    assert started == [other.head]

    projects.remove(harness.project)
    assert not Blob.objects.exists()


@pytest.mark.needs("chromium")
def test_it_says_which_app_does_not_start(harness, monkeypatch):
    monkeypatch.setattr(limits, "COMPARED_PAGES", 1)
    harness.configure(start_command=f"cat index.html && {START}")
    first = harness.submit({"index.html": linking_to("/more")}).current
    comparison = compared(first)
    assert comparison.problem == "The base's app does not start. The start command exited with 1."
    assert comparison.left_out == 1
    assert [image["alt"] for image in panel(harness, first).select("img")] == [
        "After: / at 1280 px",
        "After: / at 375 px",
    ]

    harness.configure(start_command="echo '<b>No such module'; exit 3")
    screens.request(harness.feature().current)
    assert "This round's app does not start. The start command exited" in compared(first).problem
    assert panel(harness, first).pre.text == "<b>No such module\n"
    assert harness.feature().current.verdict == "pass"


def test_without_a_browser_it_says_so_and_can_be_asked_again(harness, monkeypatch):
    monkeypatch.setattr(browser, "has_libraries", lambda: False)
    round = harness.submit({"index.html": ""}).current
    compared(round)
    shown = panel(harness, round)
    assert summary(shown) == "Pages: could not be compared"
    assert "harnessweb[browser] is not installed" in shown.text
    assert harness.feature().state == "in_review"

    for _ in range(2):
        answer = browser_of(harness.user).post(shown.form["action"], headers={"HX-Request": "true"})
        assert "taking screenshots" in answer.text
    assert Job.objects.active().filter(step=Step.COMPARE_PAGES).count() == 1


def test_another_verdict_asks_again_only_if_the_commands_have_changed(harness):
    harness.use_rubric(READY_MADE["secrets"], Line("looked", "It looks good", Kind.PERSON))
    round = harness.submit({"index.html": ""}).current
    first_job = PageComparison.objects.get().job
    decide.answer(harness.feature(), round.number, harness.user, "looked", True)
    harness.work()
    assert PageComparison.objects.get().job == first_job

    harness.configure(start_command="another")
    screens.request_after_verdict(harness.feature(), round.evaluation)
    first_job.refresh_from_db()
    assert PageComparison.objects.get().job != first_job
    assert not first_job.is_under_way


def test_a_round_that_has_been_replaced_is_left_until_someone_asks(harness, started):
    first = harness.submit({"index.html": ""}).current
    harness.submit({"index.html": "More"})
    assert compared(first) is None
    assert started == []
    assert summary(panel(harness, first)) == "Pages: not compared"


@pytest.mark.parametrize("shares_ports", [False, True])
def test_evaluations_go_first(harness, monkeypatch, shares_ports):
    monkeypatch.setattr(browser, "has_libraries", lambda: False)
    harness.configure(network=shares_ports)
    round = harness.submit({"index.html": ""}).current
    harness.submit({"other.html": ""}, "part", work=False)
    assert compared(round).summary == "waiting for other work to end"

    monkeypatch.setattr(limits, "SCREENSHOT_PATIENCE_SECONDS", 0)
    harness.let_time_pass()
    assert compared(round).is_under_way == shares_ports


def test_an_app_on_a_shared_port_is_stopped_for_an_evaluation(harness, monkeypatch, started):
    monkeypatch.setattr(browser, "unavailable_reason", lambda recipe: "")
    harness.configure(network=True, start_command="sleep 60")
    round = harness.submit({"index.html": ""}).current
    comparison = Thread(target=lambda: (compared(round), connection.close()))
    comparison.start()
    eventually(lambda: started)
    harness.submit({"other.html": ""}, "part", work=False)
    comparison.join()
    assert PageComparison.objects.get().job.status == "waiting"


def test_screenshots_that_are_still_to_come_do_not_keep_a_project(harness):
    harness.submit({"index.html": ""})
    projects.remove(harness.project)
    assert not PageComparison.objects.exists()


def test_a_project_without_a_start_command_has_no_panel(harness):
    harness.configure(start_command="")
    round = harness.submit({"index.html": ""}).current
    assert panel(harness, round) is None
    with pytest.raises(Problem, match="no start command"):
        screens.request(round)
