import re

import pytest
from pytest_django.asserts import assertContains, assertNotContains

from reviews import limits
from reviews.diffs.files import key_of
from reviews.git import process
from reviews.models import Thread
from tests.support.harness import result
from tests.support.model import Reply, call, failure, report
from tests.support.offers import text_of
from tests.support.pages import poll_url
from tests.support.sample import BROKEN, GOOD, SKIPPING, plan_with

HTMX = {"HX-Request": "true"}
MARKUP = "<script>alert(1)</script>"


def act(client, feature, action, **data):
    return client.post(f"{feature.current.get_absolute_url()}{action}/", data, headers=HTMX)


def evidence(client, feature, key):
    row = feature.current.evaluation.results.get(key=key)
    return client.get(f"{feature.get_absolute_url()}results/{row.pk}/")


def test_the_page_shows_the_verdict_each_line_its_log_and_the_diff(client, harness, monkeypatch):
    feature = harness.submit(BROKEN)
    monkeypatch.setattr(process, "run", None)  # Pages never run git.
    page = client.get(feature.get_absolute_url())
    for text in ("Fix first:", "The unit tests pass", "Not checked:", '<span class="s">\'BROKEN'):
        assertContains(page, text)
    assertContains(page, "Merge anyway…")
    (log_url,) = re.findall(r'"([^"]*/logs/\d+/)"', evidence(client, feature, "unit-tests").text)
    assertContains(client.get(log_url), "greet.py:print('BROKEN')")
    assertContains(client.get("/"), "Greet the user")


def test_a_poll_gets_nothing_until_something_has_changed(client, harness):
    feature = harness.submit(GOOD)
    page = client.get(feature.get_absolute_url())
    poll = poll_url(page)
    assert client.get(poll, headers=HTMX).status_code == 204
    harness.submit({"more.py": ""})
    # The reader stays on the round that they were reading, and can no longer decide on it.
    update = client.get(poll, headers=HTMX)
    assertContains(update, "Round 2 is the current one")
    assertNotContains(update, "/merge/")


def test_flag_resolve_and_reopen(client, harness):
    feature = harness.submit(GOOD)
    act(client, feature, "threads", kind="flag", file=key_of("greet.py"), lines="1", text="Louder")
    flag = Thread.open_flags_on(feature).get()
    assert (flag.quote, flag.author) == ("print('hello')", harness.user)
    for action, still_open in (("resolve", 0), ("reopen", 1)):
        client.post(f"{feature.get_absolute_url()}threads/{flag.number}/{action}/")
        assert Thread.open_flags_on(feature).count() == still_open


@pytest.mark.parametrize(
    ("action", "data", "cause"),
    [
        ("threads", {"text": " "}, "needs a few words"),
        ("threads", {"text": "x", "file": key_of("app.py")}, "does not change that file"),
        ("threads", {"text": "x", "file": key_of("greet.py"), "lines": "9"}, "has no line 9"),
        ("threads", {"text": "x", "lines": "one"}, "Give a line"),
        ("threads", {"text": "```suggestion\nx\n```"}, "Select some of those first"),
        ("threads", {"text": "Why?", "kind": "question"}, "the judge cannot be asked"),
        ("threads", {"text": "x", "finding": "0"}, "no such finding"),
        ("apply", {"version": "1.0"}, "has no suggestion"),
        ("drop", {"file": key_of("greet.py")}, "would leave nothing"),
        ("revert", {"text": "x"}, "while greet is in review"),
        ("threads", {"text": "x" * (limits.TEXT_CHARS + 1)}, "at most 20000 characters"),
        ("request-changes", {}, "Say what should change"),
        ("waive", {"fingerprints": "0", "text": "x"}, "no such finding"),
        ("answer", {"key": "unit-tests", "holds": "true"}, "not one for a person"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(client, harness, action, data, cause):
    assertContains(act(client, harness.submit(GOOD), action, **data), cause, status_code=409)
    assert (harness.feature().state, Thread.objects.count()) == ("in_review", 0)


def test_waive_then_merge(client, harness):
    feature = harness.submit(SKIPPING)
    fingerprint = result(feature, "test-integrity").findings[0].fingerprint
    act(client, feature, "waive", fingerprints=fingerprint, text="Obsolete")
    harness.work()
    act(client, feature, "merge")
    harness.work()
    page = client.get(feature.get_absolute_url())
    assertContains(page, harness.repo.tip()[:10])
    assertContains(page, "Obsolete")


def test_text_from_repositories_models_and_people_stays_text(client, harness, model):
    harness.repo.commit(plan_with(0, description=MARKUP, steps=[MARKUP], owner=MARKUP))
    harness.configure(max_rounds=1)
    path = f"{MARKUP}.html"
    model.generator.will(
        Reply(MARKUP, [("write", {"path": path, "content": MARKUP})]),
        call("finish", notes=f"{MARKUP} [link](javascript:alert(1))"),
    )
    model.judge.will(report({"correct": [failure(path, MARKUP, MARKUP)]}))
    feature = harness.build()
    act(client, feature, "flag", file=key_of(path), lines="1", text=MARKUP)
    url, build = feature.get_absolute_url(), feature.jobs.first()
    for address in ("/", "/projects/app/", url, f"{url}activity/", f"{url}activity/{build.pk}/"):
        page = client.get(address)
        assertContains(page, "&lt;script&gt;")
        assertNotContains(page, "<script>")
        assertNotContains(page, 'href="javascript')
    assertContains(client.get(url), "Round 1 cost")


def test_the_page_says_what_a_merge_would_leave_out(client, harness):
    feature = harness.submit(plan_with(0, description="Wave"))
    assertNotContains(client.get(feature.get_absolute_url()), "newer commits")
    harness.repo.branch("greet", GOOD)
    harness.refresh()
    page = client.get(feature.get_absolute_url())
    assertContains(page, "edits to feature_list.json. To change the plan")
    assertContains(page, "Its newer commits are left out")


def test_a_verdict_under_an_older_rubric_says_so(client, harness):
    url = harness.submit(GOOD).get_absolute_url()
    assertNotContains(client.get(url), "The rubric has changed")
    harness.use_rubric(harness.project.rubric.lines[0])
    assertContains(client.get(url), "The rubric has changed")


def test_the_activity_page_stays_on_its_transcript_and_links_to_a_later_one(client, harness):
    feature = harness.build("touch greet.py")
    poll = poll_url(client.get(f"{feature.get_absolute_url()}activity/"))
    assert client.get(poll, headers=HTMX).status_code == 204
    act(client, feature, "request-changes", text="Again")
    update = client.get(poll, headers=HTMX)
    assertContains(update, "There is a later transcript, of round 2.")
    assert "HX-Redirect" not in update


def test_each_test_is_listed_with_failures_first(client, harness):
    cases = '<testcase name="fine"/><testcase name="a&lt;b"><failure message="Why"/></testcase>'
    harness.configure(test_command=f"echo '<testsuite>{cases}</testsuite>' > {{report}}; false")
    feature = harness.submit(GOOD)
    assertContains(client.get(feature.get_absolute_url()), "/known-failures/")
    listing = evidence(client, feature, "unit-tests").text.partition("Each test")[2]
    assert re.search(r"a&lt;b.*fails on the base too.*fine", listing, re.DOTALL)


def test_the_builders_reason_is_offered_for_the_waiver(client, harness):
    feature = harness.submit(SKIPPING, message="Skip test_name, because names are gone")
    page = client.get(feature.get_absolute_url())
    assertContains(page, 'data-set-text="Skip test_name, because names are gone"')


def test_a_first_fault_that_has_no_line_is_said_once(client, harness):
    feature = harness.submit(GOOD)
    evaluation = feature.current.evaluation
    result = evaluation.results.get(key="unit-tests")
    result.findings.create(fingerprint="a", message="The button leads nowhere.", side="new")
    evaluation.results.filter(pk=result.pk).update(status="fail")
    evaluation.verdict, evaluation.fix_first = "fail", "The button leads nowhere."
    evaluation.save()
    status = text_of(client.get(feature.get_absolute_url()), "#status")
    assert status.count("The button leads nowhere.") == status.count("Fix first:") == 1


def test_the_turn_says_when_nobody_may_approve(client, harness):
    harness.configure(self_approval=False)
    feature = harness.submit(GOOD)
    feature.current.contributors.add(harness.user)
    assert "Nobody is left" in text_of(client.get(feature.get_absolute_url()), "#reviewers")
