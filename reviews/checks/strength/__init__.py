"""Says how strong the tests of a change are. It only adds notes, and has no say in the verdict."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from reviews.checks.base import COUNT, Check, CheckInput, Option
from reviews.checks.commands import check_command, no_test_command
from reviews.text import plural
from reviews.values import Finding, Result, Status

if TYPE_CHECKING:
    from reviews.checks.probes.trials import Trials
    from reviews.checks.strength.mutants import Mutant


def _run(subject: CheckInput) -> Result:
    # These are imported late, so that listing the checks does not load a parser.
    from reviews.checks.integrity import hollow
    from reviews.checks.probes.trials import Trials
    from reviews.checks.strength.mutants import choose

    trials, notes = Trials(subject), hollow.findings(subject.change)
    if not check_command(subject, trials.command, runs_tests=True).status.holds:
        return Result(Status.NOT_RUN, "Bugs are tried once the tests pass", tuple(notes))
    coverage = trials.plain(subject.change.head).coverage
    mutants = choose(subject.change, coverage, int(subject.options["mutants"]))
    seconds = int(subject.options["seconds"])
    tried, survivors = _try_each(trials, mutants, seconds)

    reason = "No changed line of product code is one to try a bug in"
    if mutants:
        reason = (
            f"The tests missed {len(survivors)} of {plural(tried, 'small bug')} put in on purpose"
        )
    if notes:
        reason += f". {plural(len(notes), 'new test')} may check nothing"
    remarks = []
    if untried := mutants[tried:]:
        places = ", ".join(f"{mutant.edit.source.path}:{mutant.line}" for mutant in untried)
        remarks.append(f"Within {seconds} s there was no time to try a bug at {places}.")
    figures = {"tried": float(tried), "missed": float(len(survivors))}
    return Result(
        Status.PASS, reason, (*notes, *survivors), remarks=tuple(remarks), figures=figures
    )


def _try_each(
    trials: "Trials", mutants: Sequence["Mutant"], seconds: int
) -> tuple[int, list[Finding]]:
    """Run the tests on as many mutants as there is time for. Return how many, and the survivors."""
    from reviews.checks.probes.reach import Reach

    head, at_once = trials.change.head, trials.runner.runs_at_once
    before_set_up = bool(mutants) and Reach(trials).edits_need_set_up()
    usual, deadline = trials.plain(head).outcome.seconds, time.monotonic() + seconds
    tried, survivors = 0, list[Finding]()
    while tried < len(mutants) and (left := deadline - time.monotonic()) > usual:
        batch = mutants[tried : tried + at_once]
        requests = [trials.request(head, [each.edit], before_set_up, left) for each in batch]
        trials.runner.start(*requests)
        for mutant, request in zip(batch, requests, strict=True):
            run = trials.runner.result(request)
            if run.outcome.fault and time.monotonic() >= deadline:
                return tried, survivors  # It was cut short, which shows nothing about the tests.
            tried += 1
            if trials.is_green(run, head):
                survivors.append(mutant.finding())
    return tried, survivors


CHECK = Check(
    "test-strength",
    "The tests would notice a bug in the changed lines",
    1,
    _run,
    no_test_command,
    options=(
        Option("mutants", "Bugs to try", "6", "Each takes one run of the tests.", shape=COUNT),
        Option("seconds", "Seconds for trying them", "120", shape=COUNT),
    ),
    executes=True,
    only_notes=True,
)
