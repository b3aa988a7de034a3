"""The generator: a model with a shell and an editor."""

import re
from dataclasses import dataclass, field, replace
from typing import ClassVar

from pydantic import Field

from reviews import limits
from reviews.agents.loop import run_agent
from reviews.agents.prompts import prompt
from reviews.agents.session import Session
from reviews.agents.task import Task, answer_to
from reviews.agents.toolbox import Toolbox
from reviews.agents.tools import Tool, page
from reviews.errors import AgentStuck, Problem
from reviews.sandbox.process import Outcome
from reviews.values import ToolCall, clipped, storable
from reviews.workspace import files
from reviews.workspace.checkout import HANDOFF_FILE
from reviews.workspace.workspace import Workspace

_SUBJECT_CHARS = 2_000


@dataclass
class GeneratorContext:
    """The generator's workspace and task, and the record of its tool calls."""

    workspace: Workspace
    task: Task
    round_number: int
    calls: list[ToolCall] = field(default_factory=list)
    # Whether `finish` has been refused for unfinished work. That happens only once.
    was_sent_back: bool = False


class Shell(Tool[GeneratorContext]):
    """Run a command with sh in the repository's root, and get its output and exit code."""

    name: ClassVar[str] = "shell"
    command: str

    @property
    def subject(self) -> str:
        return self.command

    def use(self, context: GeneratorContext) -> str:
        if "\0" in self.command:
            raise Problem("A command cannot hold a NUL character.")
        return _describe_outcome(context.workspace.run(self.command, by_agent=True))


class _FileTool(Tool[GeneratorContext]):
    path: str = Field(description="Relative to the repository's root")

    @property
    def subject(self) -> str:
        return self.path


class Read(_FileTool):
    """Read a text file, with line numbers."""

    name: ClassVar[str] = "read"
    first_line: int = 1

    def use(self, context: GeneratorContext) -> str:
        content = files.read(context.workspace.folders.work, self.path)
        return page(context.workspace.masked(content.decode(errors="replace")), self.first_line)[0]


class Write(_FileTool):
    """Create a file, with any folders that it needs, or replace one whole."""

    name: ClassVar[str] = "write"
    content: str

    def use(self, context: GeneratorContext) -> str:
        files.write(context.workspace.folders.work, self.path, self.content.encode())
        return f"Wrote {len(self.content.splitlines())} lines."


class Edit(_FileTool):
    """Replace one span of a file. The old text must occur in it exactly once."""

    name: ClassVar[str] = "edit"
    old: str = Field(min_length=1)
    new: str

    def use(self, context: GeneratorContext) -> str:
        content = files.read(context.workspace.folders.work, self.path)
        old, new = self.old.encode(), self.new.encode()
        if b"\r\n" in content and b"\r" not in old + new:
            # Models write \n even when the file uses \r\n.
            old, new = old.replace(b"\n", b"\r\n"), new.replace(b"\n", b"\r\n")
        if (count := content.count(old)) != 1:
            raise Problem(f"The old text occurs {count} times in {self.path}, not once.")
        files.write(context.workspace.folders.work, self.path, content.replace(old, new))
        return "Edited."


class Test(Tool[GeneratorContext]):
    """Run the project's test command, as the evaluator will."""

    name: ClassVar[str] = "test"

    def use(self, context: GeneratorContext) -> str:
        if not context.workspace.config.recipe.test:
            raise Problem("This project has no test command.")
        return _describe_outcome(context.workspace.run(context.workspace.config.recipe.test))


class Setup(Tool[GeneratorContext]):
    """Run the project's set-up command again, with the network on. Use it after changing
    dependencies."""

    name: ClassVar[str] = "setup"

    def use(self, context: GeneratorContext) -> str:
        if not context.workspace.config.recipe.setup:
            raise Problem("This project has no set-up command.")
        return _describe_outcome(context.workspace.set_up())


class Handoff(Tool[GeneratorContext]):
    """Go on in a fresh context, which gets the task, the files as they are, and these notes.
    Call it when you are told that your context is nearly full."""

    name: ClassVar[str] = "handoff"
    restarts: ClassVar[bool] = True
    notes: str = Field(description="What is done, what is left, and what you have found out")

    def use(self, context: GeneratorContext) -> str:
        files.write(context.workspace.folders.work, HANDOFF_FILE, storable(self.notes).encode())
        return self.notes


class Finish(Tool[GeneratorContext]):
    """Hand in the files as they are now. This ends your work."""

    name: ClassVar[str] = "finish"
    final: ClassVar[bool] = True
    notes: str = Field(description="For the reviewer, in Markdown")
    not_done: list[str] = Field([], description="What was asked for and does not work yet")

    def use(self, context: GeneratorContext) -> str:
        notes = "\n\n".join([self.notes, *(f"Not done: {item}" for item in self.not_done)])
        unanswered = [
            flag.number for flag in context.task.flags if not answer_to(flag.number, notes)
        ]
        left = [
            *self.not_done,
            *(f'Answer "Flag {number}:" in your notes.' for number in unanswered),
        ]
        if left and not context.was_sent_back:
            context.was_sent_back = True
            raise Problem(prompt("work_left", left="\n".join(f"- {item}" for item in left)))
        return notes


class AskForHelp(Tool[GeneratorContext]):
    """Stop and ask a person, when you cannot go on without one. Your files are kept."""

    name: ClassVar[str] = "blocked"
    final: ClassVar[bool] = True
    question: str = Field(description="What stands in the way, and what you need from them")

    def use(self, context: GeneratorContext) -> str:
        return self.question


_TOOLS: list[type[Tool[GeneratorContext]]] = [
    Shell,
    Read,
    Write,
    Edit,
    Test,
    Setup,
    Handoff,
    Finish,
    AskForHelp,
]


def generate(session: Session, context: GeneratorContext) -> str:
    """Have the model build in the workspace, and return its notes."""
    workspace = context.workspace

    def record_call(tool: Tool[GeneratorContext], error: Exception | None) -> None:
        subject = workspace.with_nominal_paths(storable(workspace.masked(tool.subject)))
        tested = workspace.checkout.snapshot() if _runs_tests(tool, workspace) and not error else ""
        strayed = isinstance(error, files.OutsideWorkspace)
        call = ToolCall(context.round_number, tool.name, subject[:_SUBJECT_CHARS], strayed, tested)
        context.calls.append(call)

    # Have running commands check the session's clock, so that its time limit ends them too.
    workspace.config = replace(workspace.config, checkpoint=session.check)
    box = Toolbox(_TOOLS, context, record_call)
    final_call = run_agent(session, prompt("generator"), str(context.task), box)
    notes = as_notes(final_call.use(context))
    if isinstance(final_call, AskForHelp):
        raise AgentStuck(f"The generator is blocked, and asks: {notes}")
    return notes


def _runs_tests(tool: Tool[GeneratorContext], workspace: Workspace) -> bool:
    """Whether a call runs the project's tests, by the test tool or by typing the command.

    A typed command counts with or without its report options.
    """
    command = re.sub(r"\s\S*\{(report|coverage)\}.*", "", workspace.config.recipe.test, flags=re.S)
    # The test command must come last, since anything after it could edit the files.
    last = rf"(^|[;&\n])\s*{re.escape(command)}(\s[^;&\n]*(2>&1[^;&\n]*)?)?\s*$"
    is_typed = isinstance(tool, Shell) and bool(command and re.search(last, tool.command))
    return is_typed or isinstance(tool, Test)


def as_notes(text: str) -> str:
    return clipped(storable(text).strip(), limits.TEXT_CHARS)


def _describe_outcome(outcome: Outcome) -> str:
    return f"{outcome.output.rstrip()}\n[The command {outcome.summary}.]".lstrip()
