"""What the evaluator and the reviewers have to say to whoever builds the next round."""

from collections.abc import Iterator
from dataclasses import replace

from reviews.agents.task import Task
from reviews.evaluator.report import Report
from reviews.models import (
    Blob,
    Evaluation,
    Feature,
    LineFinding,
    LineResult,
    Message,
    Round,
    Thread,
)
from reviews.text import fenced, listed
from reviews.values import Finding, Kind, Level, Line, Picture, Result, Status
from reviews.workflow.rounds import builder_threads


def added_to(task: Task, feature: Feature, round: Round | None) -> Task:
    """Return the task with the open threads, people's notes and the evaluator's findings in it."""
    edits = round.edits_among(feature.rounds.all()) if round else []
    advice = [(note.about, note.text) for note in feature.advice.all()]
    advice += [("", _about_edit(edit)) for edit in edits]
    if round and round.is_submitted and round == feature.current and feature.known_conflicts:
        conflict = (
            f"It conflicts with {feature.project.branch} in {listed(feature.known_conflicts)}."
        )
        advice.append(("", f"{conflict} Bring the branch up to date."))
    evaluations = _evaluations(feature, round.number if round else 0)
    reports = [evaluation.report().for_builders() for evaluation in evaluations]
    return replace(
        task,
        flags=builder_threads.open_threads(feature, round, Thread.Kind.FLAG),
        comments=builder_threads.open_threads(feature, round, Thread.Kind.COMMENT),
        advice=advice,
        fix_first=next((report.fix_first for report in reports if report.fix_first), ""),
        results=[pair for report in reports for pair in _with_faults_only(report)],
        unexplained=[group.lead for report in reports for group in report.unexplained],
        untraced_steps=[s.step for r in reports for s in r.judge_review.steps if s.has_neither],
        notes_on_tests=_new_notes(evaluations[-1], reports[-1]) if evaluations else (),
    )


def _about_edit(edit: Round) -> str:
    """Return what a builder is told of a reviewer's own edit, which its branch may not have."""
    if edit.maker == Round.Maker.DROP:
        return f"I {edit.maker_name}. Leave it out."
    paragraphs = [f"I {edit.maker_name}. Make sure that your work has this too."]
    for message in Message.objects.filter(applied_in=edit).select_related("thread"):
        thread, lines = message.thread, "\n".join(message.suggestion or ())
        was = f", which was:\n{fenced(thread.quote)}\n" if thread.quote else " "
        paragraphs.append(f"{thread.place}{was}is now:\n{fenced(lines)}")
    return "\n\n".join(paragraphs)


def _with_faults_only(report: Report) -> Iterator[tuple[Line, Result]]:
    """Yield each line's result with only the findings of its groups that are open faults."""
    faults = [pair for g in report.groups if g.level is Level.FAULT for pair in g.members]
    for line, result in report.deciding:
        yield line, replace(result, findings=tuple(f for ln, f in faults if ln == line))


def _new_notes(evaluation: Evaluation, report: Report) -> list[Finding]:
    """Return the built-in checks' notes, except those that a builder has been told before."""
    assert evaluation.round
    # A builder was told the notes of each round that it went on from. An edit or a move was not.
    later = evaluation.round.feature.rounds.filter(number__lte=evaluation.round.number)
    built_on = later.exclude(maker__in=Round.NOT_BUILT).values("earlier")
    earlier = LineFinding.objects.filter(
        result__evaluation__round__feature=evaluation.round.feature_id,
        result__evaluation__round__number__in=built_on,
        level=Level.NOTE,
    )
    told = set(earlier.values_list("fingerprint", flat=True))
    notes = (pair for g in report.groups if g.level is Level.NOTE for pair in g.members)
    return [f for line, f in notes if line.kind is Kind.CHECK and f.fingerprint not in told]


def pictures_for(feature: Feature) -> list[Picture]:
    """Return the screenshots of the lines that the current round failed."""
    evaluations = _evaluations(feature, feature.current.number if feature.current else 0)
    failed = LineResult.objects.filter(evaluation__in=evaluations, status=Status.FAIL)
    captions = {
        key: caption for result in failed.order_by("pk") for caption, key in result.pictures
    }
    return [Picture(caption, Blob.read(key)) for key, caption in captions.items()]


def log_of(feature: Feature) -> str:
    """Return a line for each round so far. It gives the first verdict, so it never changes."""
    judged = feature.rounds.exclude(first_verdict="").select_related("first_evaluation")
    return "".join(
        f"- Round {round.number}: {first.verdict}. {' '.join(first.fix_first.split())}\n"
        for round in judged
        if (first := round.first_evaluation)
    )


def _evaluations(feature: Feature, number: int) -> list[Evaluation]:
    """Return the latest finished evaluation, preceded by any later re-test at merge time."""
    judged = feature.rounds.filter(number__lte=number, evaluation__verdict__gt="").last()
    if not (judged and judged.evaluation):
        return []
    merges = judged.evaluations.filter(
        purpose=Evaluation.Purpose.MERGE, pk__gt=judged.evaluation.pk
    )
    return [*merges.order_by("-pk")[:1], judged.evaluation]


def to_paste(round: Round) -> str:
    """Return the feedback on a round as text that a person can give to any agent."""
    feature = round.feature
    task = added_to(Task(feature.text, (), feature.project.recipe), feature, round)
    return task.as_feedback(None if round.is_uploaded else round.branch or feature.ident)
