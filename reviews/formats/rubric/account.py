"""Collects what the reader finds, and then applies legends and pass marks to the scored lines."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from reviews import limits
from reviews.errors import Problem
from reviews.formats.rubric import scores
from reviews.formats.rubric.keys import free_key
from reviews.formats.rubric.outline import Block
from reviews.formats.rubric.parts import Fate, Part, Reading
from reviews.formats.rubric.scores import OUR_SCALE, Marks, PassMark, Scale
from reviews.text import listed
from reviews.values import Line, RubricText


@dataclass
class Scored:
    """A scored line, until the whole file has been read."""

    part: Part
    block: Block
    section: Block | None
    name: str
    marks: Marks
    has_anchors: bool


@dataclass
class Legend:
    part: Part
    section: Block | None
    bands: list[str]


@dataclass
class StatedMark:
    part: Part
    block: Block
    section: Block | None
    mark: PassMark


@dataclass
class Account:
    parts: list[Part] = field(default_factory=list)
    scored: list[Scored] = field(default_factory=list)
    legends: list[Legend] = field(default_factory=list)
    pass_marks: list[StatedMark] = field(default_factory=list)
    # The scale that the file's prose names, if it names one.
    scale: Scale | None = None
    judge_model: str = ""
    exported_lines: int = 0
    _keys: list[str] = field(default_factory=list)

    def add(
        self, block: Block, fate: Fate, explanation: str = "", warning: str = "", text: str = ""
    ) -> Part:
        self.parts.append(Part(block.number, text or block.text, fate, explanation, warning))
        return self.parts[-1]

    def add_line(self, block: Block, line: Line, warning: str = "") -> Part:
        if len(self._keys) == limits.RUBRIC_LINES:
            raise Problem(f"The rubric has more than {limits.RUBRIC_LINES} lines.")
        is_usable = re.fullmatch(r"[a-z0-9_-]{1,100}", line.key) and line.key not in self._keys
        self._keys.append(line.key if is_usable else free_key(line.key, self._keys))
        part = self.add(block, Fate.LINE, warning=warning)
        part.line = replace(line, key=self._keys[-1])
        return part

    def reading(self, has_our_title: bool) -> Reading:
        if not self._keys:
            raise Problem("The rubric has no lines. Write each as a list item or a table row.")
        for each in self.scored:
            self._finish(each)
        parts = sorted(self.parts, key=lambda part: part.number)
        lines = tuple(part.line for part in parts if part.line)
        instructions = "\n\n".join(part.text for part in parts if part.fate is Fate.INSTRUCTIONS)
        is_export = has_our_title and 2 * self.exported_lines >= len(lines)
        return Reading(RubricText(lines, instructions, self.judge_model), tuple(parts), is_export)

    def _finish(self, scored: Scored) -> None:
        line, marks = scored.part.line, scored.marks
        assert line
        legend = None if scored.has_anchors else self._legend_for(scored)
        legend_scale = legend and scores.scale_of(legend.bands)
        scale = marks.scale or legend_scale or self.scale or OUR_SCALE
        said = [line.text]
        if legend and legend_scale in (scale, None):
            said += legend.bands
            legend.part.fate = Fate.CONTEXT
            legend.part.explanation = "A legend. Each scored line says what these scores mean."
        if scale != OUR_SCALE:
            low, high = scale
            said.append(
                f"Its scale of {low:g} to {high:g} stands for scores of 1 to 5, in proportion"
            )
            scored.part.explanation = f"Its scale of {low:g} to {high:g} becomes 1 to 5."
        if marks.weight:
            line = replace(line, weight=scores.weight(marks.weight, scored.name, scored.block))
        if marks.threshold:
            mark = scores.threshold(marks.threshold, scored.name, scored.block, scale)
            line = replace(line, threshold=mark)
        elif stated := self._pass_mark_for(scored):
            value, scale = stated.mark.value, stated.mark.scale or scale
            line = replace(
                line, threshold=scores.threshold(value, scored.name, stated.block, scale)
            )
            stated.part.fate, stated.part.warning = Fate.CONTEXT, ""
            stated.part.explanation = "The pass mark of scored lines that have none of their own."
        scored.part.line = replace(line, text=joined(said))

    def _legend_for(self, scored: Scored) -> Legend | None:
        """Return the legend of the line's own section, or else the first for single scores."""
        own = (legend for legend in self.legends if legend.section is scored.section)
        general = (legend for legend in self.legends if not self._has_scores(legend.section))
        usable = (
            legend
            for legend in (*own, *general)
            if (scores.scale_of(legend.bands) or OUR_SCALE)[1] <= 10
        )
        return next(usable, None)

    def _pass_mark_for(self, scored: Scored) -> StatedMark | None:
        """Return the mark that names the line, or else its section's, or else the whole file's."""
        subject = scores.subject_for(scored.name)
        named = [m for m in self.pass_marks if subject and self._names(m.mark, subject)]
        general = [m for m in self.pass_marks if not m.mark.subject]
        own = [m for m in general if m.section is scored.section]
        found = named or own or [m for m in general if not self._has_scores(m.section)]
        if len({stated.mark.value for stated in found}) > 1:
            numbers = listed([str(stated.block.number) for stated in found])
            raise Problem(
                f"The rubric gives “{scored.name}” different pass marks, on lines {numbers}. "
                "Keep one, or give each line its own."
            )
        return found[0] if found else None

    def _names(self, mark: PassMark, subject: str) -> bool:
        """Return whether a pass mark is about this criterion, and about nothing but criteria."""
        known = {word for each in self.scored for word in scores.subject_for(each.name).split()}
        return f" {subject} " in f" {mark.subject} " and known.issuperset(mark.subject.split())

    def _has_scores(self, section: Block | None) -> bool:
        """Return whether a section without subsections has scored lines of its own."""
        is_innermost = section is not None and not any(child.level for child in section.children)
        return is_innermost and any(each.section is section for each in self.scored)


def joined(sentences: Sequence[str]) -> str:
    """Join texts as sentences. A single text stays as it is."""
    if len(sentences) == 1:
        return sentences[0]
    return " ".join(text if text.endswith(tuple(".?!:")) else f"{text}." for text in sentences)
