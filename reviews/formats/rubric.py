"""Reads rubric.md, whose list items and table rows become rubric lines."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from reviews import limits
from reviews.errors import Problem
from reviews.formats.paths import split_globs
from reviews.values import Kind, Line, RubricText, storable

RUBRIC_FILE = "evaluator/rubric.md"
# These patterns recognise sentences that a program can check in place of the judge. A pattern must
# match the whole sentence, so that no part of it goes unchecked.
_THE = r"(?:all )?(?:the )?(?:existing )?"
_PASS = r"(?:must |should |all |still )?pass(?:es)?"
_IS = r"(?:is|are|was|were)"
_WEAKENED = r"(?:skipped|removed|deleted|disabled|weakened|switched off|turned off)"
_NOT_CHANGED = r"(?:unchanged|(?:not|never) (?:been )?(?:changed|edited|rewritten))"
_UNRELATED = (
    r"(?:no(?:thing)? unrelated(?: (?:edits|changes|files))?(?: to th(?:e|is) feature)?"
    r"(?: (?:is|are|was|were) (?:edited|changed|touched))?"
    r"|only (?:the )?files (?:for|of) th(?:e|is) feature (?:are |were )?(?:changed|touched))"
)
_PROGRAM_SENTENCES = (
    ("unit-tests", Kind.TEST, rf"{_THE}(?:unit )?test(?:s| suite) {_PASS}"),
    (
        "e2e",
        Kind.E2E,
        rf"{_THE}(?:end[- ]to[- ]end|e2e) (?:check|test)s? {_PASS}(?: \w+ the running app)?",
    ),
    (
        "test-integrity",
        Kind.CHECK,
        rf"no (?:existing )?tests? {_IS} {_WEAKENED}(?:,? (?:or )?{_WEAKENED})*",
    ),
    (
        "feature-unchanged",
        Kind.CHECK,
        rf"(?:the )?feature(?:['\u2019]s)? (?:description|text)(?: in feature_list\.json)?"
        rf" (?:is|was|has) {_NOT_CHANGED}",
    ),
    ("scope", Kind.CHECK, rf"{_UNRELATED}(?:[;,] {_UNRELATED})?"),
    ("secrets", Kind.CHECK, rf"no (?:new )?secrets?(?: {_IS})?(?: (?:added|committed))?"),
    (
        "suppressions",
        Kind.CHECK,
        rf"no (?:new )?(?:lint(?:er)?(?: or type)?|type) suppressions?(?: {_IS})?(?: added)?",
    ),
)
_COMMAND = re.compile(rf"`([^`]+)` (?:{_PASS}|succeeds|is clean|exits with 0)[.!]?", re.IGNORECASE)
_SETTING = re.compile(r"([A-Za-z][\w -]*?) ?: *(.*)")
# A list beneath a line holds that line's settings if it names one of these.
_SETTING_NAMES = ("check", "run", "paths", "key", "weight", "passes at", "about", "enabled")
_WEIGHTS = {"high": 3.0, "medium": 2.0, "low": 1.0}
_NUMBER = r"\d+(?:[.,]\d+)?"
_PASS_MARK = r"(?:pass(?:es)? at|pass mark|threshold)"
# Word processors' bullets, which Markdown would take for prose.
_BULLET = re.compile(r"^([ \t]*)[•◦▪●][ \t]*", re.MULTILINE)


def parse_rubric(data: bytes) -> RubricText:
    if len(data) > limits.RUBRIC_BYTES:
        raise Problem(f"The rubric is larger than {limits.RUBRIC_BYTES // limits.KB} KB.")
    try:
        source = storable(data.decode("utf-8-sig")).replace("\N{NO-BREAK SPACE}", " ")
    except UnicodeDecodeError:
        raise Problem("The rubric is not saved as UTF-8.") from None

    # Disable indented code blocks, so that a list that is indented too far is still a list.
    tokens = MarkdownIt().enable("table").disable("code").parse(_BULLET.sub(r"\1- ", source))
    document = SyntaxTreeNode(tokens)
    lines: list[Line] = []
    for line in _lines(document):
        taken = [known.key for known in lines]
        is_usable = re.fullmatch(r"[a-z0-9_-]{1,100}", line.key) and line.key not in taken
        lines.append(line if is_usable else replace(line, key=free_key(line.key, taken)))
        if len(lines) > limits.RUBRIC_LINES:
            raise Problem(f"The rubric has more than {limits.RUBRIC_LINES} lines.")
    if not lines:
        raise Problem("The rubric has no lines. Write each as a list item or a table row.")
    blocks = {n.info.strip().lower(): n.content for n in document.children if n.type == "fence"}
    instructions, model = (blocks.get(name, "").strip() for name in ("instructions", "judge-model"))
    # Paragraphs are not lines, but their author meant them, so they go to the judge as
    # instructions.
    prose = [_block_text(node) for node in document.children if node.type == "paragraph"]
    return RubricText(
        tuple(lines), "\n\n".join(filter(None, [*prose, _decode_json_string(instructions)])), model
    )


def free_key(text: str, taken: Sequence[str], fallback: str = "line") -> str:
    """Make a short, readable key from the text that is not among those taken."""
    stem = "-".join(re.findall(r"[a-z0-9]+", text.lower())[:5])[:50] or fallback
    keys = (stem if n == 1 else f"{stem}-{n}" for n in range(1, len(taken) + 2))
    return next(key for key in keys if key not in taken)


def _lines(document: SyntaxTreeNode) -> Iterator[Line]:
    prose = _normalized("\n".join(_block_text(node) for node in document.walk() if _is_prose(node)))
    stated = re.search(rf"\b{_PASS_MARK}(?: of| is)?\W*({_NUMBER})", prose)
    for node in document.walk():
        if node.type == "list_item":
            if (text := _item_text(node)) and not (node.parent and _settings(node.parent)):
                given = {k: v for part in node.children for k, v in _settings(part).items()}
                yield _with_settings(_line_from_sentence(text), given)
        elif node.type == "table":
            header, *rows = (
                [_block_text(cell) for cell in row.children]
                for part in node.children
                for row in part.children
            )
            threshold = stated[1] if stated else ""
            yield from (_line_from_row(header, row, threshold) for row in rows if any(row))
        elif node.type == "paragraph" and node.map and _block_text(node).startswith("|"):
            raise Problem(
                f"The rubric's table on line {node.map[0] + 1} needs a header, "
                "then a row of dashes such as |---|---|, and no empty line."
            )


def _item_text(node: SyntaxTreeNode) -> str:
    words = " ".join(_block_text(part) for part in node.children if _is_prose(part))
    return re.sub(r"^\[[ xX]\]\s*", "", words)


def _settings(node: SyntaxTreeNode) -> dict[str, str]:
    if not (node.type == "bullet_list" and node.parent and node.parent.type == "list_item"):
        return {}
    pairs = {_item_text(item): _SETTING.fullmatch(_item_text(item)) for item in node.children}
    given = {pair[1].lower(): _unquoted(pair[2]) for pair in pairs.values() if pair}
    if given.keys().isdisjoint(_SETTING_NAMES):
        return {}
    if len(given) < sum(map(bool, pairs.values())):
        raise Problem(f"In the rubric, a setting of “{_item_text(node.parent)}” is given twice.")
    for text in (text for text, pair in pairs.items() if not pair):
        raise Problem(f"In the rubric, “{text}” stands among settings. Write it as name: value.")
    return given


def _unquoted(value: str) -> str:
    code = re.fullmatch(r"(`+) ?((?:(?!\1).)*?) ?\1", value)
    return code[2] if code else _decode_json_string(value)


def _decode_json_string(value: str) -> str:
    """Decode a value written as a JSON string, which is how text is protected from Markdown."""
    with suppress(ValueError):
        if value.startswith('"'):
            return storable(json.loads(value))
    return value


def _with_settings(line: Line, given: dict[str, str]) -> Line:
    if name := given.pop("check", "").lower():
        is_kind = name in set(Kind) - {Kind.CHECK}
        kind, check = (Kind(name), "") if is_kind else (Kind.CHECK, name)
        line = replace(line, key=check or line.key, kind=kind, check=check, command="")
        line = replace(line, options={}) if kind is not Kind.JUDGE else line
    elif "run" in given:
        line = replace(line, kind=Kind.COMMAND, check="")
    elif given.keys() & {"weight", "passes at"}:
        line = replace(line, kind=Kind.SCORED, check="")
    return replace(
        line,
        key=given.pop("key", line.key),
        text=given.pop("text", line.text),
        default=given.pop("default", "no").lower() == "yes",
        command=given.pop("run", line.command),
        weight=_weight(given.pop("weight", "1").lower(), line.text),
        threshold=_threshold(given.pop("passes at", "3"), line.text),
        paths=split_globs(given.pop("paths", "")),
        enabled=given.pop("enabled", "yes").lower() not in ("no", "false", "off"),
        options={k: v for k, v in (line.options | given).items() if (k, v) != ("about", "code")},
    )


def _is_prose(node: SyntaxTreeNode) -> bool:
    return node.type in ("paragraph", "heading")


def _block_text(block: SyntaxTreeNode) -> str:
    return " ".join(block.children[0].content.split())


def _normalized(text: str) -> str:
    return re.sub(r"[*`]", "", text).lower().rstrip(".!")


def _line_from_sentence(text: str) -> Line:
    for key, kind, pattern in _PROGRAM_SENTENCES:
        if re.fullmatch(pattern, _normalized(text)):
            return Line(key, text, kind, check=key if kind is Kind.CHECK else "")
    if command := _COMMAND.fullmatch(text):
        return Line(text, text, Kind.COMMAND, command=command[1])
    about = {"about": "trajectory"} if re.search(r"(?i)\btrajectory\b", text) else {}
    return Line(text, text, Kind.JUDGE, options=about)


def _line_from_row(header: list[str], row: list[str], threshold: str) -> Line:
    weight = ""
    cells: list[tuple[str, str]] = []
    scored = any(_normalized(title)[:1].isdigit() for title in header)
    for title, value in zip(header, row, strict=True):
        if re.fullmatch(r"weight(?: ?\(.*\)| %)?", _normalized(title)):
            weight, scored = _normalized(value), True
        elif re.fullmatch(_PASS_MARK, _normalized(title)):
            threshold, scored = _normalized(value) or threshold, True
        elif value and (cells or not value.rstrip(".").isdigit()):  # Skip a leading row number.
            cells.append((title, value))
    if not cells:
        raise Problem(f"The rubric's row “{' | '.join(row)}” names nothing to check.")
    name, details = cells[0][1], [f"{title}: {value}." for title, value in cells[1:]]
    text = " ".join([f"{name}.", *details]) if details else name
    if not scored:
        return _line_from_sentence(text)
    line = Line(name, text, Kind.SCORED, weight=_weight(weight or "1", name))
    return replace(line, threshold=_threshold(threshold, name)) if threshold else line


def _weight(text: str, row: str) -> float:
    if re.fullmatch(rf"{_NUMBER} ?%?", text) and (number := _number(text.rstrip("%"))):
        return number
    if text not in _WEIGHTS:
        raise Problem(
            f"The weight of “{row}” is “{text}”. Use high, medium, low or a number above 0."
        )
    return _WEIGHTS[text]


def _threshold(text: str, row: str) -> float:
    if not re.fullmatch(_NUMBER, text):
        raise Problem(f"The threshold of “{row}” is “{text}”. Use a number from 1 to 5.")
    if not 1 <= _number(text) <= 5:
        raise Problem(f"The rubric passes at {text}, but scores go from 1 to 5.")
    return _number(text)


def _number(text: str) -> float:
    return float(text.replace(",", "."))
