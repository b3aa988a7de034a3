"""Answers questions about how blocks stand together, such as whether a list is a legend."""

import re
from collections.abc import Sequence

from reviews.formats.rubric import cues, scores, settings, tables
from reviews.formats.rubric.cues import Cue
from reviews.formats.rubric.outline import Block, Shape
from reviews.formats.rubric.scope import Scope


def is_title(headings: list[Block]) -> bool:
    """Return whether the first of the outermost headings names the document."""
    first = headings[0]
    is_above_all = len(headings) == 1 and (first.level == 1 or any(c.level for c in first.children))
    return is_above_all or (first.level == 1 and cues.is_collective(first.text))


def cue_of_heading(heading: Block, label: str) -> Cue:
    """Return what a heading says of its items. One that is a rule in itself says nothing."""
    cue = cues.cue_of(label)
    is_long = len(label.split()) > 2
    if cue is Cue.UNCLEAR and (
        cues.is_statement(label) or (is_long and not has_structure(heading))
    ):
        return Cue.NONE
    return Cue.NONE if is_long and not heading.children and cues.is_statement(label) else cue


def is_plain_item(block: Block) -> bool:
    return block.shape is Shape.ITEM and not block.children


def is_box(block: Block) -> bool:
    """Return whether an item is a verdict to tick, with no words that explain it."""
    return is_plain_item(block) and len(block.text.split()) <= 3 and cues.is_outcome(block.text)


def has_only_boxes(block: Block) -> bool:
    return all(map(is_box, block.children))


def are_choices(outcomes: list[Block], scope: Scope) -> bool:
    """Return whether items such as "High: …" explain levels, and are not rules with a level."""
    names = [re.split(r"\W", cues.plain(cues.label_of(block.text)))[0] for block in outcomes]
    verdicts = [name for name in names if re.match("accept|approv|pass|merg|ship|lgtm|yes", name)]
    is_bare = all(len(block.text.split()) <= 2 for block in outcomes)
    return scope.is_aside or (len(outcomes) > 1 and bool(verdicts or is_bare))


def is_detail(block: Block) -> bool:
    """Return whether an entry only makes sense as a part of the item above it."""
    is_aside = re.match(
        r"(?:except|unless|e\.g|for example|such as|why|see|note)\b", cues.plain(block.text)
    )
    return bool(is_aside) or settings.is_step(block)


def is_ours(block: Block) -> bool:
    return block.language in ("instructions", "judge-model")


def bands_among(blocks: Sequence[Block]) -> list[Block]:
    bands = [b for b in blocks if b.shape is Shape.ITEM and scores.explains_band(b.text)]
    bands = [band for band in bands if not settings.settings_of(band)]
    return bands if len(bands) > 1 else []


def own_bands(block: Block) -> list[Block]:
    """Return the items or rows directly beneath a block that say what its scores mean."""
    beneath = [b for c in block.children for b in (c.children if c.shape is Shape.LEAD else [c])]
    legends = (each for each in beneath if each.shape is Shape.TABLE and tables.lists_bands(each))
    return next((table.children for table in legends), bands_among(beneath))


def has_structure(heading: Block) -> bool:
    shapes = (Shape.HEADING, Shape.ITEM, Shape.TABLE)
    return any(block.shape in shapes for block in heading.descendants())


def has_own_criteria(heading: Block) -> bool:
    """Return whether what stands beneath a heading is scored, or is a table, in its own right."""
    return any(
        (block.shape is Shape.TABLE and not tables.lists_bands(block))
        or (block.shape is Shape.HEADING and block.level <= 6)
        or (scores.split_marks(block.text)[1] and not scores.explains_band(block.text))
        for block in heading.descendants()
    )
