"""Turns a rubric file into blocks, each nested under the heading or sentence that leads to it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from reviews import limits
from reviews.errors import Problem
from reviews.formats.rubric.cues import Cue, cue_of
from reviews.text import storable

# Word processors' bullets, which Markdown would take for prose. Hollow ones are the second level.
_BULLET = re.compile(r"^([ \t]*)(?:[•▪●■‣·☐☑☒\uf0b7\uf0a7][ \t]*|[\u2013\u2014][ \t]+)")
_HOLLOW_BULLET = re.compile(r"^([ \t]*)(?:[◦○][ \t]*|o\t)")
_FRONT_MATTER = re.compile(r"---\n[\w-]+:.*\n(?:.*\n){0,50}?---(?=\n)")
# Bold words stand for a heading if they are alone, or if they are numbered.
_BOLD_HEADING = re.compile(r"\*\*(\d+[.)] [^*]+|[^*]{1,80}(?<![.!])(?=\*\*:?$))\*\*:? ?(.*)")
_BOLD_LEVEL = 7


class Shape(Enum):
    HEADING = auto()
    LEAD = auto()  # a paragraph just before a list, a table or code
    PARAGRAPH = auto()
    QUOTE = auto()
    ITEM = auto()
    TABLE = auto()
    ROW = auto()
    CODE = auto()
    HIDDEN = auto()  # a comment or front matter


@dataclass(eq=False)
class Block:
    shape: Shape
    # The number of the file's line at which it begins.
    number: int
    text: str
    children: list["Block"] = field(default_factory=list)
    # A table has the cells of its header, and its rows are its children.
    cells: tuple[str, ...] = ()
    level: int = 0
    language: str = ""

    def descendants(self) -> Iterator["Block"]:
        for child in self.children:
            yield child
            yield from child.descendants()

    def problem(self, message: str) -> Problem:
        return Problem(f"Line {self.number} of the rubric: {message}")


def outline(data: bytes) -> list[Block]:
    source, hidden = _decoded(data), []
    if front := _FRONT_MATTER.match(source):
        hidden.append(Block(Shape.HIDDEN, 1, front[0].strip("-\n")))
        source = "\n" * front[0].count("\n") + source[front.end() :]
    # Without indented code blocks, a list that is indented too far is still a list.
    parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table")
    parser.disable(["code", "reference"])
    fences = (token.map for token in parser.parse(source) if token.type == "fence" and token.map)
    fenced = {index for start, end in fences for index in range(start, end)}
    lines = [
        text if index in fenced else _HOLLOW_BULLET.sub(r"\1  - ", _BULLET.sub(r"\1- ", text))
        for index, text in enumerate(source.split("\n"))
    ]
    document = SyntaxTreeNode(parser.parse("\n".join(lines)))
    return hidden + _under_headings(_blocks_in(document, lines))


def _decoded(data: bytes) -> str:
    if len(data) > limits.RUBRIC_BYTES:
        raise Problem(f"The rubric is larger than {limits.RUBRIC_BYTES // limits.KB} KB.")
    try:
        source = storable(data.decode("utf-8-sig")).replace("\N{NO-BREAK SPACE}", " ")
    except UnicodeDecodeError:
        raise Problem("The rubric is not saved as UTF-8.") from None
    source = re.sub(r"\r\n?", "\n", source)
    if source.count("\n") > limits.RUBRIC_FILE_LINES:
        raise Problem(f"The rubric's file is longer than {limits.RUBRIC_FILE_LINES:,} lines.")
    return source


def _blocks_in(container: SyntaxTreeNode, lines: list[str]) -> list[Block]:
    """Return a container's blocks, with each list, table or fence under the paragraph before it."""
    blocks: list[Block] = []
    for block in (each for node in container.children for each in _blocks_of(node, lines)):
        last = blocks[-1] if blocks else None
        can_be_led = block.shape in (Shape.ITEM, Shape.TABLE, Shape.CODE)
        if last and can_be_led and last.shape in (Shape.PARAGRAPH, Shape.LEAD):
            last.shape = Shape.LEAD
            last.children.append(block)
        else:
            blocks.append(block)
    return blocks


def _blocks_of(node: SyntaxTreeNode, lines: list[str]) -> Iterator[Block]:
    number = _number(node)
    match node.type:
        case "heading" if _words(node):
            yield Block(Shape.HEADING, number, _words(node), level=int(node.tag[1]))
        case "paragraph":
            yield from _paragraph(number, node.children[0].content, node.parent)
        case "bullet_list" | "ordered_list":
            for item in node.children:
                yield from _item(item, lines)
        case "blockquote":
            for block in _blocks_in(node, lines):
                block.shape = Shape.QUOTE if block.shape is Shape.PARAGRAPH else block.shape
                yield block
        case "table":
            yield _table(node, lines)
        case "fence":
            yield Block(
                Shape.CODE, number, node.content.strip(), language=node.info.strip().lower()
            )
        case "html_block":
            yield from _html(number, node.content.strip())


def _html(number: int, content: str) -> Iterator[Block]:
    if content.startswith("<!--"):
        yield Block(Shape.HIDDEN, number, content)
    elif words := re.sub(r"<[^<>]*>", " ", content).split():
        yield Block(Shape.PARAGRAPH, number, " ".join(words))


def _paragraph(number: int, content: str, parent: SyntaxTreeNode | None) -> Iterator[Block]:
    is_at_top = parent is None or parent.is_root
    *above, last = content.split("\n")
    if (
        above
        and is_at_top
        and _is_label(last)
        and (above[-1].endswith(".") or _is_label(above[-1]))
    ):
        yield from _paragraph(number, " ".join(above), parent)
        number, content = number + len(above), last
    block = Block(Shape.PARAGRAPH, number, " ".join(content.split()))
    if block.text.startswith("|"):
        raise Problem(
            f"The rubric's table on line {number} needs a header, "
            "then a row of dashes such as |---|---|, and no empty line."
        )
    if is_at_top and (bold := _BOLD_HEADING.fullmatch(block.text)):
        yield Block(Shape.HEADING, number, bold[1], level=_BOLD_LEVEL)
        block.text = bold[2]
    if block.text:
        yield block


def _is_label(text: str) -> bool:
    """Return whether a line of the file is a heading that nobody has marked as one."""
    if not text.lstrip("*_")[:1].isupper() or text.endswith((".", ",")):
        return False
    is_marked = text.endswith((":", "**"))
    return is_marked or len(text.split()) <= 2 or cue_of(text) is not Cue.NONE


def _item(node: SyntaxTreeNode, lines: list[str]) -> Iterator[Block]:
    """Yield a list item, and then the label of the next list if Markdown has joined it to this."""
    label, last = None, node
    while last.children and last.type != "inline":
        last = last.children[-1]
    if last.token and last.map and "\n" in last.content:
        end = last.map[1]
        is_before_item = re.match(r"\s*([-*+]|\d+[.)])\s", "".join(lines[end : end + 2]))
        is_wrapped = re.search(r"(,|\b(the|an?|of|to|in|for|with|and|or))\s*$", lines[end - 2])
        if is_before_item and not is_wrapped and _is_label(lines[end - 1]):
            last.token.content, _, words = last.content.rpartition("\n")
            label = Block(Shape.PARAGRAPH, end, words)
    item = Block(Shape.ITEM, _number(node), "", _blocks_in(node, lines))
    if item.children and item.children[0].shape in (Shape.PARAGRAPH, Shape.LEAD, Shape.HEADING):
        first = item.children[0]
        item.text = re.sub(r"^\[[ xX]?\]\s*", "", first.text)
        item.children[:1] = first.children
    yield item
    if label:
        yield label


def _table(node: SyntaxTreeNode, lines: list[str]) -> Block:
    rows = []
    for row in (row for part in node.children for row in part.children):
        cells = tuple(" ".join(re.sub(r"<br ?/?>", " ", _words(c)).split()) for c in row.children)
        block = Block(Shape.ROW, _number(row), " | ".join(filter(None, cells)), cells=cells)
        # Markdown drops the cells that the header has no column for.
        if len(re.split(r"(?<!\\)\|", lines[block.number - 1].strip("|> \t"))) > len(cells):
            raise block.problem(
                "The row has more cells than its header. In a cell, write | as \\|."
            )
        rows.append(block)
    header, *body = rows
    return Block(Shape.TABLE, header.number, header.text, [r for r in body if r.text], header.cells)


def _under_headings(blocks: list[Block]) -> list[Block]:
    root = Block(Shape.HEADING, 0, "")
    open_headings = [root]
    for block in blocks:
        while block.level and open_headings[-1].level >= block.level:
            open_headings.pop()
        open_headings[-1].children.append(block)
        if block.level:
            open_headings.append(block)
    return root.children


def _number(node: SyntaxTreeNode) -> int:
    return node.map[0] + 1 if node.map else 0


def _words(node: SyntaxTreeNode) -> str:
    return " ".join(node.children[0].content.split())
