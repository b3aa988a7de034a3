"""Checks each line of a case: first static checks, then commands, then people and the judge."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from reviews import limits
from reviews.agents import providers, repository_rules
from reviews.agents.earlier import EarlierReview
from reviews.agents.session import Session
from reviews.checks import CHECKS, commands
from reviews.checks.base import CheckInput
from reviews.checks.trajectory import no_trajectory_result
from reviews.errors import Problem
from reviews.evaluator.basis import basis_of
from reviews.evaluator.case import Case, touches
from reviews.evaluator.checkers import checker_of, executes, is_private, only_notes
from reviews.evaluator.groups import Group
from reviews.evaluator.noting import as_notes
from reviews.evaluator.path_limits import with_paths_in_text, within_paths
from reviews.evaluator.report import Report
from reviews.evaluator.waivers import after_waivers
from reviews.formats.plan_location import plan_path, spec_path
from reviews.git.change import Change
from reviews.git.process import MissingContent, decode
from reviews.text import listed
from reviews.values import Finding, Kind, Line, Result, Status, stable_key
from reviews.workspace.command_runner import CommandRunner, ResultCache
from reviews.workspace.config import WorkspaceConfig

logger = logging.getLogger(__name__)

# Increase this when a change to the judge could give another result for the same inputs.
JUDGE_VERSION = 3
# The order of the lines that run code. Checks that run the tests reuse those runs, so are last.
_CHEAPEST_FIRST = (Kind.COMMAND, Kind.TEST, Kind.E2E, Kind.CHECK)


@dataclass(frozen=True)
class Checked:
    line: Line
    result: Result
    # A hash of everything that the result depends on. It is empty if the result is not reusable.
    inputs: str = ""


@dataclass
class Evaluator:
    case: Case
    config: WorkspaceConfig
    session: Session
    # Returns an earlier result for a hash of inputs, or None if there is none to reuse.
    recall: Callable[[str], Result | None] = lambda inputs: None
    result_cache: ResultCache | None = None
    # Whether a commit may use what set-up has installed for the target, if it would not differ.
    reuses_target: bool = True
    # Deleting the workspaces can take seconds. It is left to this stack, if there is one.
    afterwards: ExitStack | None = None
    # The changes to confirm, confirmed or not. They are known once the programs are done.
    _changes: list[Group] = field(default_factory=list, init=False)

    @cached_property
    def possible_lines(self) -> list[Line]:
        """The lines that apply before their paths and the judge's scope are considered."""
        return [line for line in self.case.lines if not self._left_out_reason(line)]

    @cached_property
    def lines(self) -> list[Line]:
        """The lines that apply to this change. Each of them gets a result."""
        return [line for line in self.possible_lines if not self._skip_reason(line)]

    @cached_property
    def not_checked(self) -> list[str]:
        reasons = (
            (ln, self._left_out_reason(ln) or self._skip_reason(ln)) for ln in self.case.lines
        )
        return [f"{line.key}: {why}" for line, why in reasons if why]

    def report(
        self,
        on_result: Callable[[Checked], None] = lambda checked: None,
        only: Callable[[Line], bool] = lambda line: True,
        decided: Sequence[tuple[Line, Result]] = (),
    ) -> Report:
        """Check the lines, or `only` some of them. `on_result` is called as each one is done.

        `decided` has the results that gave the verdict, if only its notes are left to add.
        """
        lines, found = list(filter(only, self.lines)), {}
        with self._command_runner:
            for checked in self._check_all(lines, list(decided)):
                found[checked.line.key] = checked.result
                on_result(checked)
        case, results = self.case, [(line, found[line.key]) for line in lines]
        report = Report(results, self.not_checked, case.notes, case.waived)
        return replace(report, basis=basis_of(case, report.deciding))

    def _check_all(self, lines: list[Line], done: list[tuple[Line, Result]]) -> Iterator[Checked]:
        """Check the lines that decide, and then those that only note.

        The judge answers the two sets in separate conversations, so that notes sway no verdict.
        """
        deciding = [line for line in lines if not only_notes(line)]
        for stage in (deciding, list(filter(only_notes, lines))):
            for checked in self._check_stage(stage, done):
                done.append((checked.line, checked.result))
                yield checked

    def _check_stage(self, lines: list[Line], done: list[tuple[Line, Result]]) -> Iterator[Checked]:
        """Check these lines. The caller adds each result to `done` as it arrives."""
        yield from self._check_programs(lines)
        for line in lines:
            if line.kind is Kind.PERSON:
                answer = _person_result(self.case.answers.get(line.key))
                yield Checked(line, as_notes(answer) if line.only_notes else answer)
        if not (judged := [line for line in lines if line.kind.asks_judge]):
            return
        others = [(line, r) for line, r in Report(done).deciding if line.kind is not Kind.PERSON]
        if any(result.status is Status.FAIL for _, result in others):
            later = Result(Status.NOT_RUN, "The judge is asked once no other line fails.")
            yield from (Checked(line, later) for line in judged)
        else:
            yield from self._judge(judged, [pair for pair in others if not pair[0].kind.asks_judge])

    def _check_programs(self, lines: list[Line]) -> Iterator[Checked]:
        """Check the lines that need neither a person nor the judge. Static ones go first."""
        programs = [line for kind in _CHEAPEST_FIRST for line in lines if line.kind is kind]
        known = {line.key: self._result_without_work(line) for line in programs}
        unknown = [line for line in programs if not known[line.key]]
        self._start_runs(unknown)
        for line in sorted(programs, key=executes):
            self.config.checkpoint()
            checked = known[line.key] or self._finish(line, self._run_program(line))
            if line.kind is Kind.TEST and not checked.result.status.holds:
                self._command_runner.cancel_waiting()  # They were for checks that now cannot run.
            yield checked

    def _start_runs(self, lines: list[Line]) -> None:
        """Start the runs that these lines will ask for, so that they go on side by side."""
        for line in filter(executes, lines):
            subject = self._subject(line)
            # Whatever goes wrong here does so again when the line is checked, which reports it.
            with suppress(Exception):
                if line.kind is Kind.CHECK:
                    self._command_runner.start(*CHECKS[line.check].first_runs(subject))
                else:
                    command = self.case.recipe.command_for(line)
                    runs = commands.first_runs(subject, command, line.kind is not Kind.COMMAND)
                    self._command_runner.start(*runs)

    def _result_without_work(self, line: Line) -> Checked | None:
        """Return the line's result if it can be reused or the line cannot run, or else None."""
        if unavailable_reason := self._unavailable_reason(line):
            return Checked(line, Result(Status.NOT_RUN, f"Not run: {unavailable_reason}."))
        if line.is_about_trajectory and not self.case.trajectory:
            return self._finish(line, no_trajectory_result(self.case.head))
        try:
            inputs = self._inputs(line)
            if line.kind.asks_judge and (earlier := self.recall(self._shared_inputs(line))):
                return self._finish(line, earlier, is_shared=True)
            earlier = None if is_private(line) else self.recall(inputs)
        except Problem as problem:  # A file or a variable that the project names is missing.
            return Checked(line, _error_result(problem))
        return self._finish(line, earlier) if earlier else None

    def _finish(self, line: Line, result: Result, is_shared: bool = False) -> Checked:
        """Apply waivers to a result, and add the hash under which it may be reused, if it may.

        `is_shared` says that the judge's answer had findings that belong to no one line.
        """
        if line.only_notes:
            result = as_notes(result)
        waived = after_waivers(line, result, self.case.waived.get(line.key, ()))
        # The result of held-out tests is not reused, because their files are not in the hash.
        # The command runner has its own cache of their runs.
        may_differ = executes(line) and (
            self._command_runner.has_inconclusive_result or is_private(line)
        )
        if waived != result or result.status is Status.ERROR or result.blames_project or may_differ:
            return Checked(line, waived)
        return Checked(line, result, self._shared_inputs(line) if is_shared else self._inputs(line))

    def _shared_inputs(self, line: Line) -> str:
        """Return a hash of the inputs of this line, and of all that the judge answers with it.

        A critical fault, or a view of a change to confirm, is reported on only one line. If that
        line is edited or removed, the others' passes must not be reused, or it would disappear.
        """
        judged = (
            ln for ln in self.lines if ln.kind.asks_judge and ln.only_notes == line.only_notes
        )
        return stable_key(self._inputs(line), list(map(self._inputs, judged)))

    def _run_program(self, line: Line) -> Result:
        subject, started = self._subject(line), time.monotonic()
        try:
            if line.kind is Kind.CHECK:
                result = within_paths(line, CHECKS[line.check].run(subject), self._change)
            else:
                command = self.case.recipe.command_for(line)
                result = commands.check_command(subject, command, line.kind is not Kind.COMMAND)
        except Exception as error:
            result = _error_result(error)
        return replace(result, seconds=time.monotonic() - started)

    def _judge(self, lines: list[Line], programs: list[tuple[Line, Result]]) -> Iterator[Checked]:
        """Ask the judge, in one conversation, about every line that has no result yet.

        If the conversation fails, each of those lines gets the error.
        """
        # Changes to confirm and earlier findings are for the conversation that decides.
        decides = not lines[0].only_notes
        groups = Report(programs).for_builders().to_confirm if decides else []
        self._changes = groups[: limits.CHANGES_JUDGED]
        known = {line.key: self._result_without_work(line) for line in lines}
        yield from filter(None, known.values())
        if not (asked := [line for line in lines if not known[line.key]]):
            return
        # Imported here, so that a static evaluation does not have to load pydantic.
        from reviews.agents import judge

        case, started = self.case, time.monotonic()
        brief = judge.Brief(
            case.feature,
            self._spec,
            case.notes,
            case.trajectory or (),
            programs,
            case.instructions,
            self._rules,
            self._command_runner if self._judge_may_run else None,
            [group.lead for group in self._changes],
            case.earlier if decides else EarlierReview(),
        )
        try:
            questions = [with_paths_in_text(line) for line in asked]
            results = judge.judge(self.session, self._change, questions, brief)
        except Exception as error:
            results = dict.fromkeys((line.key for line in asked), _error_result(error))
        seconds = (time.monotonic() - started) / len(asked)
        shared = [f for r in results.values() for f in r.findings if judge.belongs_to_no_line(f)]
        for line in asked:
            result = replace(results[line.key], seconds=seconds)
            # No line's paths can excuse what belongs to no line.
            kept = [finding for finding in result.findings if finding in shared]
            result = within_paths(line, result, self._change, always_kept=kept)
            yield self._finish(line, result, is_shared=bool(shared))

    def _left_out_reason(self, line: Line) -> str:
        """Return why the line is left out whatever the change is, or an empty string."""
        if not line.enabled:
            return "it is switched off in the rubric"
        if self.case.static and (executes(line) or line.kind.asks_judge):
            return "a static evaluation runs nothing and asks no model"
        # Without the tests, a pass would say nothing of whether the code works.
        may_be_left_out = line.default and line.kind is not Kind.TEST
        return self._unavailable_reason(line) if may_be_left_out else ""

    def _skip_reason(self, line: Line) -> str:
        """Return why the line's paths or the judge's scope leave this change out, if they do."""
        if line.paths and not touches(self._change, line.paths):
            return f"the change does not touch {listed(line.paths, 4)}"
        return self._judge_skip_reason if line.kind.asks_judge else ""

    def _unavailable_reason(self, line: Line) -> str:
        """Return what the line needs and does not have, or an empty string."""
        if line.command and not line.approved:
            return "its command came from a file, and no admin has approved it"
        if line.kind is Kind.CHECK:
            return CHECKS[line.check].unavailable_reason(self._subject(line))
        if line.kind.runs_command and not self.case.recipe.command_for(line):
            return f"there is no {'test' if line.kind is Kind.TEST else 'end-to-end'} command"
        if line.kind.asks_judge and (reason := providers.unavailable_reason(self.case.judge_model)):
            return f"there is no model to judge it ({reason})"
        return ""

    def _inputs(self, line: Line) -> str:
        """Return a hash of everything that the line's result depends on."""
        case = self.case
        inputs: list[object] = [case.base, case.head, case.feature, case.trajectory, line.options]
        if line.kind is Kind.CHECK:
            inputs += [line.check, CHECKS[line.check].version, case.recipe.folder]
            inputs += [case.plan_file, self._plan_path]
        if executes(line):
            inputs += [line.kind, line.command, case.known_failures]
            inputs.append(self._command_runner.cache_inputs)
        if line.kind.asks_judge:
            inputs += [JUDGE_VERSION, case.judge, case.draw, case.notes, self._spec]
            inputs += [line.kind, line.text, line.threshold, [each.id for each in self._changes]]
            inputs += [self._rules, case.earlier.was_judged, case.earlier.findings_for(line.key)]
            if self._judge_may_run:
                inputs.append(self._command_runner.cache_inputs)
        if line.paths and not line.kind.runs_command:
            inputs.append(line.paths)
        if line.only_notes:
            inputs.append("only notes")
        return stable_key(*inputs)

    def _subject(self, line: Line) -> CheckInput:
        case = self.case
        return CheckInput(
            self._change,
            case.feature,
            line.command,
            checker_of(line).option_values(line),
            self._command_runner if executes(line) else None,
            case.known_failures,
            case.trajectory,
            case.recipe.folder,
            case.plan_file,
            self._plan_path,
        )

    @cached_property
    def _change(self) -> Change:
        return Change(self.config.clone, self.case.base, self.case.head)

    @cached_property
    def _command_runner(self) -> CommandRunner:
        return CommandRunner(self.config, self.result_cache, self.reuses_target, self.afterwards)

    @cached_property
    def _judge_skip_reason(self) -> str:
        return self.case.judge_scope.skip_reason(self._change)

    @cached_property
    def _judge_may_run(self) -> bool:
        """Whether the judge gets to run commands. It does only where the project runs some too."""
        recipe = self.case.recipe
        return bool(recipe.test or recipe.e2e or recipe.start)

    @property
    def _trusted_commit(self) -> str:
        return self.case.base if self.case.is_sample else self.config.target or self.case.base

    @cached_property
    def _plan_path(self) -> str:
        """The path of the target's plan, or of the base's if the plan has moved since."""
        files, case = self.config.clone.files, self.case
        on_target, on_base = (
            plan_path(files(commit), case.plan_file, case.recipe.folder)
            for commit in (self._trusted_commit, case.base)
        )
        return on_target if on_target in files(case.base) else on_base

    @cached_property
    def _spec(self) -> str:
        path = spec_path(self.case.recipe.folder)
        return decode(self.config.clone.read(self._trusted_commit, path) or b"")

    @cached_property
    def _rules(self) -> str:
        changed = [path for file in self._change.files for path in file.paths]
        return repository_rules.for_judge(
            self.config.clone, self._trusted_commit, self.session.context_chars, changed
        )


def _person_result(answer: bool | None) -> Result:
    if answer is None:
        return Result(Status.PENDING, "Waits for a person to check it.")
    if answer:
        return Result(Status.PASS, "A person confirmed it.")
    return Result(Status.FAIL, "A person found that it does not hold.")


def _error_result(error: Exception) -> Result:
    """Turn any exception into a result, so that an unchecked line never passes."""
    if isinstance(error, MissingContent):
        return Result(Status.FAIL, str(error), (Finding(str(error)),))
    if isinstance(error, Problem):
        return Result(Status.ERROR, str(error))
    logger.error("A rubric line crashed", exc_info=error)
    return Result(Status.ERROR, f"The harness crashed while checking it: {error!r}")
