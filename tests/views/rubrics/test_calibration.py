from dataclasses import replace

import pytest
from pytest_django.asserts import assertContains, assertNotContains

from reviews.evaluator.presets import READY_MADE
from reviews.values import Kind, Line
from reviews.workflow import decide
from tests.support.model import failure, report
from tests.support.pages import rubric_fields
from tests.support.sample import BROKEN, GOOD, SKIPPING

RUBRIC = "/projects/app/rubric/"
TESTS, INTACT = READY_MADE["unit-tests"], READY_MADE["test-integrity"]
POLITE = Line("polite", "It greets politely", Kind.JUDGE)


@pytest.fixture(autouse=True)
def few_lines(harness):
    harness.use_rubric(TESTS, INTACT)


def save(client, harness, **typed):
    url = client.post(RUBRIC, {**rubric_fields(client.get(RUBRIC)), **typed}).url
    harness.work()
    return url


def test_a_version_goes_live_by_itself_only_if_it_does_no_worse(client, harness):
    harness.sample(SKIPPING, "fail")
    assertContains(client.get(save(client, harness, **{"form-0-text": "Green"})), "no good sample")
    harness.sample(GOOD, "pass")
    assertContains(client.get(save(client, harness, **{"form-0-text": "Green"})), "no worse")
    assert harness.project.rubric.version == 3
    url = save(client, harness, **{"form-1-enabled": ""})
    assertContains(client.get(url), "It does worse than version 3")
    assert harness.project.rubric.version == 3
    client.post(f"{url}publish/")
    assert not harness.project.rubric.lines[1].enabled
    assertNotContains(client.get(url), "no worse")


def test_nothing_is_spent_before_the_estimate_is_seen(client, harness, model):
    harness.sample(GOOD, "pass")
    url = save(client, harness, **{"form-1-checker": "judge"})
    assertContains(client.get(url), "Estimated cost: $")
    assert not harness.project.calibrations.exists()


def test_held_out_samples_and_the_builder_s_claim_are_reported_apart(client, harness):
    harness.sample(BROKEN, "fail")
    apart = harness.sample(GOOD, "pass")
    client.post(apart.get_absolute_url(), {"name": "<b>", "expect": "fail", "held_out": "on"})
    page = client.get(harness.calibrate().get_absolute_url(), {"against": "claim"})
    grid = page.context["grid"]
    shares = (
        grid.tuned.agreement.agreed,
        grid.tuned.rival.agreed,
        grid.held_out.agreement.missed_bad,
    )
    assert list(map(str, shares)) == ["1 of 1", "0 of 1", "1 of 1"]
    assert grid.tuned.catching_nothing == [INTACT]
    assertNotContains(page, "<b>")


def test_a_disagreement_shows_the_judge_s_reasons_and_whether_it_is_stable(client, harness, model):
    sample = harness.sample(GOOD, "pass")
    model.judge.will(report({"polite": [failure("greet.py", "hello", "Too curt.")]}), report())
    url = harness.calibrate(POLITE, draws=2).get_absolute_url()
    for words in (
        "Too curt.",
        "Stable on 0 of 1",
        "unstable: fail, pass",
        "When asked again: polite (pass)",
    ):
        assertContains(client.get(url), words)
    assertContains(client.get(f"{url}samples/{sample.pk}/"), "Too curt.")


def test_a_verdict_says_so_until_its_judge_is_calibrated(client, harness, model):
    harness.use_rubric(POLITE)
    model.judge.will(report(), report())
    url = harness.sample(GOOD, "pass").round.get_absolute_url()
    assertContains(client.get(url), "never been calibrated")
    harness.calibrate()
    assertNotContains(client.get(url), "never been calibrated")


def test_a_waiver_offers_a_good_sample(client, harness):
    feature = harness.submit(SKIPPING)
    url, result = (
        feature.current.get_absolute_url(),
        feature.current.evaluation.results.get(key=INTACT.key),
    )
    decide.waive(feature, 1, harness.user, [result.findings.get().fingerprint], "Intended.")
    harness.work()
    assertContains(client.get(url), "Keep it as a good sample")
    client.post(f"{url}keep/", {"expect": "pass"})
    assertNotContains(client.get(url), "Keep it as a good sample")


def test_sending_back_a_good_sample_offers_to_make_it_a_bad_one(client, harness):
    round = harness.sample(GOOD, "pass").round
    decide.request_changes(round.feature, 1, harness.user, "Too curt.")
    assertContains(client.get(round.get_absolute_url()), "and add a line")
    assertContains(client.post(f"{round.get_absolute_url()}learn/", follow=True), "Too curt.</p>")
    assert harness.project.samples.get().expect == "fail"


def test_an_old_round_is_evaluated_again_and_keeps_its_verdict(client, harness):
    url = harness.submit(GOOD).current.get_absolute_url()
    harness.merge()
    harness.use_rubric(Line("never", "Never holds", Kind.COMMAND, command="false"))
    client.post(f"{url}hindsight/")
    harness.work()
    assert client.get(url).context["offers"].hindsight.verdict == "fail"
    assert (harness.feature().state, harness.feature().current.verdict) == ("merged", "pass")


def test_two_saves_that_are_each_harmless_do_not_go_live_together_untested(client, harness):
    harness.use_rubric(INTACT, replace(INTACT, key="twin"), TESTS)
    harness.sample(SKIPPING, "fail")
    harness.sample(GOOD, "pass")
    form = rubric_fields(client.get(RUBRIC))
    _, url = (client.post(RUBRIC, {**form, f"form-{at}-enabled": ""}).url for at in (0, 1))
    harness.work()
    assert harness.project.rubric.lines[1].enabled
    assertContains(client.get(url), "has not been compared with version 4")


def test_a_rubric_that_could_not_be_evaluated_does_not_go_live(client, harness):
    harness.use_rubric(POLITE)
    harness.sample(GOOD, "pass")
    assertContains(client.get(save(client, harness, **{"form-0-text": "Fine"})), "may do worse")
    assert harness.project.rubric.lines == (POLITE,)


def test_the_pages_link_to_each_sample_and_its_results(client, harness):
    missed = harness.sample(GOOD, "fail")
    calibration = harness.calibrate()
    url, sample_url = calibration.get_absolute_url(), missed.get_absolute_url()
    page = client.get(url)
    assertContains(page, f'href="{url}samples/{missed.pk}/"')
    assertContains(page, f'/rubric/?draft={calibration.rubric_id}&amp;for={missed.pk}"')
    overview = client.get("/projects/app/calibration/")
    assertContains(overview, f'href="{url}"')
    assertContains(overview, f'href="{sample_url}"')
    assertContains(client.get(sample_url), f'action="{sample_url}remove/"')
