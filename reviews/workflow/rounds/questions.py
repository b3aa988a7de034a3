"""A reviewer asks the judge about some code, and it answers in the thread."""

from dataclasses import asdict

from django.contrib.auth.models import User
from django.db import transaction

from reviews import limits
from reviews.agents.session import Session
from reviews.errors import Problem
from reviews.git.change import Change
from reviews.models import Charge, Message, Round, Thread, Worker
from reviews.workflow.jobs import clones, queue
from reviews.workflow.jobs.arguments import AnswerQuestionJob
from reviews.workflow.jobs.lease import Lease
from reviews.workflow.jobs.transcript import Recorder
from reviews.workflow.people import history
from reviews.workflow.rounds import builder_threads, threads
from reviews.workflow.rounds.budget import DatabaseMeter
from reviews.workflow.rounds.thread_places import Follower, Selection


@transaction.atomic
def ask_in_new_thread(round: Round, by: User, text: str, selection: Selection) -> Thread:
    thread = threads.comment(round, by, text, selection)
    _request_answer(thread, round, by)
    return thread


@transaction.atomic
def ask(thread: Thread, by: User, text: str = "") -> None:
    """Ask in a thread, about the current round. With no text, the judge answers what is there."""
    if text.strip():
        threads.reply(thread, by, text)
    _request_answer(thread, thread.round.feature.current or thread.round, by)


def _request_answer(thread: Thread, round: Round, by: User) -> None:
    """Add the judge's message, which is empty until a job has filled it in."""
    feature, model = round.feature, round.feature.project.rubric.model
    if not Worker.can_ask(feature.project.rubric.model):
        raise Problem(f"No worker can call {model}, so the judge cannot be asked.")
    unanswered = thread.messages.filter(speaker=Message.Speaker.JUDGE, text="")
    if unanswered.filter(job__finished_at=None, job__isnull=False).exists():
        raise Problem("The judge is still answering in this thread. Wait for that first.")
    unanswered.delete()
    answer = thread.messages.create(speaker=Message.Speaker.JUDGE, round=round, model=model)
    answer.job = queue.enqueue(
        AnswerQuestionJob(answer.pk), feature.project, feature, round_number=round.number
    )
    answer.save(update_fields=["job"])
    history.record(feature, by, f"asked the judge in {thread}")


def answer(lease: Lease, arguments: AnswerQuestionJob) -> None:
    # Imported here, so that pydantic is loaded only when it is needed.
    from reviews.agents.judge import question

    message = Message.objects.get(pk=arguments.message_id)
    thread, round, project, recorder = (
        message.thread,
        message.round,
        lease.job.project,
        Recorder(lease),
    )
    assert round
    session = Session(
        message.model, DatabaseMeter(lease, Charge.Role.JUDGE, round.number),
        limits.QUESTION_TURNS, limits.QUESTION_SECONDS, recorder, recorder.checkpoint,
        context_tokens=project.context_tokens, reply=project.judge_reply,
    )  # fmt: skip
    with clones.open_clone(project) as clone:
        clones.restore(clone, round)
        place = Follower(clone).place_of(thread, round).place if thread.path else ""
        asked = question.Question(
            round.feature.text, place, builder_threads.subject_of(thread),
            builder_threads.said_in(thread),
        )  # fmt: skip
        try:
            text, citations = question.answer(session, Change(clone, round.base, round.head), asked)
        finally:
            recorder.flush()
    with lease.finish():
        message.text, message.frozen_citations = text, list(map(asdict, citations))
        message.save(update_fields=["text", "frozen_citations"])
        threads.announce_reply(message, "The judge, a model,")
