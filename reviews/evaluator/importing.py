"""Works out the rubric that importing a file gives, and the preview that a person reads first."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from textwrap import shorten

from reviews.evaluator import advice
from reviews.evaluator.checkers import checker_of, require_valid
from reviews.evaluator.presets import DEFAULT_LINES, READY_MADE
from reviews.evaluator.versions import Difference, differences
from reviews.formats.rubric.keys import free_key
from reviews.formats.rubric.parts import Fate, Part, Reading
from reviews.text import listed, plural
from reviews.values import Kind, Line, RubricText

_DEFAULT_KEYS = {line.key for line in DEFAULT_LINES}
_EXCERPT_CHARS = 200


@dataclass(frozen=True)
class ShownPart:
    part: Part

    @property
    def excerpt(self) -> str:
        return shorten(self.part.text, _EXCERPT_CHARS, placeholder="…")

    @property
    def checked_by(self) -> str:
        """Who checks the part's line, and with which settings."""
        line = self.part.line
        assert line
        said = [checker_of(line).label + (f": {line.command}" if line.command else "")]
        if line.kind is Kind.SCORED:
            said.append(f"weight {line.weight:g}, passes at {line.threshold:g}")
        if line.only_notes:
            said.append("only notes")
        if not line.enabled:
            said.append("switched off")
        return "; ".join(said)

    @property
    def offer(self) -> Line | None:
        """A line that a program checks, and that may mean the same as the part's."""
        line = self.part.line
        if line is None or line.kind is not Kind.JUDGE or line.key in READY_MADE:
            return None
        return advice.program_for(line.text)


@dataclass(frozen=True)
class Import:
    reading: Reading
    before: RubricText
    after: RubricText
    replaces: bool
    # The lines that stay although the file does not have them.
    kept: tuple[Line, ...]

    @classmethod
    def of(cls, reading: Reading, current: RubricText, replaces: bool = False) -> "Import":
        """Add the file to the default lines and those that programs check, or replace them all."""
        for line in reading.text.lines:
            require_valid(line)
        if replaces or reading.is_export:
            return cls(reading, current, reading.text, True, ())
        staying = [line for line in current.lines if _stays(line)]
        lines = {line.key: line for line in staying}
        parts = tuple(_added_to(lines, staying, part) for part in reading.parts)
        after = RubricText(
            tuple(lines.values()),
            reading.text.instructions or current.instructions,
            reading.text.judge_model or current.judge_model,
        )
        from_file = {part.line.key for part in parts if part.line}
        kept = tuple(line for line in staying if line.key not in from_file)
        return cls(replace(reading, parts=parts), current, after, False, kept)

    @property
    def parts(self) -> list[ShownPart]:
        return list(map(ShownPart, self.reading.parts))

    @property
    def summary(self) -> str:
        parts = self.reading.parts
        left_out = sum(part.fate is Fate.LEFT_OUT for part in parts)
        warnings = sum(bool(part.warning) for part in parts)
        return (
            f"The file gives {plural(len(self.reading.text.lines), 'line')}, with "
            f"{plural(left_out, 'part')} left out and {plural(warnings, 'warning')}."
        )

    @property
    def effect(self) -> str:
        if self.reading.is_export:
            return "It is an export of harnessweb's, so it replaces the whole rubric."
        if self.replaces:
            return "It replaces the whole rubric."
        if not self.kept:
            return "No other line stays."
        return f"The rubric keeps {plural(len(self.kept), 'line')} beside it."

    @property
    def need_a_model(self) -> list[Line]:
        """The file's lines that leave every verdict incomplete unless the judge can be asked."""
        lines = (part.line for part in self.reading.parts if part.line)
        return [ln for ln in lines if ln.kind.asks_judge and _decides(ln) and not ln.default]

    @property
    def losses(self) -> list[Difference]:
        """What the import removes from the rubric, or changes in it."""
        return [each for each in differences(self.before, self.after) if each.action != "added"]

    def as_text(self, in_full: bool = True) -> Iterator[str]:
        """Yield the preview's lines. The short form has only what is left out or in doubt."""
        for shown in self.parts:
            if in_full or shown.part.warning or shown.part.fate is Fate.LEFT_OUT:
                yield f"{shown.part.number:4}  {shown.part.fate:13}  {shown.excerpt}"
                yield from (f"{'':21}{text}" for text in _remarks_on(shown) if text)
        yield f"{self.summary} {self.effect}"
        if self.need_a_model:
            yield f"The judge checks {plural(len(self.need_a_model), 'line')}, and needs a model."
        for line in self.kept if in_full else ():
            yield f"Kept: {line.text}"
        for each in self.losses if in_full else ():
            names = listed([name for name, _, _ in each.details])
            yield f"{each.action.capitalize()}: {each.subject}" + (f" ({names})" if names else "")


def _remarks_on(shown: ShownPart) -> Iterator[str]:
    part = shown.part
    if part.line:
        yield "" if part.line.text == part.text else f"Reads: {part.line.text}"
        yield f"Checked by: {shown.checked_by}"
    yield part.explanation
    if part.warning:
        yield f"Warning: {part.warning}"
    if offer := shown.offer:
        setting = f"check: {offer.checker}" if offer.key else f"run: {offer.command or 'COMMAND'}"
        yield f"A program could check this. To use it, write beneath the line: - {setting}"


def _stays(line: Line) -> bool:
    is_read = line.kind.asks_judge or line.kind is Kind.PERSON
    return line.key in _DEFAULT_KEYS or not is_read


def _added_to(lines: dict[str, Line], staying: list[Line], part: Part) -> Part:
    """Put a part's line among `lines`. It never weakens a line that stays."""
    if (line := part.line) is None:
        return part
    twin = next((each for each in staying if _asks_the_same(line, each)), None)
    if twin is None:
        if line.key in lines and not _updates(line, staying):
            line = replace(line, key=free_key(line.key, list(lines)))
    elif _decides(line):
        line = replace(twin, text=line.text, enabled=True, default=False, only_notes=False)
    elif (twin.enabled, twin.only_notes) == (line.enabled, line.only_notes):
        line = twin
    else:
        warning = "The rubric has this line already, and it stays as it is."
        return replace(part, line=lines[twin.key], warning=warning)
    if line.key not in _DEFAULT_KEYS:
        lines.pop(line.key, None)  # The file's own lines follow in the file's order.
    lines[line.key] = line
    return replace(part, line=line)


def _updates(line: Line, staying: list[Line]) -> bool:
    """Return whether a line gives new settings to a check that is no default, such as `size`."""
    is_there = any(old.key == old.check == line.key == line.check for old in staying)
    return is_there and line.key not in _DEFAULT_KEYS and _decides(line)


def _decides(line: Line) -> bool:
    return line.enabled and not line.only_notes


def _asks_the_same(new: Line, old: Line) -> bool:
    """Return whether a file's line is an existing one, with no other settings than that has."""
    return (
        (new.checker, new.command) == (old.checker, old.command)
        and (not new.kind.asks_judge or new.text == old.text)
        and new.options.items() <= old.options.items()
        and new.paths in ((), old.paths)
    )
