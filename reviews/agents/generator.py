"""The generator: a model with a shell and an editor, or any program put in its place."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import ClassVar

from pydantic import Field

from reviews import limits
from reviews.agents.loop import run_agent, within
from reviews.agents.prompts import prompt
from reviews.agents.session import Session, Voice
from reviews.agents.task import Task
from reviews.agents.tools import Tool, page
from reviews.errors import Impasse, Problem
from reviews.sandbox.bubblewrap import INSIDE
from reviews.sandbox.process import Outcome
from reviews.values import ToolCall, clipped, storable
from reviews.workspace import files
from reviews.workspace.checkout import NOTES_FILE
from reviews.workspace.workspace import Workspace

_SUBJECT_CHARS = 2_000


class Shell(Tool[Workspace]):
    """Run a command with sh in the repository's root, and get its output and exit code."""

    name: ClassVar[str] = "shell"
    command: str

    @property
    def subject(self) -> str:
        return self.command

    def use(self, context: Workspace) -> str:
        if "\0" in self.command:
            raise Problem("A command cannot hold a NUL character.")
        return _told(context.run(self.command, by_agent=True))


class _FileTool(Tool[Workspace]):
    path: str = Field(description="Relative to the repository's root")

    @property
    def subject(self) -> str:
        return self.path


class Read(_FileTool):
    """Read a text file, with line numbers."""

    name: ClassVar[str] = "read"
    first_line: int = 1

    def use(self, context: Workspace) -> str:
        content = files.read(context.folders.work, self.path)
        return page(content.decode(errors="replace"), self.first_line)[0]


class Write(_FileTool):
    """Create a file, with any folders that it needs, or replace one whole."""

    name: ClassVar[str] = "write"
    content: str

    def use(self, context: Workspace) -> str:
        files.write(context.folders.work, self.path, self.content.encode())
        return f"Wrote {len(self.content.splitlines())} lines."


class Edit(_FileTool):
    """Replace one span of a file. The old text must occur in it exactly once."""

    name: ClassVar[str] = "edit"
    old: str = Field(min_length=1)
    new: str

    def use(self, context: Workspace) -> str:
        content = files.read(context.folders.work, self.path)
        old, new = self.old.encode(), self.new.encode()
        if b"\r\n" in content and b"\r" not in old + new:
            # Models write \n whatever the file has.
            old, new = old.replace(b"\n", b"\r\n"), new.replace(b"\n", b"\r\n")
        if (count := content.count(old)) != 1:
            raise Problem(f"The old text occurs {count} times in {self.path}, not once.")
        files.write(context.folders.work, self.path, content.replace(old, new))
        return "Edited."


class Test(Tool[Workspace]):
    """Run the project's test command, as the evaluator will."""

    name: ClassVar[str] = "test"

    def use(self, context: Workspace) -> str:
        if not context.site.recipe.test:
            raise Problem("This project has no test command.")
        return _told(context.run(context.site.recipe.test))


class Setup(Tool[Workspace]):
    """Run the project's set-up command again, with the network on. Use it after changing
    dependencies."""

    name: ClassVar[str] = "setup"

    def use(self, context: Workspace) -> str:
        if not context.site.recipe.setup:
            raise Problem("This project has no set-up command.")
        return _told(context.set_up())


class Finish(Tool[Workspace]):
    """Hand in the files as they are now. This ends your work."""

    name: ClassVar[str] = "finish"
    final: ClassVar[bool] = True
    notes: str = Field(description="For the reviewer, in Markdown")

    def use(self, context: Workspace) -> str:
        return self.notes


class AskForHelp(Tool[Workspace]):
    """Stop and ask a person, when you cannot go on without one. Your files are kept."""

    name: ClassVar[str] = "blocked"
    final: ClassVar[bool] = True
    question: str = Field(description="What stands in the way, and what you need from them")

    def use(self, context: Workspace) -> str:
        return self.question


_TOOLS: list[type[Tool[Workspace]]] = [Shell, Read, Write, Edit, Test, Setup, Finish, AskForHelp]


def generate(
    session: Session, task: Task, workspace: Workspace, round_number: int, calls: list[ToolCall]
) -> str:
    """Have the model build in the workspace, and return its notes. `calls` grows as it works."""

    def witness(tool: Tool[Workspace], error: Exception | None) -> None:
        subject = storable(tool.subject).replace(str(workspace.folders.work), str(INSIDE.work))
        tested = workspace.checkout.snapshot() if _tests(tool, workspace) and not error else ""
        strayed = isinstance(error, files.Outside)
        calls.append(ToolCall(round_number, tool.name, subject[:_SUBJECT_CHARS], strayed, tested))

    # The cap on time has to reach into a command that is running.
    workspace.site = replace(workspace.site, checkpoint=within(session.seconds, session.checkpoint))
    ending = run_agent(session, prompt("generator"), str(task), _TOOLS, workspace, witness)
    said = _as_notes(ending.use(workspace))
    if isinstance(ending, AskForHelp):
        raise Impasse(f"The generator is blocked, and asks: {said}")
    return said


def generate_with(
    command: str, session: Session, task: Task, workspace: Workspace, round_number: int
) -> str:
    """Have another program build in the workspace, and return the notes that it left."""
    session.transcript.begin(Voice.TASK)
    session.transcript.write(str(task))
    session.transcript.begin(Voice.TOOL, command)
    outcome = workspace.run(
        command,
        seconds=session.seconds,
        stdin=str(task),
        env={"HARNESS_FEATURE": task.feature.id, "HARNESS_ROUND": str(round_number)},
        listener=session.transcript.write,
    )
    if not outcome.ok:
        raise Problem(f"The generator command {outcome.summary}.\n{outcome.ending}".strip())
    # Its output is its conversation, which the evaluator must not see; so notes come from a file.
    with suppress(Problem):
        return _as_notes(files.read(workspace.folders.work, NOTES_FILE).decode(errors="replace"))
    return ""


def _tests(tool: Tool[Workspace], workspace: Workspace) -> bool:
    """Typing the project's test command into the shell counts, with or without its report."""
    command = re.sub(r"\s\S*\{(report|coverage)\}.*", "", workspace.site.recipe.test, flags=re.S)
    # It has to come last, or something after it may have edited the files.
    last = rf"(^|[;&\n])\s*{re.escape(command)}(\s[^;&\n]*(2>&1[^;&\n]*)?)?\s*$"
    is_typed = isinstance(tool, Shell) and bool(command and re.search(last, tool.command))
    return is_typed or isinstance(tool, Test)


def _as_notes(text: str) -> str:
    return clipped(storable(text).strip(), limits.TEXT_CHARS)


def _told(outcome: Outcome) -> str:
    return f"{outcome.output.rstrip()}\n[The command {outcome.summary}.]".lstrip()
