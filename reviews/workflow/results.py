"""Running the evaluator for a stored evaluation, and keeping each result as it comes."""

from dataclasses import asdict
from functools import partial

from django.utils import timezone

from reviews import limits
from reviews.agents.session import Session
from reviews.evaluator.evaluator import Checked, Evaluator
from reviews.evaluator.report import Report
from reviews.git.clone import Clone
from reviews.models import Blob, Charge, Evaluation, LineFinding, LineResult
from reviews.values import Result, storable
from reviews.workflow import repository
from reviews.workflow.lease import Lease
from reviews.workflow.recording import Ledger, Recorder


def check_lines(lease: Lease, clone: Clone, evaluation: Evaluation) -> Report:
    case, recorder = evaluation.case, Recorder(lease)
    session = Session(
        model=case.judge_model,
        meter=Ledger(
            lease, Charge.Role.JUDGE, evaluation.round.number if evaluation.round else None
        ),
        turns=limits.JUDGE_TURNS,
        seconds=limits.JUDGE_SECONDS,
        transcript=recorder,
        checkpoint=recorder.checkpoint,
    )
    site = repository.site(lease, clone, case.recipe)
    evaluator = Evaluator(case, site, session, recall=partial(_recall, evaluation))
    evaluation.line_keys = [line.key for line in evaluator.lines]
    evaluation.not_checked = evaluator.not_checked
    with lease.write():
        evaluation.save(update_fields=["line_keys", "not_checked"])
        # A second try keeps what the first one found out for good, and does the rest again.
        evaluation.results.filter(inputs="").delete()
    report = evaluator.report(partial(_keep, lease, evaluation))
    recorder.flush()
    return report


def conclude(evaluation: Evaluation, report: Report) -> None:
    evaluation.verdict, evaluation.score = report.verdict, report.score
    evaluation.fix_first, evaluation.finished_at = storable(report.fix_first), timezone.now()
    evaluation.save()


def _recall(evaluation: Evaluation, inputs: str) -> Result | None:
    same = LineResult.objects.filter(inputs=inputs, evaluation__project=evaluation.project_id)
    row = same.filter(evaluation=evaluation).first()
    if row is None and not evaluation.afresh:
        row = same.order_by("pk").last()
    return row.value() if row else None


def _keep(lease: Lease, evaluation: Evaluation, checked: Checked) -> None:
    result = checked.result
    with lease.write():
        if evaluation.results.filter(key=checked.line.key).exists():
            return
        row = evaluation.results.create(
            key=checked.line.key,
            status=result.status,
            reason=storable(result.reason),
            score=result.score,
            seconds=result.seconds,
            log_key=Blob.put(evaluation.project_id, result.log.encode()) if result.log else "",
            inputs=checked.inputs,
        )
        LineFinding.objects.bulk_create(
            LineFinding(result=row, fingerprint=finding.fingerprint, **asdict(finding))
            for finding in result.findings
        )
