"""The task that a generator is given, whether it is a model or another program."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from textwrap import indent, shorten

from reviews.agents.discussions import Discussion, about_comments, about_flags
from reviews.agents.prompts import describe, prompt
from reviews.formats.plan_location import PLAN_FILE
from reviews.text import clipped, fenced, listed
from reviews.values import FeatureText, Finding, Line, Result, Status, Terms, ToolCall
from reviews.workspace.recipe import Recipe

_LOG_CHARS = 6_000
_FINDINGS_SHOWN = 30
_CALLS_SHOWN = 20


@dataclass(frozen=True)
class Task:
    feature: FeatureText
    lines: Sequence[Line]
    recipe: Recipe
    # The commands that will judge the work and that the builder may run, by their line's key.
    commands: Mapping[str, str] = field(default_factory=dict)
    # The target's rules for agents, as a section of the task.
    rules: str = ""
    submodules: Sequence[str] = ()
    has_spec: bool = False
    plan_path: str = PLAN_FILE
    contract: Terms | None = None
    # Whether this is the first feature in a repository that has no code yet.
    is_scaffold: bool = False
    # Pairs of why the work had stopped, and what a person replied.
    advice: Sequence[tuple[str, str]] = ()
    # What the builder wrote down for itself, when it proposed the contract or in an earlier round.
    learned: str = ""
    # A line on how each earlier round was judged.
    log: str = ""
    # The remaining fields describe the previous round.
    earlier_notes: str | None = None
    changed_files: Sequence[str] = ()
    unfinished: str = ""
    tool_calls: Sequence[ToolCall] = ()
    conflicts: Sequence[str] = ()
    fix_first: str = ""
    results: Sequence[tuple[Line, Result]] = ()
    # The changes of behaviour that its notes gave no reason for.
    unexplained: Sequence[Finding] = ()
    notes_on_tests: Sequence[Finding] = ()
    # The feature's steps for which the judge found neither code nor a test.
    untraced_steps: Sequence[str] = ()
    flags: Sequence[Discussion] = ()
    comments: Sequence[Discussion] = ()
    # The path in the workspace and the caption of each screenshot behind a finding.
    screenshots: Sequence[tuple[str, str]] = ()

    def __str__(self) -> str:
        opening = prompt(
            "task",
            id=self.feature.id,
            feature=describe(self.feature),
            plan=self.plan_path,
            rubric="\n".join(self._rubric()),
            facts="\n".join(self._facts()),
        )
        sections = (
            [self.rules], self._contract(), self._learned(), self._history(), [self.findings],
            self._advice(),
        )  # fmt: skip
        return "\n\n".join(filter(None, chain([opening], *sections))) + "\n"

    @property
    def findings(self) -> str:
        """What the evaluator and the reviewers said of the previous round."""
        return "\n\n".join(chain(self._feedback("notes"), self._threads("notes")))

    def as_feedback(self, branch: str | None) -> str:
        """Return the feedback alone, for an outside agent that already knows what it built.

        `branch` is None for work that was uploaded from a checkout.
        """
        if branch is None:
            where = "Your work was reviewed. Make the changes below, and hand it in again."
            answer_in = "notes (harnessweb review --notes)"
        else:
            where = (
                f"Your work on the branch {branch} was reviewed. "
                "Make the changes below, and commit them to that branch."
            )
            answer_in = "commit message"
        opening = prompt(
            "feedback", id=self.feature.id, where=where, feature=describe(self.feature)
        )
        sections = (self._threads(answer_in), self._feedback(answer_in), self._advice())
        return "\n\n".join(chain([opening], *sections)) + "\n"

    def _rubric(self) -> Iterator[str]:
        for line in self.lines:
            command = self.commands.get(line.key)
            runs = f" ({line.key}, which runs `{command}`)" if command else ""
            when = f" (if you touch {listed(line.paths)})" if line.paths else ""
            optional = " (wished for, but it cannot fail the work)" if line.only_notes else ""
            yield f"- {line.text}{runs}{when}{optional}"

    def _facts(self) -> Iterator[str]:
        if self.feature.files:
            globs = ", ".join(self.feature.files)
            yield f"You may change only {globs}, and also manifests, lock files and new tests."
        if self.submodules:
            yield f"Edits inside a submodule are not kept: {listed(self.submodules)}."
        if self.has_spec:
            yield "SPEC.md describes the whole product. Follow it, but build no other feature."
        if self.is_scaffold:
            yield "There was no code before this feature, so it has to make these commands work."
        yield from self._facts_of_commands()

    def _facts_of_commands(self) -> Iterator[str]:
        if folder := self.recipe.folder:
            yield f"The project is the folder {folder}. Its commands run there, yours at the top."
        if self.recipe.setup:
            has_run = "must work in a clean checkout" if self.is_scaffold else "has been run"
            yield f"Set-up {has_run}: `{self.recipe.setup}`"
        else:
            yield "There is no set-up command, so no dependency can be installed."
        if self.recipe.start:
            port = self.recipe.port or "$PORT"
            yield f"The evaluator starts the app with `{self.recipe.start}`, and uses it on {port}."
            if not self.recipe.port:
                yield "If you start it from a shell, set PORT."
        if self.recipe.sandboxed and not self.recipe.network:
            yield "Only set-up has the network."
        if self.recipe.sandboxed and self.recipe.domains:
            yield f"The network reaches only {', '.join(self.recipe.domains)}."

    def _contract(self) -> Iterator[str]:
        if self.contract:
            yield "# The contract that you agreed to"
            yield (
                "Each of its criteria is checked too, unless a person has asked for something else "
                "since. Its files are those that you expected to change, not a limit."
            )
            yield str(self.contract)

    def _learned(self) -> Iterator[str]:
        if self.learned:
            yield "# What you found out earlier"
            yield indent(self.learned, "> ", bool)

    def _history(self) -> Iterator[str]:
        if self.earlier_notes is None:
            return
        yield "# Where the work stands"
        yield (
            "The files already hold an earlier round of this feature. Go on from it. Its tests are "
            "yours to change, and your notes replace its notes, so cover the whole change."
        )
        if self.changed_files:
            yield f"It changes {listed(self.changed_files, 50)}."
        if self.unfinished:
            yield f"That round was not finished: {self.unfinished}"
        if self.unfinished and self.tool_calls:
            calls = (f"- {shorten(str(call), 200)}" for call in self.tool_calls[-_CALLS_SHOWN:])
            yield "\n".join(["Its last tool calls were:", *calls])
        if self.log.count("\n") > 1:
            yield f"Do not bring back what an earlier round failed on:\n{self.log.strip()}"
        if self.earlier_notes:
            yield f"Its builder's notes:\n\n{indent(self.earlier_notes, '> ', bool)}"
        if self.conflicts:
            yield (
                "What it builds on has changed, and conflicts with it in "
                f"{listed(self.conflicts, 50)}. Resolve every conflict marker, keeping what "
                "both sides meant."
            )

    def _feedback(self, notes_in: str) -> Iterator[str]:
        yield from self._failures()
        if self.unexplained:
            yield "# What behaves differently"
            yield (
                "A person will have to confirm each of these. If what was asked for does not call "
                f"for one, undo it. Otherwise say why it does in your {notes_in}, on a line that "
                'starts with "Intended:" and names the file.'
            )
            yield "\n".join(
                _bullet(str(each), f"Before: {each.before}\nAfter: {each.after}")
                for each in self.unexplained[:_FINDINGS_SHOWN]
            )
        if self.untraced_steps:
            yield "# Steps for which the judge found neither code nor a test"
            yield "\n".join(f"- {step}" for step in self.untraced_steps)
        if self.notes_on_tests:
            yield "# Advice on the tests"
            yield "None of this fails the work. Add a test where one would catch a real bug."
            yield "\n".join(
                _bullet(str(each), each.evidence) for each in self.notes_on_tests[:_FINDINGS_SHOWN]
            )

    def _failures(self) -> Iterator[str]:
        faults = [pair for pair in self.results if pair[1].status in (Status.FAIL, Status.ERROR)]
        if not faults:
            return
        yield "# What the evaluator found"
        if self.fix_first:
            yield f"Fix first: {self.fix_first}"
        for line, result in faults:
            outcome = "Failed" if result.status is Status.FAIL else "Could not be checked"
            yield f"## {outcome}: {line.text}\n\n{result.reason}"
            if result.findings:
                yield "\n".join(map(_fault, result.findings[:_FINDINGS_SHOWN]))
            if (more := len(result.findings) - _FINDINGS_SHOWN) > 0:
                yield f"And {more} more."
            if line.kind.runs_command and result.log:
                yield indent(clipped(result.log.strip(), _LOG_CHARS), "    ")
        if self.screenshots:
            shots = (f"- {path}: {caption}" for path, caption in self.screenshots)
            yield "\n".join(["These screenshots show what it saw. Read them as images.", *shots])

    def _threads(self, answer_in: str) -> Iterator[str]:
        yield from about_flags(self.flags, answer_in)
        yield from about_comments(self.comments, answer_in)

    def _advice(self) -> Iterator[str]:
        if self.advice:
            yield "# What a person has told you"
        for about, said in self.advice:
            yield f"{indent(about, '> ')}\n\n{said}".strip()


def _fault(finding: Finding) -> str:
    bullet = _bullet(f"{finding} {finding.second_look}".strip(), finding.evidence)
    if not (proof := finding.reproduction):
        return bullet
    # The command is not indented, since that would break a here-document in it.
    command, output = fenced(proof.command, "sh"), fenced(proof.output)
    return prompt("reproduction", finding=bullet, command=command, output=output) + "\n"


def _bullet(words: str, quote: str) -> str:
    return "- " + indent(f"{words}\n{indent(quote, '> ')}".rstrip(), "  ").lstrip()
