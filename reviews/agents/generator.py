"""The generator: a model with a shell and an editor."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import ClassVar

from pydantic import Field

from reviews import limits
from reviews.agents import browser_tools, images
from reviews.agents.discussions import answer_to
from reviews.agents.loop import run_agent
from reviews.agents.prompts import prompt
from reviews.agents.session import Session
from reviews.agents.task import Task
from reviews.agents.toolbox import Toolbox
from reviews.agents.tools import Tool, describe_outcome, page
from reviews.errors import AgentStuck, Problem
from reviews.text import clipped, plural, storable
from reviews.values import ToolCall
from reviews.workspace import files
from reviews.workspace.checkout import HANDOFF_FILE
from reviews.workspace.command_runner import CommandRunner
from reviews.workspace.workspace import Workspace

_SUBJECT_CHARS = 2_000
_SUMMARY_CHARS = 500


@dataclass
class GeneratorContext:
    """The generator's workspace and task, and the record of its tool calls."""

    workspace: Workspace
    task: Task
    round_number: int
    calls: list[ToolCall] = field(default_factory=list)
    # Whether `finish` has been refused for unfinished work. That happens only once.
    was_sent_back: bool = False
    # The longest that a tool's answer may be.
    answer_chars: int = limits.TOOL_RESULT_CHARS
    _app_session: browser_tools.AppSession | None = field(default=None, init=False)

    @property
    def app_session(self) -> browser_tools.AppSession:
        if self._app_session is None:
            raise Problem("Open a page first.")
        return self._app_session

    def update_app(self) -> None:
        """Have the app run on a copy of the files as they are now, as it will for the evaluator.

        It runs on a copy so that the data that it writes stays out of the change.
        """
        commit = self._commit_of_files()
        if self._app_session is None or self._app_session.commit != commit:
            self.close_app()
            runner = CommandRunner(self.workspace.config)
            self._app_session = browser_tools.AppSession(runner, commit)

    def notice_edits(self) -> None:
        if self._app_session:
            self._app_session.is_stale = self._app_session.commit != self._commit_of_files()

    def _commit_of_files(self) -> str:
        checkout = self.workspace.checkout
        return checkout.clone.commit(checkout.snapshot(), [checkout.commit], "Try", timeless=True)

    def close_app(self) -> None:
        if self._app_session:
            self._app_session.command_runner.close()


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
        return describe_outcome(context.workspace.run(self.command, by_agent=True))


class _FileTool(Tool[GeneratorContext]):
    path: str = Field(description="Relative to the repository's root")

    @property
    def subject(self) -> str:
        return self.path


class Read(_FileTool):
    """Read a text file, with line numbers, or look at an image."""

    name: ClassVar[str] = "read"
    first_line: int = 1

    def use(self, context: GeneratorContext) -> str:
        if images.is_image(self.path):
            return f"This is the image {self.path}."
        content = files.read(context.workspace.folders.work, self.path)
        text = context.workspace.masked(content.decode(errors="replace"))
        return page(text, self.first_line, context.answer_chars)[0]

    def picture(self, context: GeneratorContext) -> bytes | None:
        if not images.is_image(self.path):
            return None
        work = context.workspace.folders.work
        return images.as_png(files.read(work, self.path, limits.IMAGE_BYTES))


class Write(_FileTool):
    """Create a file, with any folders that it needs, or replace one whole."""

    name: ClassVar[str] = "write"
    content: str

    def use(self, context: GeneratorContext) -> str:
        files.write(context.workspace.folders.work, self.path, self.content.encode())
        return f"Wrote {plural(len(self.content.splitlines()), 'line')}."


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
        return describe_outcome(context.workspace.run(context.workspace.config.recipe.test))


class Check(Tool[GeneratorContext]):
    """Run the commands that your task lists under "How it will be checked", as the evaluator
    will. The lines there that name no command are checked only after you finish."""

    name: ClassVar[str] = "check"
    line: str = Field("", description="The key of one line. Leave it out to run them all")

    @property
    def subject(self) -> str:
        return self.line

    def commands(self, context: GeneratorContext) -> dict[str, str]:
        known = context.task.commands
        return {key: command for key, command in known.items() if self.line in ("", key)}

    def use(self, context: GeneratorContext) -> str:
        if not (commands := self.commands(context)):
            raise Problem(f"The lines with a command are {', '.join(context.task.commands)}.")
        answers = []
        for key, command in commands.items():
            outcome = context.workspace.run(command)
            # Of several commands, one that passes gets room only for its summary.
            is_brief = outcome.ok and not self.line
            room = _SUMMARY_CHARS if is_brief else context.answer_chars // len(commands)
            answers.append(f"## {key}\n{clipped(describe_outcome(outcome), room)}")
        return "\n".join(answers)


class Setup(Tool[GeneratorContext]):
    """Install the dependencies again, with the network on, and bring the lock files up to date.
    Use it after editing a manifest."""

    name: ClassVar[str] = "setup"

    def use(self, context: GeneratorContext) -> str:
        if not context.workspace.config.recipe.setup:
            raise Problem("This project has no set-up command.")
        return describe_outcome(context.workspace.update_dependencies())


class Handoff(Tool[GeneratorContext]):
    """Go on in a fresh context, which gets the task, the files as they are, and these notes.
    Call it when you are told that your context is nearly full."""

    name: ClassVar[str] = "handoff"
    restarts: ClassVar[bool] = True
    notes: str = Field(description="What is done, what is left, and what you have found out")

    def use(self, context: GeneratorContext) -> str:
        _write_handoff(context, self.notes)
        return self.notes


def _write_handoff(context: GeneratorContext, text: str) -> None:
    files.write(context.workspace.folders.work, HANDOFF_FILE, storable(text).encode())


class Finish(Tool[GeneratorContext]):
    """Hand in the files as they are now. This ends your work."""

    name: ClassVar[str] = "finish"
    final: ClassVar[bool] = True
    notes: str = Field(description="For the reviewer, in Markdown")
    not_done: list[str] = Field([], description="What was asked for and does not work yet")
    learned: str = Field(
        "",
        description="For yourself, if the work comes back: where things are, and what to avoid. "
        "It replaces what you wrote down earlier",
    )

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
        if self.learned:
            # The round is handed in even where a file called "harness" is in the way.
            with suppress(Problem, OSError):
                _write_handoff(context, self.learned)
        return notes


class AskForHelp(Tool[GeneratorContext]):
    """Stop and ask a person, when you cannot go on without one. Your files are kept."""

    name: ClassVar[str] = "blocked"
    final: ClassVar[bool] = True
    question: str = Field(description="What stands in the way, and what you need from them")

    def use(self, context: GeneratorContext) -> str:
        return self.question


def tools_for(has_commands: bool, has_app: bool) -> list[type[Tool[GeneratorContext]]]:
    checking: list[type[Tool[GeneratorContext]]] = [Check] if has_commands else []
    using = browser_tools.tools() if has_app else []
    return [Shell, Read, Write, Edit, Test, *checking, Setup, *using, Handoff, Finish, AskForHelp]


def system_prompt(has_app: bool) -> str:
    return prompt("generator", trying=prompt("generator_app" if has_app else "generator_server"))


def generate(session: Session, context: GeneratorContext) -> str:
    """Have the model build in the workspace, and return its notes."""
    workspace = context.workspace

    def record_call(tool: Tool[GeneratorContext], error: Exception | None) -> None:
        subject = workspace.with_nominal_paths(storable(workspace.masked(tool.subject)))
        tested = workspace.checkout.snapshot() if _runs_tests(tool, context) and not error else ""
        strayed = isinstance(error, files.OutsideWorkspace)
        call = ToolCall(context.round_number, tool.name, subject[:_SUBJECT_CHARS], strayed, tested)
        context.calls.append(call)
        if isinstance(tool, Shell | Write | Edit):
            context.notice_edits()

    # Have running commands check the session's clock, so that its time limit ends them too.
    workspace.config = replace(workspace.config, checkpoint=session.check)
    context.answer_chars, has_app = session.answer_chars, bool(workspace.config.recipe.start)
    box = Toolbox(tools_for(bool(context.task.commands), has_app), context, record_call)
    try:
        final_call = run_agent(session, system_prompt(has_app), str(context.task), box)
    finally:
        context.close_app()
    notes = as_notes(final_call.use(context))
    if isinstance(final_call, AskForHelp):
        raise AgentStuck(f"The generator is blocked, and asks: {notes}")
    return notes


def _runs_tests(tool: Tool[GeneratorContext], context: GeneratorContext) -> bool:
    """Whether a call runs the project's tests, by a tool for that or by typing the command.

    A typed command counts with or without its report options.
    """
    test = context.workspace.config.recipe.test
    if isinstance(tool, Check):
        return test in tool.commands(context).values()
    command = re.sub(r"\s\S*\{(report|coverage)\}.*", "", test, flags=re.S)
    # The test command must come last, since anything after it could edit the files.
    last = rf"(^|[;&\n])\s*{re.escape(command)}(\s[^;&\n]*(2>&1[^;&\n]*)?)?\s*$"
    is_typed = isinstance(tool, Shell) and bool(command and re.search(last, tool.command))
    return is_typed or isinstance(tool, Test)


def as_notes(text: str) -> str:
    return clipped(storable(text).strip(), limits.TEXT_CHARS)
