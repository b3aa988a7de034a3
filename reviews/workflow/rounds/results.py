"""Runs the evaluator for a stored evaluation, and saves its results."""

import json
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from decimal import Decimal
from functools import partial

from django.utils import timezone

from reviews import limits
from reviews.agents.session import Effort, NoTranscript, Session
from reviews.evaluator.checkers import only_notes
from reviews.evaluator.evaluator import Checked, Evaluator
from reviews.evaluator.report import Report
from reviews.evaluator.wording import one_line
from reviews.git.clone import Clone
from reviews.models import (
    Blob,
    Charge,
    Evaluation,
    LineFinding,
    LineResult,
    ResultSummary,
    Round,
    StoredRun,
)
from reviews.models.store import from_json
from reviews.text import storable
from reviews.values import Finding, Line, Result, Status, Verdict
from reviews.workflow.jobs import clones
from reviews.workflow.jobs.lease import Lease, require_room
from reviews.workflow.jobs.transcript import Recorder
from reviews.workflow.rounds.budget import DatabaseMeter
from reviews.workspace.command_result import CommandResult

_UNATTENDED_PURPOSES = (Evaluation.Purpose.LOOP, Evaluation.Purpose.FINAL)
_PURPOSES_WITH_NOTES = (Evaluation.Purpose.LOOP, Evaluation.Purpose.REVIEW)


@dataclass(frozen=True)
class _CommandCache:
    """Stores the results of commands, so that one is not run twice on the same inputs."""

    lease: Lease
    rerun_all: bool

    def get(self, key: str) -> CommandResult | None:
        row = StoredRun.objects.filter(project=self.lease.job.project_id, inputs=key).first()
        if row is None or self.rerun_all:
            return None
        return from_json(CommandResult, json.loads(Blob.read(row.run_key)))

    def put(self, key: str, run: CommandResult) -> None:
        project_id = self.lease.job.project_id
        require_room()
        with self.lease.write():
            kept = {"run_key": Blob.put(project_id, json.dumps(asdict(run)).encode())}
            StoredRun.objects.update_or_create(kept, project_id=project_id, inputs=key)


def check_lines(
    lease: Lease, clone: Clone, evaluation: Evaluation, afterwards: ExitStack | None = None
) -> Report:
    """Check the lines that decide the verdict, saving each result at once for the page to show.

    Deleting the workspaces is left to `afterwards`, if that is given.
    """
    recorder, store = Recorder(lease), _ResultStore(evaluation)
    number = evaluation.round.number if evaluation.round else None
    evaluator = _evaluator(
        lease, clone, store, DatabaseMeter(lease, Charge.Role.JUDGE, number), recorder
    )
    evaluator.afterwards = afterwards
    with lease.write():
        evaluation.save(update_fields=["line_keys", "not_checked"])
        # When a job is retried, its reusable results stay and the other lines are checked again.
        evaluation.results.filter(inputs="").delete()
    report = evaluator.report(partial(store.save_now, lease), only=_decides)
    recorder.flush()
    return report


def add_notes(
    lease: Lease, clone: Clone, evaluation: Evaluation, recorder: Recorder | None = None
) -> None:
    """Check the lines that only add notes, for an evaluation that has its verdict."""
    assert evaluation.round
    store = _ResultStore(evaluation)
    meter = DatabaseMeter(lease, Charge.Role.JUDGE, evaluation.round.number)
    evaluator = _evaluator(lease, clone, store, meter, recorder)
    evaluator.report(partial(store.save_now, lease), only_notes, evaluation.report().deciding)


def _decides(line: Line) -> bool:
    return not only_notes(line)


def check_without_saving(
    lease: Lease, clone: Clone, evaluation: Evaluation, budget: Decimal
) -> tuple[Report, Callable[[], None]]:
    """Check the lines of an evaluation that no page is showing.

    Returns the report, and a function that saves the evaluation and all of its results at once.
    """
    store, found = _ResultStore(evaluation), list[Checked]()
    meter = DatabaseMeter(lease, Charge.Role.JUDGE, None, budget)
    report = _evaluator(lease, clone, store, meter, None).report(found.append, only=_decides)
    require_room()

    def save() -> None:
        save_verdict(evaluation, report)
        store.save(found)

    return report, save


def _evaluator(
    lease: Lease,
    clone: Clone,
    store: "_ResultStore",
    meter: DatabaseMeter,
    recorder: Recorder | None,
) -> Evaluator:
    evaluation = store.evaluation
    session = Session(
        model=evaluation.case.judge_model,
        meter=meter,
        turns=limits.JUDGE_TURNS,
        seconds=limits.JUDGE_SECONDS,
        transcript=recorder or NoTranscript(),
        checkpoint=(recorder or lease).checkpoint,
        outage_seconds=lease.outage_seconds if evaluation.purpose in _UNATTENDED_PURPOSES else 0,
        context_tokens=lease.job.project.context_tokens,
        reply=replace(lease.job.project.judge_reply, effort=Effort(evaluation.case.judge_effort)),
    )
    config = clones.workspace_config(lease, clone, evaluation.case.recipe)
    # The notes may reuse the runs that were made afresh for the verdict.
    is_afresh = evaluation.rerun_all and not evaluation.verdict
    cache = _CommandCache(lease, is_afresh)
    evaluator = Evaluator(
        evaluation.case, config, session, store.recall, cache, reuses_target=not is_afresh
    )
    gets_notes = evaluation.purpose in _PURPOSES_WITH_NOTES
    evaluation.line_keys = [line.key for line in evaluator.lines if gets_notes or _decides(line)]
    evaluation.not_checked = evaluator.not_checked
    return evaluator


def save_verdict(evaluation: Evaluation, report: Report) -> None:
    """Save the report's verdict on the evaluation, and mark it as finished."""
    evaluation.verdict, evaluation.score = report.verdict, report.score
    evaluation.fix_first, evaluation.finished_at = storable(report.fix_first), timezone.now()
    evaluation.to_confirm = len(report.to_confirm) if report.passes_once_confirmed else 0
    evaluation.first_to_confirm = storable(next(map(one_line, report.to_confirm), ""))
    evaluation.basis = storable(report.basis)
    is_up_to_a_person = report.verdict is not Verdict.FAIL or report.is_explained
    evaluation.awaits_person_only = is_up_to_a_person and not report.incomplete_reason
    evaluation.save()


def record_first_verdict(evaluation: Evaluation, report: Report) -> None:
    """Record on the round the evaluation that Insights counts for it, and its verdict.

    That is the first one to give a pass or a fail. An incomplete one stands in until then, with no
    verdict, so that the lines that it did check are counted.
    """
    if evaluation.round_id is None or evaluation.purpose == Evaluation.Purpose.HINDSIGHT:
        return
    undecided = Round.objects.filter(pk=evaluation.round_id, first_verdict="")
    if undecided.exists():
        undecided.update(
            first_evaluation=evaluation,
            first_verdict=_verdict_before_waivers(evaluation.round_id, report),
            first_summary=ResultSummary.of(evaluation, report),
        )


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
class _ResultStore:
    """Saves an evaluation's results, and finds earlier ones that it can reuse."""

    evaluation: Evaluation
    # The rows that were reused, by inputs. New rows share their logs, tests and pictures.
    _recalled: dict[str, LineResult] = field(default_factory=dict)

    def recall(self, inputs: str) -> Result | None:
        evaluation = self.evaluation
        same = LineResult.objects.filter(inputs=inputs, evaluation__project=evaluation.project_id)
        if evaluation.rerun_all:
            same = same.filter(evaluation=evaluation)
        row = same.order_by("pk").last()
        if row is None:
            return None
        self._recalled[inputs] = row
        return row.value()

    def save_now(self, lease: Lease, checked: Checked) -> None:
        require_room()
        with lease.write():
            if not self.evaluation.results.filter(key=checked.line.key).exists():
                self.save([checked])

    def save(self, found: Sequence[Checked]) -> None:
        rows = LineResult.objects.bulk_create(map(self._row, found))
        LineFinding.objects.bulk_create(
            LineFinding(result=row, fingerprint=finding.fingerprint, **_finding_fields(finding))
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
            coverage={path: asdict(lines) for path, lines in result.coverage.items()},
            log_key=log_key,
            tests_key=tests_key,
            pictures=pictures,
            review=result.review and asdict(result.review),
            inputs=checked.inputs,
        )


def _finding_fields(finding: Finding) -> dict[str, object]:
    return {k: storable(v) if isinstance(v, str) else v for k, v in asdict(finding).items()}
