"""The prompts of the judge and of its second look, sized to fit the project's context."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from textwrap import indent

from reviews.agents.judge.context import NO_LINE, Brief, Claim, JudgeContext
from reviews.agents.prompts import describe, prompt
from reviews.formats.paths import is_generated
from reviews.git.change import Change
from reviews.git.process import decode
from reviews.text import clipped, listed
from reviews.values import Kind, Line, Status

_NOTHING_ASKED = "No feature text was given. Hold the change to what the builder's notes claim."
# Beside the diff, no one part of the task takes more than this share of the context.
_PART_SHARE = 0.08
_FILES_SINCE = 200


def judge_prompt(can_run: bool, has_app: bool) -> str:
    means = [
        prompt("judge_runs") if can_run else "You cannot run anything.",
        prompt("judge_uses") if has_app else prompt("judge_reads"),
    ]
    return prompt("judge", means="\n\n".join(means))


def system(role_prompt: str, brief: Brief) -> str:
    """Return a system prompt with the repository's rules and the project's instructions added."""
    added = brief.instructions and f"The people who run this project add:\n\n{brief.instructions}"
    return _joined(role_prompt, brief.rules, added)


def for_judge(context: JudgeContext, context_chars: int) -> str:
    material = _Material(context, context_chars)
    lines = "\n".join(f"- {line.key}{_line_suffix(line)}: {line.text}" for line in context.lines)
    return _joined(
        _what_was_asked_for(context.brief),
        f"# The lines to answer\n\n{lines}",
        *_further_instructions(context),
        material.whole("Your earlier findings", "findings", _earlier_findings(context)),
        material.whole("The open flags", "flags", _flags(context.brief)),
        *material.about_the_change(),
        material.part("What has changed since your last review", "since", _since_then(context)),
    )


def _since_then(context: JudgeContext) -> str:
    clone, earlier = context.change.clone, context.brief.earlier.head
    if not (earlier and clone.has(earlier)):
        return ""
    since = Change(clone, earlier, context.change.head)
    own = [path for file in since.files if not is_generated(file.path) for path in file.paths]
    return decode(since.patch(*own[:_FILES_SINCE], context=1)) if own else ""


def _further_instructions(context: JudgeContext) -> list[str]:
    """Return the instructions that only some tasks need."""
    brief = context.brief
    is_needed = {
        "judge_scored": any(line.kind is Kind.SCORED for line in context.lines),
        "judge_spec": brief.spec,
        "judge_rules": brief.rules,
        "judge_steps": brief.feature and brief.feature.steps,
        "judge_changes": brief.changes,
        "judge_later_round": brief.earlier.was_judged,
        "judge_earlier": context.earlier_claims or brief.earlier.flags,
    }
    return [prompt(name) for name, applies in is_needed.items() if applies]


def for_second_look(context: JudgeContext, claims: Sequence[Claim], context_chars: int) -> str:
    material = _Material(context, context_chars)
    return _joined(
        _what_was_asked_for(context.brief),
        *material.about_the_change(),
        material.whole("The faults to rule on", "faults", _faults(context, claims)),
    )


@dataclass(frozen=True)
class _Material:
    """Sets text that the candidate can influence between tags.

    The tags include the head commit's id, so that no text inside can close them early. A commit
    cannot contain its own id, and nor can notes that were written before it.
    """

    context: JudgeContext
    context_chars: int

    def whole(self, heading: str, tag: str, lines: Iterable[str]) -> str:
        text, tag = "\n".join(lines).rstrip(), f"{tag}-{self.context.change.head[:12]}"
        return f"# {heading}\n\n<{tag}>\n{text}\n</{tag}>" if text else ""

    def part(self, heading: str, tag: str, text: str) -> str:
        return self.whole(heading, tag, [clipped(text, int(self.context_chars * _PART_SHARE))])

    def about_the_change(self) -> Iterator[str]:
        context, brief = self.context, self.context.brief
        yield self.part("SPEC.md, from the target branch", "spec", brief.spec)
        yield self.part("What the programs found", "programs", "\n".join(_program_results(brief)))
        yield self.whole("Changes to confirm", "changes", _changes(brief))
        yield self.part("The builder's notes", "notes", context.statement("(notes)"))
        yield self.part("Its tool calls", "trajectory", context.statement("(trajectory)"))
        yield self.part("The changed files", "files", context.statement("(files)"))
        yield self.whole("The diff", "diff", [context.initial_diff(self.context_chars)])
        unread = listed([file.path for file in context.unread()], 500)
        yield self.part("Left out above, to read with the diff tool", "unseen", unread)


def _joined(*sections: str) -> str:
    return "\n\n".join(filter(None, sections))


def _what_was_asked_for(brief: Brief) -> str:
    feature = brief.feature
    is_given = feature and (feature.description or feature.steps)
    return (
        f"# What was asked for\n\n{describe(feature) if feature and is_given else _NOTHING_ASKED}"
    )


def _line_suffix(line: Line) -> str:
    if line.is_about_trajectory:
        return " (about the tool calls)"
    return " (scored)" if line.kind is Kind.SCORED else ""


def _program_results(brief: Brief) -> Iterator[str]:
    recipe = brief.command_runner.config.recipe if brief.command_runner else None
    if recipe and recipe.folder:
        yield f"The project's commands run in the folder {recipe.folder}."
    for line, result in brief.programs:
        command = recipe.command_for(line) if recipe else ""
        ran = (
            f" (`{brief.command_runner.masked(command)}`)"
            if command and brief.command_runner
            else ""
        )
        yield f"- {line.text}{ran}: {result.status}. {result.reason}"
        yield from (f"  - {remark}" for remark in result.remarks)
        if result.status is Status.WAIVED:
            yield from (f"  - A person accepted: {finding}" for finding in result.findings[:20])


def _changes(brief: Brief) -> Iterator[str]:
    for number, change in enumerate(brief.changes, 1):
        yield f"{number}. {change}"
        if change.is_about_behaviour:
            yield indent(f"Before: {change.before}\nAfter: {change.after}", "   ")


def _earlier_findings(context: JudgeContext) -> Iterator[str]:
    for number, claim in enumerate(context.earlier_claims, 1):
        finding = claim.finding
        yield f"finding {number} ({claim.line_key or 'critical'}, {finding.level}): {finding}"
        yield indent(finding.quote, "  > ")
        if finding.reproduction:
            yield "  The harness ran its command on this round, and it still shows the fault."
        elif claim.doubt:
            yield f"  The harness tried to reproduce it on this round. {claim.doubt}"


def _flags(brief: Brief) -> Iterator[str]:
    for flag in brief.earlier.flags:
        yield f"flag {flag.number}, on {flag.place or 'the whole change'}: {flag.text}"
        yield indent(flag.quote, "  > ")


def _faults(context: JudgeContext, claims: Sequence[Claim]) -> Iterator[str]:
    texts = {line.key: f"the rubric's line “{line.text}”" for line in context.lines} | {
        NO_LINE: "no line"
    }
    for number, claim in enumerate(claims, 1):
        finding = claim.finding
        yield f"{number}. Under {texts[claim.line_key]}: {finding}"
        yield indent(finding.quote, "   > ")
        if claim.command:
            yield indent(f"It came with this command:\n{claim.command}", "   ")
        if finding.reproduction:
            yield "   The command fails as was said, but it does so before the change too."
        elif claim.doubt:
            yield f"   {claim.doubt}"
