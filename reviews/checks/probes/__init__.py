"""Checks that a green test run means something, by breaking a throwaway copy on purpose.

Each probe edits the copy and runs the project's own test command, so it needs no plug-in and works
with or without a report. docs/checks.md describes them.
"""

from collections.abc import Iterator
from functools import partial

from reviews.checks.base import Check, CheckInput
from reviews.checks.commands import check_command, no_test_command
from reviews.values import Level, Result, Status
from reviews.workspace.command_runner import Request

_POSTPONED = Result(Status.NOT_RUN, "The probes are run once the tests pass")


def _first_runs(subject: CheckInput) -> Iterator[Request]:
    # These are imported late, so that listing the checks does not load a parser.
    from reviews.checks.probes.can_fail import CanFail
    from reviews.checks.probes.reach import Reach
    from reviews.checks.probes.trials import Trials

    trials = Trials(subject)
    yield from CanFail(trials).first_runs()
    yield from Reach(trials).first_runs()


def _run(subject: CheckInput) -> Result:
    from reviews.checks.probes.alterations import alterations
    from reviews.checks.probes.can_fail import CanFail
    from reviews.checks.probes.reach import Reach
    from reviews.checks.probes.trials import Trials

    trials = Trials(subject)
    if not check_command(subject, trials.command, runs_tests=True).status.holds:
        return _POSTPONED
    steps = []
    for probe in (partial(alterations, trials), CanFail(trials).result, Reach(trials).result):
        steps.append(probe())
        if steps[-1].status is Status.FAIL:  # The others would only find the same cause again.
            break
    findings = [finding for step in steps for finding in step.findings]
    worst = Level.worst(finding.level for finding in findings)
    reasons = (step.reason for step in steps if step.reason and step.status is worst.status)
    return Result(
        worst.status,
        ". ".join(reasons) or "There was nothing to probe",
        tuple(findings),
        "\n".join(step.log for step in steps if step.log),
        remarks=tuple(remark for step in steps for remark in step.remarks),
    )


CHECK = Check(
    "test-probes",
    "The tests can still fail, and they reach the changed code",
    1,
    _run,
    no_test_command,
    executes=True,
    first_runs=_first_runs,
)
