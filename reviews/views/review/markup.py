"""The HTML of the file tree and of each file's frame. Templates are too slow for thousands."""

import html
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from reviews.diffs.files import ShownFile, image_type
from reviews.diffs.lexing import escape
from reviews.values import plural
from reviews.views.review.file_order import Folder, Item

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


def _branch(child: Folder | Item) -> str:
    if isinstance(child, Folder):
        name = _name(child.name)
        return f"<li><details open><summary>{name}</summary>{_branches(child)}</details></li>"
    file = child.file
    notes = f'<span class="noted" title="Findings and flags">{child.notes or ""}</span>'
    viewed = " viewed" if child.is_viewed else ""
    return (
        f'<li><a href="#f-{file.key}" class="{file.action}{viewed}">'
        f'<b title="{file.action}">{_ACTIONS[file.action]}</b>'
        f"<span>{_name(file.path.rpartition('/')[2])}</span>{_badges(child)}{notes}</a></li>"
    )


@dataclass(frozen=True)
class Frames:
    """Puts each file's rows in its frame."""

    # The addresses that concern one file, by their route's name, with ANY_FILE for its key.
    urls: dict[str, str]
    # A command that shows the same diff outside the page.
    git_command: str

    def frame(self, item: Item, rows: str | None) -> str:
        """Return one file's HTML. If `rows` is None, the browser loads them on scrolling there."""
        file = item.file
        renamed = f"{_name(file.old_path)} → " if file.action == "renamed" else ""
        action = "" if file.action == "modified" else f'<span class="badge">{file.action}</span>'
        folded = " folded" if item.is_folded else ""
        checked = " checked" if item.is_viewed else ""
        return (
            f'<section class="file{folded}" id="f-{file.key}" '
            f'data-path="{html.escape(file.path)}" data-weight="{file.weight}" '
            f'data-context-url="{self._url("context", file)}"><header>'
            f'<button type="button" class="fold" aria-label="Show this file" '
            f'aria-expanded="{"false" if item.is_folded else "true"}"></button>'
            f'<h3><a href="#f-{file.key}">{renamed}{_name(file.path)}</a></h3>'
            f"{action}{_badges(item)}{_counts(file)}"
            '<span class="tools"><button type="button" class="link" data-flag>Flag</button>'
            '<button type="button" class="link" data-drop>Drop</button>'
            f'<label><input type="checkbox" data-url="{self._url("viewed", file)}"{checked}>'
            " Viewed</label></span>"
            f'</header><div class="notes"></div><div class="content">'
            f"{''.join(self._content(file, rows))}</div></section>"
        )

    def more(self, file: ShownFile, start: int) -> str:
        url = f"{self._url('rows', file)}&amp;from={start}"
        return f'<a class="more" href="{url}">Load {plural(max(file.weight - start, 1), "row")}</a>'

    def _url(self, name: str, file: ShownFile) -> str:
        before, _, after = self.urls[name].rpartition(ANY_FILE)
        return html.escape(before + file.key + after)

    def _content(self, file: ShownFile, rows: str | None) -> Iterator[str]:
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
            yield f'<div class="rows">{self.more(file, 0) if rows is None else rows}</div>'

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
    return f"<ins>+{file.added}</ins><del>\N{MINUS SIGN}{file.removed}</del>" if file.rows else ""
