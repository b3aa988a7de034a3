import hashlib
import hmac
import json
from datetime import timedelta
from decimal import Decimal

import pytest
from django.db.models import F

from reviews.models import Job, Step, WebhookEvent
from reviews.workflow import decide, planning
from reviews.workflow.features import runs
from reviews.workflow.people import history
from reviews.workflow.rounds import threads
from tests.support.model import Reply, plan
from tests.support.sample import GOOD, plan_with


@pytest.fixture
def told(harness, receiver):
    harness.configure(webhook_url=f"{receiver.url}/T0/hidden", webhook_secret="between us")
    return lambda: [json.loads(body) for _, body in receiver.posts]


def test_a_round_for_review_is_announced_once_signed_and_fit_for_slack(harness, receiver, told):
    harness.repo.commit(plan_with(0, description="Tell <!channel> & all"))

    feature = harness.submit(GOOD)
    harness.merge()

    ((headers, body),) = receiver.posts
    signature = hmac.new(b"between us", body, hashlib.sha256).hexdigest()
    link = f"http://127.0.0.1:8000{feature.get_absolute_url()}|Tell &lt;!channel&gt; &amp; all"
    assert headers["X-Harnessweb-Signature"] == f"sha256={signature}"
    assert told()[0]["text"] == f"app: <{link}> is ready for review: pass."
    about = {"key": feature.pk, "id": "greet", "state": "in_review", "round": 1, "verdict": "pass"}
    assert told()[0]["feature"] == {**about, "to_confirm": 0}


def test_a_setback_is_announced_but_not_a_persons_own_stop(harness, told):
    runs.stop_feature(runs.build(harness.feature(), harness.user), harness.user)
    harness.configure(setup_command="echo hunter2; exit 1")
    harness.build("true")

    assert [(each["event"], each["reason"]) for each in told()] == [
        ("needs_attention", "The project's set-up command exited with 1.")
    ]


def test_so_are_a_plan_and_a_run_without_money(harness, model, told):
    model.planner.will(plan("a"), Reply(status=404))
    for goal in ("A goal", "Another"):
        planning.request(harness.project, harness.user, goal)
    harness.run(budget=Decimal("0.0001"))

    assert [each["event"] for each in told()] == ["plan_ready", "plan_failed", "run_paused"]


def test_a_delivery_is_tried_again_under_the_same_number(harness, receiver, told):
    receiver.status = 503
    harness.submit(GOOD)
    receiver.status = 200
    harness.let_time_pass()
    harness.work()

    job = Job.objects.get(step=Step.NOTIFY)
    assert ([each["delivery"] for each in told()], job.status) == ([job.pk] * 2, "done")


@pytest.mark.parametrize(("status", "tries"), [(404, 1), (302, 1), (500, 2)])
def test_a_refusal_or_a_long_outage_ends_the_tries(harness, receiver, told, status, tries):
    receiver.status = status
    harness.submit(GOOD)
    Job.objects.update(created_at=F("created_at") - timedelta(hours=7))
    harness.let_time_pass()
    harness.work()

    job = Job.objects.get(step=Step.NOTIFY)
    assert (job.status, job.message) == ("failed", f"The webhook answered {status}.")
    assert (len(told()), harness.feature().state) == (tries, "in_review")


def review(harness, submit):
    """Do one of each thing that a webhook can choose to hear of."""
    user = harness.user
    comment = threads.comment(submit(), user, "Why, <!channel>?")
    threads.reply(comment, user, "Well?")
    decide.request_changes(harness.feature(), 1, user, "Louder")
    submit({"a.txt": ""}, message="Rework\n\nComment 1 resolved: It printed hunter2.")
    threads.reopen(comment, user)
    harness.resolve_flags()
    harness.merge()


def test_a_project_that_chose_no_events_gets_no_new_ones(harness, told, submit):
    review(harness, submit)
    assert [each["event"] for each in told()] == ["in_review", "in_review"]


def test_chosen_events_tell_of_threads_requests_and_merges(harness, told, submit):
    harness.repo.commit(plan_with(0, description="Tell @all"))
    harness.configure(webhook_events=WebhookEvent.values)
    review(harness, submit)

    news = [each for each in told() if each["event"] != "in_review"]
    assert [(each["event"], each["by"]) for each in news] == [
        ("thread_started", "owner"),
        ("thread_replied", "owner"),
        ("thread_started", "owner"),
        ("changes_requested", "owner"),
        ("thread_replied", None),
        ("thread_resolved", None),
        ("thread_reopened", "owner"),
        ("thread_resolved", "owner"),
        ("merged", "owner"),
    ]
    started, merged = news[0], news[-1]
    news_of = f"has news: {history.name_of(harness.user)} started comment 1."
    assert started["text"].endswith(f"#thread-1|Tell @\u200ball> {news_of}")
    assert started["message"] == {"speaker": "person", "text": "Why, <!channel>?"}
    assert news[3]["feature"]["state"] == "changes_requested"
    assert "hunter2" not in str(told())
    assert merged["merge"] == {"branch": "main", "commit": harness.repo.git("rev-parse", "main")}
    assert merged["feature"]["state"] == "merged"


def test_a_merge_by_hand_is_announced_too(harness, told, submit):
    harness.configure(webhook_events=["merged"])
    submit()
    harness.repo.git("merge", "greet")
    harness.refresh()
    harness.work()

    assert [each["event"] for each in told()] == ["in_review", "merged"]
    assert told()[-1]["merge"] == {"branch": "main", "commit": None}
