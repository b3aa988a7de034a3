"""What the evaluator and the reviewers have to say to whoever builds the next round."""

from dataclasses import replace

from reviews.agents.task import Task
from reviews.models import Evaluation, Feature, Round
from reviews.workflow.rounds import flags


def added_to(task: Task, feature: Feature, round: Round | None) -> Task:
    """Return the task with the open flags, people's notes and the evaluator's findings in it."""
    drops = round.drops_among(feature.rounds.all()) if round else []
    advice = [(note.about, note.text) for note in feature.advice.all()]
    advice += [("", f"I {drop.maker_name}. Leave it out.") for drop in drops]
    reports = [
        evaluation.report().for_builders().without_waived(evaluation.case.waived)
        for evaluation in _evaluations(feature, round.number if round else 0)
    ]
    return replace(
        task,
        flags=flags.for_builders(feature, round),
        advice=advice,
        fix_first=next((report.fix_first for report in reports if report.fix_first), ""),
        results=[pair for report in reports for pair in report.results],
    )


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
    return task.as_feedback(round.branch or feature.ident)
