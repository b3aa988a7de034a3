"""Carries what headings and introductions say down to the items beneath them."""

import re
from dataclasses import dataclass, replace

from reviews.formats.rubric import cues, sentences
from reviews.formats.rubric.cues import Cue
from reviews.formats.rubric.outline import Block
from reviews.formats.rubric.scores import Scale
from reviews.values import Kind, Line

_ASIDES = (Cue.GUIDANCE, Cue.LEGEND, Cue.FORM)
_PROHIBITIONS = (Cue.REJECT_IF, Cue.FORBIDDEN)


@dataclass(frozen=True)
class Scope:
    # The nearest heading, to whose scored lines a pass mark or a legend applies first.
    section: Block | None = None
    cue: Cue = Cue.NONE
    # The words that gave the cue.
    label: str = ""
    # Words without which an item would mean something else. They are put before it.
    openings: tuple[str, ...] = ()
    only_notes: bool = False
    enabled: bool = True
    # If there is one, every item is scored on it.
    scale: Scale | None = None

    @property
    def is_aside(self) -> bool:
        """Whether its items are something other than criteria."""
        return self.cue in _ASIDES

    @property
    def forbids(self) -> bool:
        return self.cue in _PROHIBITIONS

    def under(self, cue: Cue, label: str) -> "Scope":
        """Return the scope of what stands beneath a label."""
        if cue is Cue.NONE or self.cue is Cue.FORM:
            return self
        if self.is_aside and cue not in (*_ASIDES, *_PROHIBITIONS):
            return self
        if cue is Cue.REQUIRED:
            return replace(self, cue=cue, label=label, only_notes=False)
        # "Nice to have" or "It must" ends a prohibition. "Minor" or "Issues" only divides it.
        inner = replace(self, cue=Cue.NONE) if cues.asks_for_something(label) else self
        if cue is Cue.OPTIONAL:
            return replace(inner, only_notes=True)
        if cue is Cue.CONDITION:
            return inner.opened_by(label)
        return self if self.forbids and cue is Cue.UNCLEAR else replace(self, cue=cue, label=label)

    def opened_by(self, label: str) -> "Scope":
        return replace(self, openings=(*self.openings, label))

    def line_for(self, text: str) -> tuple[Line, str]:
        """Return the line that an item stands for here, and a warning if that is in doubt."""
        line, warning = sentences.line_from(text), ""
        is_program = line.kind is not Kind.JUDGE
        opened = ": ".join([*self.openings, text])
        if self.cue is Cue.FORBIDDEN and (cues.forbids_by_itself(text) or line.check):
            pass
        elif self.cue is Cue.FORBIDDEN and cues.plain(text).startswith("no "):
            line = sentences.judged_line(f"{self.label}: {opened}")
            warning = (
                f"Under “{self.label}”, this may be the rule or the fault. Reword it to say which."
            )
        elif self.cue is Cue.FORBIDDEN:
            line = sentences.judged_line(f"Must not occur ({self.label}): {opened}")
        elif self.cue is Cue.REJECT_IF:
            runs_on = opened[:1].islower() and re.search(
                r"(not|n.t|never|it|no)$", self.label, re.I
            )
            line = sentences.judged_line(f"{self.label}{' ' if runs_on else ': '}{opened}")
        elif self.cue is Cue.UNCLEAR and not is_program:
            line = sentences.judged_line(f"{self.label}: {opened}")
        elif self.openings and (not is_program or any(map(_qualifies, self.openings))):
            line = sentences.judged_line(opened)
        elif not is_program and cues.names_faults(text):
            line = sentences.judged_line(f"Review for: {text}")
            warning = (
                "This seems to name a fault, not a rule, so the judge is asked to look for it."
            )
        if line.kind is Kind.JUDGE:
            line = replace(line, key=f"not {text}" if self.forbids else text)
        return replace(line, only_notes=self.only_notes, enabled=self.enabled), warning


def _qualifies(opening: str) -> bool:
    """Return whether these words change what a program would have to check."""
    return cues.cue_of(opening) is Cue.CONDITION or cues.is_negative(opening)
