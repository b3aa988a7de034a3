"""Tells a legend from a table of criteria, and reads a criterion from each row."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from reviews.formats.rubric import cues, scores
from reviews.formats.rubric.cues import plain
from reviews.formats.rubric.outline import Block
from reviews.formats.rubric.scores import Marks


class _Column(Enum):
    WORDS = auto()
    NUMBER = auto()
    WEIGHT = auto()
    THRESHOLD = auto()
    ANCHOR = auto()  # what a score means
    SCORE = auto()  # where a reviewer writes the score
    REQUIRED = auto()
    COMMAND = auto()


_TITLES = {
    _Column.NUMBER: r"#|no|nr|id",
    _Column.WEIGHT: (
        r"weight(?:ing)?(?: %)?|(?:max(?:imum|\.)? )?(?:points|pts|marks)(?: possible)?|max"
        r"(?: score)?"
    ),
    _Column.THRESHOLD: r"pass(?:es)? at|pass(?:ing)? (?:mark|score)|min(?:imum|\.)? score",
    _Column.SCORE: r"(?:score|rating|grade)(?: [\d/].*)?",
    _Column.ANCHOR: rf"(?:score |level )?\d.*|{scores.QUALITIES}",
    _Column.REQUIRED: r"required|mandatory|must pass|block(?:ing|s|er)(?: merge)?|gate|optional",
    _Column.COMMAND: r"commands?|run|script",
}
_SCORING = {_Column.WEIGHT, _Column.THRESHOLD, _Column.ANCHOR, _Column.SCORE}


@dataclass(frozen=True)
class Row:
    name: str
    # The other cells, each after its column's title.
    details: tuple[str, ...]
    # None if the row is not scored.
    marks: Marks | None
    has_anchors: bool
    is_optional: bool
    command: str


def lists_totals(table: Block) -> bool:
    """Return whether the table says what follows from the sum of the scores."""
    return (
        any(map(scores.is_total, table.cells[:2]))
        and not Criteria(table).is_scored
        and all(any(map(scores.is_band, row.cells)) for row in table.children)
    )


def lists_bands(table: Block) -> bool:
    """Return whether each row says what one score means."""
    if lists_totals(table):
        return False
    counts_rows = re.fullmatch(r"#|no|nr|id|step|item|rule|weight.*|", plain(table.cells[0]))
    is_numbered = [row.cells[0].rstrip(".") for row in table.children] == [
        str(number) for number in range(1, len(table.children) + 1)
    ]
    names_scores = re.search(r"score|level|rating|grade|points|band|scale", plain(table.cells[0]))
    has_criteria = any(re.match("criteri|weight", plain(title)) for title in table.cells[1:])
    if counts_rows or ((is_numbered or has_criteria) and not names_scores):
        return False
    if has_criteria and len(table.children) > len({row.cells[0] for row in table.children}):
        return False
    return bool(table.children) and all(scores.is_band(row.cells[0]) for row in table.children)


def lists_outcomes(table: Block) -> bool:
    """Return whether each row explains a verdict, a grade or a severity."""
    names = [row.cells[0] for row in table.children]
    has_criteria = any(re.match("criteri|rule|check", plain(title)) for title in table.cells[1:])
    is_verdicts = re.match("verdict|decision|outcome|result|grade", plain(table.cells[0]))
    if (has_criteria or Criteria(table).is_scored) and not is_verdicts:
        return False
    return len(set(names)) == len(names) > 1 and all(map(cues.is_outcome, names))


class Criteria:
    """A table whose rows are criteria."""

    def __init__(self, table: Block) -> None:
        self._table = table
        self._columns = [self._column(index) for index in range(len(table.cells))]
        self.is_scored = not _SCORING.isdisjoint(self._columns)
        for index, title in enumerate(table.cells):
            # In a table without scores, a threshold is a limit on something else.
            if self.is_scored and re.fullmatch(r"(?:hard )?threshold|min(?:imum)?", plain(title)):
                self._columns[index] = _Column.THRESHOLD

    @property
    def title(self) -> str:
        """The title of the column that names the criteria."""
        return next(iter(self._titles(_Column.WORDS)), "")

    @property
    def unused_columns(self) -> list[str]:
        """The titles of the columns that a reviewer fills in."""
        titles = enumerate(self._table.cells)
        empty = (title for index, title in titles if title and not self._values(index))
        return list(dict.fromkeys([*self._titles(_Column.SCORE), *empty]))

    def read(self, row: Block) -> Row:
        cells = dict.fromkeys(_Column, "") | {c: value for c, _, value in self._cells(row)}
        worded = [cell for cell in self._cells(row) if cell[0] in (_Column.WORDS, _Column.ANCHOR)]
        command = cells[_Column.COMMAND].strip("`")
        if not (worded or command):
            raise row.problem(f"The row “{row.text}” names nothing to check.")
        name, marks = scores.split_marks(worded[0][2] if worded else f"`{command}` passes")
        scale = scores.scale_in(" ".join(self._titles(_Column.SCORE)))
        marks = Marks(
            cells[_Column.WEIGHT] or marks.weight,
            cells[_Column.THRESHOLD] or marks.threshold,
            scale or scores.scale_of(self._titles(_Column.ANCHOR)) or marks.scale,
        )
        return Row(
            name,
            tuple(f"{title}: {value}" if title else value for _, title, value in worded[1:]),
            marks if self.is_scored or marks else None,
            bool(cells[_Column.ANCHOR]),
            any(_is_optional(t, v) for c, t, v in self._cells(row) if c is _Column.REQUIRED),
            command,
        )

    def _cells(self, row: Block) -> Iterator[tuple[_Column, str, str]]:
        cells = zip(self._columns, self._table.cells, row.cells, strict=True)
        return (cell for cell in cells if cell[2].strip("-\u2013\u2014_ "))

    def _titles(self, wanted: _Column) -> list[str]:
        columns = zip(self._columns, self._table.cells, strict=True)
        return [title for column, title in columns if column is wanted]

    def _values(self, index: int) -> list[str]:
        return [row.cells[index] for row in self._table.children if row.cells[index]]

    def _column(self, index: int) -> _Column:
        title = re.sub(r" ?\([^()]*\)|\?", "", plain(self._table.cells[index]))
        values = list(map(plain, self._values(index)))
        column = next((c for c, names in _TITLES.items() if re.fullmatch(names, title)), None)
        if column is _Column.COMMAND:
            is_code = all(re.fullmatch(r"`[^`]+`|\W*", value) for value in self._values(index))
            return column if is_code else _Column.WORDS
        if column in (_Column.NUMBER, _Column.REQUIRED) and any(len(v) > 15 for v in values):
            return _Column.WORDS
        if column is _Column.SCORE and any(re.search(r"[a-z]{3}", value) for value in values):
            return _Column.WORDS
        if column is None and values:
            if index == 0 and all(value.isdigit() for value in values):
                return _Column.NUMBER
            levels = (v for v in values if v not in ("must", "required", "blocking", "mandatory"))
            if all(map(cues.is_optional, levels)):
                return _Column.REQUIRED
        return column or _Column.WORDS


def _is_optional(title: str, value: str) -> bool:
    word = plain(value)
    if plain(title).startswith("optional"):
        return word in ("yes", "y", "true", "x", "✓", "✅") or cues.is_optional(word)
    return word in ("no", "n", "false", "✗", "❌") or cues.is_optional(word)
