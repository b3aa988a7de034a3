"""What the evaluator and the reviewers have to say to whoever builds the next round."""

from dataclasses import replace

from reviews.agents.task import Task
from reviews.models import Evaluation, Feature, Round
from reviews.workflow import flags


def added_to(task: Task, feature: Feature, round: Round | None) -> Task:
    task = replace(
        task,
        flags=flags.for_builders(feature, round),
        advice=[(note.about, note.text) for note in feature.advice.all()],
    )
    number = round.number if round else 0
    judged = Evaluation.objects.filter(round__feature=feature, round__number__lte=number)
    if (
        evaluation := judged.exclude(verdict="")
        .exclude(purpose=Evaluation.Purpose.HINDSIGHT)
        .order_by("round__number", "pk")
        .last()
    ):
        report = evaluation.report().for_builders().without(evaluation.case.waived)
        task = replace(task, fix_first=report.fix_first, results=report.results)
    return task


def to_paste(round: Round) -> str:
    feature = round.feature
    task = added_to(Task(feature.text, (), feature.project.recipe), feature, round)
    return task.as_feedback(round.branch or feature.ident)
