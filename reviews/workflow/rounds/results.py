"""Running the evaluator for a stored evaluation, and keeping each result as it comes."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from decimal import Decimal
from functools import partial

from django.utils import timezone

from reviews import limits
from reviews.agents.session import NoTranscript, Session
from reviews.evaluator.evaluator import Checked, Evaluator
from reviews.evaluator.report import Report
from reviews.git.clone import Clone
from reviews.models import Blob, Charge, Evaluation, LineFinding, LineResult, Round, StoredRun
from reviews.models.store import from_json
from reviews.values import Finding, Result, Status, Verdict, storable
from reviews.workflow.jobs import clones
from reviews.workflow.jobs.lease import Lease, require_room
from reviews.workflow.jobs.transcript import Recorder
from reviews.workflow.rounds.budget import DatabaseMeter
from reviews.workspace.command_result import CommandResult

_UNATTENDED = (Evaluation.Purpose.LOOP, Evaluation.Purpose.FINAL)


@dataclass(frozen=True)
class _StoredResults:
    lease: Lease
    rerun_all: bool

    def get(self, key: str) -> CommandResult | None:
        row = StoredRun.objects.filter(project=self.lease.job.project_id, inputs=key).first()
        return (
            from_json(CommandResult, json.loads(Blob.read(row.run_key)))
            if row and not self.rerun_all
            else None
        )

    def put(self, key: str, run: CommandResult) -> None:
        project_id = self.lease.job.project_id
        require_room()
        with self.lease.write():
            kept = {"run_key": Blob.put(project_id, json.dumps(asdict(run)).encode())}
            StoredRun.objects.update_or_create(kept, project_id=project_id, inputs=key)


def check_lines(lease: Lease, clone: Clone, evaluation: Evaluation) -> Report:
    """Each result is kept as it comes, so that the page fills in."""
    recorder, keeper = Recorder(lease), _Keeper(evaluation)
    number = evaluation.round.number if evaluation.round else None
    evaluator = _evaluator(
        lease, clone, keeper, DatabaseMeter(lease, Charge.Role.JUDGE, number), recorder
    )
    with lease.write():
        evaluation.save(update_fields=["line_keys", "not_checked"])
        # A second try keeps what the first one found out for good, and does the rest again.
        evaluation.results.filter(inputs="").delete()

    def keep(checked: Checked) -> None:
        require_room()
        with lease.write():
            if not evaluation.results.filter(key=checked.line.key).exists():
                keeper.keep([checked])

    report = evaluator.report(keep)
    recorder.flush()
    return report


def check_quietly(
    lease: Lease, clone: Clone, evaluation: Evaluation, budget: Decimal
) -> tuple[Report, Callable[[], None]]:
    """For an evaluation that nobody watches: the function given back saves it all at once."""
    keeper, found = _Keeper(evaluation), list[Checked]()
    meter = DatabaseMeter(lease, Charge.Role.JUDGE, None, budget)
    report = _evaluator(lease, clone, keeper, meter, None).report(found.append)
    require_room()

    def keep() -> None:
        conclude(evaluation, report)
        keeper.keep(found)

    return report, keep


def _evaluator(
    lease: Lease, clone: Clone, keeper: "_Keeper", meter: DatabaseMeter, recorder: Recorder | None
) -> Evaluator:
    evaluation = keeper.evaluation
    session = Session(
        model=evaluation.case.judge_model,
        meter=meter,
        turns=limits.JUDGE_TURNS,
        seconds=limits.JUDGE_SECONDS,
        transcript=recorder or NoTranscript(),
        checkpoint=(recorder or lease).checkpoint,
        outage_seconds=lease.outage_seconds if evaluation.purpose in _UNATTENDED else 0,
    )
    config = clones.workspace_config(lease, clone, evaluation.case.recipe)
    evaluator = Evaluator(
        evaluation.case, config, session, keeper.recall, _StoredResults(lease, evaluation.rerun_all)
    )
    evaluation.line_keys = [line.key for line in evaluator.lines]
    evaluation.not_checked = evaluator.not_checked
    return evaluator


def conclude(evaluation: Evaluation, report: Report) -> None:
    evaluation.verdict, evaluation.score = report.verdict, report.score
    evaluation.fix_first, evaluation.finished_at = storable(report.fix_first), timezone.now()
    is_a_person_s_turn = (
        report.verdict is not Verdict.FAIL or report.without(evaluation.case.waived).is_explained
    )
    evaluation.awaits_person_only = is_a_person_s_turn and not report.incomplete_reason
    evaluation.save()


def record_first_verdict(evaluation: Evaluation, report: Report) -> None:
    """Record on the round the evaluation that Insights counts for it, and its verdict.

    That is the first one to give a pass or a fail. An incomplete one stands in until then, with no
    verdict, so that the lines that it did check are counted.
    """
    if evaluation.round_id is None or evaluation.purpose == Evaluation.Purpose.HINDSIGHT:
        return
    undecided = Round.objects.filter(pk=evaluation.round_id, first_verdict="")
    verdict = _verdict_before_waivers(evaluation.round_id, report)
    undecided.update(first_evaluation=evaluation, first_verdict=verdict)


def _verdict_before_waivers(round_id: int, report: Report) -> str:
    """Return "pass" or "fail", or an empty string if the report is incomplete.

    A waived line counts as failed, unless it had only been waiting for a person.
    """
    if report.verdict is Verdict.INCOMPLETE:
        return ""
    waived = {line.key for line, result in report.results if result.status is Status.WAIVED}
    pending = LineResult.objects.filter(evaluation__round=round_id, status=Status.PENDING)
    if waived and waived - set(pending.values_list("key", flat=True)):
        return Verdict.FAIL
    return report.verdict


@dataclass
class _Keeper:
    evaluation: Evaluation
    # Where the bulky parts of each recalled result are, so that they need not be stored again.
    _recalled: dict[str, LineResult] = field(default_factory=dict)

    def recall(self, inputs: str) -> Result | None:
        evaluation = self.evaluation
        same = LineResult.objects.filter(inputs=inputs, evaluation__project=evaluation.project_id)
        row = (
            (same.filter(evaluation=evaluation) if evaluation.rerun_all else same)
            .order_by("pk")
            .last()
        )
        if row is None:
            return None
        self._recalled[inputs] = row
        return row.value()

    def keep(self, found: Sequence[Checked]) -> None:
        rows = LineResult.objects.bulk_create(map(self._row, found))
        LineFinding.objects.bulk_create(
            LineFinding(result=row, fingerprint=finding.fingerprint, **_storable(finding))
            for row, checked in zip(rows, found, strict=True)
            for finding in checked.result.findings
        )

    def _row(self, checked: Checked) -> LineResult:
        result, put = checked.result, partial(Blob.put, self.evaluation.project_id)
        if earlier := self._recalled.get(checked.inputs):
            log_key, tests_key, pictures = earlier.log_key, earlier.tests_key, earlier.pictures
        else:
            log_key = put(result.log.encode()) if result.log else ""
            tests = list(map(asdict, result.tests))
            tests_key = put(json.dumps(tests).encode()) if tests else ""
            pictures = [(storable(each.caption), put(each.png)) for each in result.pictures]
        return LineResult(
            evaluation=self.evaluation,
            key=checked.line.key,
            checker=checked.line.checker,
            status=result.status,
            reason=storable(result.reason),
            score=result.score,
            seconds=result.seconds,
            remarks=result.remarks,
            figures=result.figures,
            log_key=log_key,
            tests_key=tests_key,
            pictures=pictures,
            inputs=checked.inputs,
        )


def _storable(finding: Finding) -> dict[str, object]:
    return {k: storable(v) if isinstance(v, str) else v for k, v in asdict(finding).items()}
