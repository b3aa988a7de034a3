"""The words that every form of a report uses for a verdict, a line's status and a group."""

from collections.abc import Iterator, Sequence

from reviews.evaluator.checkers import only_notes
from reviews.evaluator.groups import Group
from reviews.evaluator.report import Report
from reviews.evidence import StepEvidence
from reviews.text import listed, plural
from reviews.values import Level, Line, Result, Status, Verdict

# The label of a detail that is a command.
REPRODUCED_WITH = "Reproduced with"


def headline(report: Report) -> str:
    """Return the verdict in capitals, with its score and what an incomplete one waits for."""
    asides = [] if report.score is None else [f"score {report.score:g}"]
    if report.verdict is Verdict.INCOMPLETE and report.to_confirm:
        asides.append(changes_to_confirm(len(report.to_confirm)))
    return report.verdict.upper() + (f" ({', '.join(asides)})" if asides else "")


def changes_to_confirm(count: int) -> str:
    return f"{plural(count, 'change')} to confirm"


def heading_for(to_confirm: Sequence[Group]) -> str:
    shows_behaviour = any(group.lead.is_about_behaviour for group in to_confirm)
    return "What behaves differently" if shows_behaviour else "What to confirm"


def one_line(group: Group) -> str:
    """Return a change to confirm as its place with its before and after, if it has those."""
    lead = group.lead
    if not lead.is_about_behaviour:
        return str(lead)
    change = " → ".join(" ".join(side.split()) or "(nothing)" for side in (lead.before, lead.after))
    return f"{lead.place}: {change}" if lead.place else change


def status_word(line: Line, result: Result) -> str:
    if only_notes(line) and result.status.holds and not _is_clear(line, result):
        return "note"
    waits_for_confirmation = result.status is Status.PENDING and result.findings
    return "confirm" if waits_for_confirmation else result.status.replace("_", " ")


def _is_clear(line: Line, result: Result) -> bool:
    """Return whether a line that only notes found nothing. Test strength must have tried a bug."""
    return bool(line.only_notes or result.figures.get("tried")) and not result.findings


def groups_to_show(report: Report, line: Line) -> list[Group]:
    """Return the groups to list under a line: those that begin there, and need no confirmation."""
    groups = (*(g for g in report.groups if g.level is not Level.CONFIRM), *report.waived_groups)
    return [group for group in groups if group.members[0][0] == line]


def details_of(group: Group, notes: str) -> Iterator[tuple[str, str]]:
    """Yield, as a label and a text, each thing that is known of a group besides its message."""
    lead = group.lead
    if lead.is_about_behaviour:
        yield "Before", lead.before or "(nothing)"
        yield "After", lead.after or "(nothing)"
    if places := other_places(group):
        yield "Also at", listed(places, 5)
    if explanation := group.explanation_in(notes):
        yield "The builder says", explanation
    if group.judge_view:
        yield "The judge says", group.judge_view
    if lead.reproduction:
        yield REPRODUCED_WITH, lead.reproduction.command
        yield "Which prints", lead.reproduction.shows
    if lead.second_look:
        yield "Not proved by a command", lead.second_look


def other_places(group: Group) -> list[str]:
    """Return where else the group's cause shows. Two lines often find one test twice."""
    line = next(line for line, finding in group.members if finding is group.lead)
    places = (finding.place for other, finding in group.members if other == line)
    return [place for place in dict.fromkeys(places) if place not in ("", group.lead.place)]


def places_of(step: StepEvidence) -> tuple[str, str]:
    """Return where a step's code is, and where its tests are."""
    code, tests = (listed([each.place for each in part]) for part in (step.code, step.tests))
    return code or "none found", tests or "none found"
