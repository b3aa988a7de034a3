"""Running the evaluator for a stored evaluation, and keeping each result as it comes."""

import json
from dataclasses import asdict, dataclass
from functools import partial

from django.utils import timezone

from reviews import limits
from reviews.agents.session import Session
from reviews.evaluator.evaluator import Checked, Evaluator
from reviews.evaluator.report import Report
from reviews.git.clone import Clone
from reviews.models import Blob, Charge, Evaluation, LineFinding, LineResult, StoredRun
from reviews.models.store import thaw
from reviews.values import Finding, Result, storable
from reviews.workflow import repository
from reviews.workflow.lease import Lease
from reviews.workflow.recording import Ledger, Recorder
from reviews.workspace.run import Run


@dataclass(frozen=True)
class _Shelf:
    lease: Lease
    afresh: bool

    def get(self, key: str) -> Run | None:
        row = StoredRun.objects.filter(project=self.lease.job.project_id, inputs=key).first()
        return thaw(Run, json.loads(Blob.read(row.run_key))) if row and not self.afresh else None

    def put(self, key: str, run: Run) -> None:
        project_id = self.lease.job.project_id
        with self.lease.write():
            kept = {"run_key": Blob.put(project_id, json.dumps(asdict(run)).encode())}
            StoredRun.objects.update_or_create(kept, project_id=project_id, inputs=key)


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
    evaluator = Evaluator(
        case, site, session, partial(_recall, evaluation), _Shelf(lease, evaluation.afresh)
    )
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
    result, put = checked.result, partial(Blob.put, evaluation.project_id)
    with lease.write():
        if evaluation.results.filter(key=checked.line.key).exists():
            return
        row = evaluation.results.create(
            key=checked.line.key,
            status=result.status,
            reason=storable(result.reason),
            score=result.score,
            seconds=result.seconds,
            remarks=result.remarks,
            figures=result.figures,
            log_key=put(result.log.encode()) if result.log else "",
            tests_key=put(json.dumps(list(map(asdict, result.tests))).encode())
            if result.tests
            else "",
            inputs=checked.inputs,
        )
        LineFinding.objects.bulk_create(
            LineFinding(result=row, fingerprint=finding.fingerprint, **_storable(finding))
            for finding in result.findings
        )


def _storable(finding: Finding) -> dict[str, object]:
    return {k: storable(v) if isinstance(v, str) else v for k, v in asdict(finding).items()}
