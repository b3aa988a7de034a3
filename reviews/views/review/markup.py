"""The HTML of the file tree and of each file's frame. Templates are too slow for thousands."""

import html
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from reviews.diffs.files import ShownFile, image_type
from reviews.diffs.lexing import escape
from reviews.text import plural
from reviews.views.review.file_order import Folder, Group, Item
from reviews.views.review.file_parts import Part, RowSpan

# It stands for a file's key in an address, so that each address is reversed only once.
ANY_FILE = "any-file"
_SPACES = {"\n": "LF", "\t": "TAB", " ": "SPACE"}
_UNSEEN_SPACE = re.compile(r"[\n\t]|(?<![^/]) | (?![^/])")
_ACTIONS = {"added": "+", "deleted": "\N{MINUS SIGN}", "renamed": "→", "modified": "·"}


def tree(tiers: list[Folder]) -> str:
    if len(tiers) == 1:
        return _branches(tiers[0])
    return "".join(f"<section><h3>{tier.name}</h3>{_branches(tier)}</section>" for tier in tiers)


def _branches(folder: Folder) -> str:
    return f"<ul>{''.join(map(_branch, folder.children))}</ul>"


def _branch(child: Folder | Group) -> str:
    if isinstance(child, Folder):
        name = _name(child.name)
        return f"<li><details open><summary>{name}</summary>{_branches(child)}</details></li>"
    first, *beside = child.items
    return _entry(first) + "".join(_entry(item, beside=first) for item in beside)


def _entry(item: Item, beside: Item | None = None) -> str:
    """Return a file's entry. If it stands beside a file from another folder, it names its own."""
    file = item.file
    folder, _, name = file.path.rpartition("/")
    is_elsewhere = beside and folder != beside.file.path.rpartition("/")[0]
    own_folder = f' <small class="muted">{_name(folder)}/</small>' if is_elsewhere else ""
    attributes = ' class="beside"' if beside else ""
    notes = f'<span class="noted" title="Findings and flags">{item.notes or ""}</span>'
    viewed = " viewed" if item.is_viewed else ""
    return (
        f'<li{attributes}><a href="#f-{file.key}" class="{file.action}{viewed}" '
        f'title="{html.escape(file.path)}"><b title="{file.action}">{_ACTIONS[file.action]}</b>'
        f"<span>{_name(name)}{own_folder}</span>{_badges(item)}{notes}</a></li>"
    )


@dataclass(frozen=True)
class Frames:
    """Puts each file's rows in its frame."""

    # The addresses that concern one file, by their route's name, with ANY_FILE for its key.
    urls: dict[str, str]
    # A command that shows the same diff outside the page.
    git_command: str
    # The address of the same diff with each file in one piece.
    by_file_url: str

    def frame(self, part: Part, rows: str) -> str:
        """Return the HTML of one file, or of one part of it, around its rows or `more`."""
        item, file = part.item, part.item.file
        ident = f"f-{file.key}" if part.number == 1 else f"f-{file.key}-part{part.number}"
        return (
            f'<section class="file{" folded" if item.is_folded else ""}" id="{ident}" '
            f'data-path="{html.escape(file.path)}" data-key="{file.key}" '
            f'data-weight="{part.span.weight}" data-context-url="{self._url("context", file)}">'
            f'{self._header(part)}<div class="notes"></div><div class="content">'
            f"{''.join(self._content(file, rows))}</div></section>"
        )

    def more(self, span: RowSpan, batch: int | None = None) -> str:
        """Return what stands in for rows until they load, alone or with the rest of a batch."""
        url = f"{self._url('rows', span.file)}&amp;from={span.start}&amp;to={span.stop}"
        batched = "" if batch is None else f' data-batch="{batch}" data-span="{span.name}"'
        return f'<a class="more" href="{url}"{batched}>Load {plural(span.weight, "row")}</a>'

    def _header(self, part: Part) -> str:
        item, file = part.item, part.item.file
        renamed = f"{_name(file.old_path)} → " if file.action == "renamed" else ""
        action = "" if file.action == "modified" else f'<span class="badge">{file.action}</span>'
        is_whole = part.count == 1
        which = f'<span class="badge">part {part.number} of {part.count}</span>'
        checked = " checked" if item.is_viewed else ""
        return (
            '<header><button type="button" class="fold" aria-label="Show this file" '
            f'aria-expanded="{"false" if item.is_folded else "true"}"></button>'
            f'<h3><a href="#f-{file.key}">{renamed}{_name(file.path)}</a></h3>'
            f"{action}{_badges(item)}{_counts(file) if is_whole else which}"
            f'<span class="tools">{"".join(self._view_buttons(part))}'
            '<button type="button" class="link" data-flag>Flag</button>'
            '<button type="button" class="link" data-drop>'
            f"{'Drop' if is_whole else 'Drop file'}</button>"
            f'<label><input type="checkbox" data-url="{self._url("viewed", file)}"{checked}>'
            " Viewed</label></span></header>"
        )

    def _view_buttons(self, part: Part) -> Iterator[str]:
        file, button = part.item.file, '<button type="button" class="link" aria-pressed="false"'
        if file.can_be_rendered:
            yield f'{button} data-rendered-url="{self._url("rendered", file)}">Rendered</button>'
        if part.count > 1:
            url = html.escape(self.by_file_url)
            yield f'<a href="{url}#whole-{file.key}" data-whole-file>Whole file</a>'
        elif file.has_gaps:
            yield f"{button} data-whole-file>Whole file</button>"

    def _url(self, name: str, file: ShownFile) -> str:
        before, _, after = self.urls[name].rpartition(ANY_FILE)
        return html.escape(before + file.key + after)

    def _content(self, file: ShownFile, rows: str) -> Iterator[str]:
        if file.is_too_large:
            command = html.escape(f"{self.git_command} -- {shlex.quote(file.path)}")
            yield f'<p class="about">{file.remark} <code>{command}</code></p>'
        elif file.remark and not (file.rows or file.new_content or file.action == "deleted"):
            opens = '<button type="button" class="link" data-open="checkout">Check it out…</button>'
            yield f'<p class="about">{file.remark} {opens}</p>'
        elif file.remark:
            yield f'<p class="about">{file.remark}</p>'
        if image_type(file.path) and (file.old_content or file.new_content):
            yield f'<div class="images">{self._image(file, "old")}{self._image(file, "new")}</div>'
        if file.rows:
            yield f'<div class="rows">{rows}</div>'

    def _image(self, file: ShownFile, side: str) -> str:
        if not (file.old_content if side == "old" else file.new_content):
            return ""
        name = "Before" if side == "old" else "After"
        url = self._url(f"{side}-image", file)
        return (
            f'<figure class="{side}"><figcaption>{name}</figcaption>'
            f'<img src="{url}" alt="The image {name.lower()} the change" loading="lazy"></figure>'
        )


def _name(path: str) -> str:
    """Escape a file's name, and make any unusual white space in it visible."""
    return _UNSEEN_SPACE.sub(
        lambda found: f'<span class="unseen" data-char="{_SPACES[found[0]]}"></span>', escape(path)
    )


def _badges(item: Item) -> str:
    return "".join(f'<span class="badge {badge}">{badge}</span>' for badge in item.badges)


def _counts(file: ShownFile) -> str:
    counts = f"<ins>+{file.added:,}</ins> <del>\N{MINUS SIGN}{file.removed:,}</del>"
    return f'<span class="counts">{counts}</span>' if file.rows else ""
