"""Lays out rows as unified or side-by-side HTML. A template would take fifty times as long."""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import groupby, starmap, zip_longest

from reviews.diffs.rows import ADD, DEL, GAP, SAME, Row
from reviews.text import plural

_EXPAND_LINES = 20


def as_html(rows: Sequence[Row], split: bool) -> str:
    return "".join(_side_by_side(rows) if split else map(_unified, rows))


def as_text(row: Row) -> str:
    marked = re.sub(r'<span class="unseen" data-char="(U\+\w+|0x\w+)">', r"[\1]", row.html)
    return html.unescape(re.sub(r"<[^>]*>", "", marked))


def _unified(row: Row) -> str:
    kind, old, new, _, code, _, _ = row
    if kind == SAME:
        return (
            f'<div class="row" data-old="{old}" data-new="{new}">'
            f"<i>{old}</i><i>{new}</i><code>{code}</code></div>"
        )
    if kind == ADD:
        return f"{_opening(row, 'new', new)}<i></i><i>{new}</i><code>{code}</code></div>"
    if kind == DEL:
        return f"{_opening(row, 'old', old)}<i>{old}</i><i></i><code>{code}</code></div>"
    return _gap(row)


def _opening(row: Row, side: str, number: int) -> str:
    """Return the start of a changed row. A caption is part of its row, and splits no hunk."""
    if not row.in_move:
        return f'<div class="row {row.kind}" data-{side}="{number}">'
    classes = f"row {row.kind} {row.in_move}{' captioned' if row.caption else ''}"
    caption = row.caption and f'<p class="move">{row.caption}</p>'
    return f'<div class="{classes}" data-{side}="{number}">{caption}'


def _side_by_side(rows: Sequence[Row]) -> Iterator[str]:
    for is_edit, run in groupby(rows, lambda row: row.kind in (ADD, DEL)):
        if not is_edit:
            yield from (_gap(row) if row.kind == GAP else _pair(row, row) for row in run)
            continue
        edit = list(run)
        sides = ([row for row in edit if row.kind == kind] for kind in (DEL, ADD))
        yield from starmap(_pair, _aligned(*sides))


def _aligned(old: list[Row], new: list[Row]) -> Iterator[tuple[Row | None, Row | None]]:
    """Pair the two sides of an edit. If each has a moved block, those start side by side."""
    starts = [next((at for at, row in enumerate(side) if row.caption), None) for side in (old, new)]
    if None not in starts:
        yield from zip_longest(old[: starts[0]], new[: starts[1]])
        old, new = old[starts[0] :], new[starts[1] :]
    yield from zip_longest(old, new)


def _pair(left: Row | None, right: Row | None) -> str:
    return f'<div class="pair">{_half(left, "old")}{_half(right, "new")}</div>'


def _half(row: Row | None, side: str) -> str:
    if row is None:
        return '<div class="blank"></div>'
    number = row.old if side == "old" else row.new
    if row.kind == SAME:
        opening = f'<div class="row" data-old="{row.old}" data-new="{row.new}">'
    else:
        opening = _opening(row, side, number)
    return f"{opening}<i>{number}</i><code>{row.html}</code></div>"


def _gap(row: Row) -> str:
    def button(first: int, count: int, label: str, text: str) -> str:
        return f'<button type="button" value="{first}-{count}" title="{label}">{text}</button>'

    buttons = button(row.new, row.hidden, "Show them all", plural(row.hidden, "unchanged line"))
    if row.hidden > _EXPAND_LINES * 1.5:
        last = row.new + row.hidden - _EXPAND_LINES
        down = button(
            row.new, _EXPAND_LINES, f"Show the first {_EXPAND_LINES}", f"↓ {_EXPAND_LINES}"
        )
        up = button(last, _EXPAND_LINES, f"Show the last {_EXPAND_LINES}", f"↑ {_EXPAND_LINES}")
        is_top_of_file = row.new <= 1
        buttons = (up if is_top_of_file else down + up) + buttons
    return (
        f'<div class="gap" data-gap="{row.old}-{row.new}-{row.hidden}">'
        f"{buttons}<code>{row.html}</code></div>"
    )
