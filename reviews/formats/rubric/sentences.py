"""Gives a sentence to a program if that program checks all that it says, or else to the judge."""

import re

from reviews.formats.rubric.cues import Cue, cue_of, plain
from reviews.formats.rubric.outline import Block
from reviews.values import Kind, Line

# These patterns recognise sentences that a program can check in place of the judge. A pattern must
# match the whole sentence, so that no part of it goes unchecked.
_THE = r"(?:all )?(?:the )?(?:existing )?"
_PASS = r"(?:(?:must |should |all |still )?pass(?:es)?|(?:is |are |must be )?(?:passing|green))"
_IS = r"(?:is|are|was|were|ha(?:s|ve) been|may be|gets?)"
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
        rf"no (?:existing )?tests? (?:{_IS} )?{_WEAKENED}(?:,? (?:or )?{_WEAKENED})*",
    ),
    (
        "feature-unchanged",
        Kind.CHECK,
        rf"(?:the )?feature(?:'s)? (?:description|text)(?: in feature_list\.json)?"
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
_SUCCEEDS = rf"(?:{_PASS}|(?:must |should )?succeeds?|is clean|exits (?:with )?(?:code )?0)"
_COMMAND = re.compile(
    r"(?:run )?`([^`]+)` (?:and (?:make sure|check|ensure|confirm|verify) "
    rf"(?:that )?it )?{_SUCCEEDS}[.!]?",
    re.IGNORECASE,
)
_TOPIC = re.compile(r"(?:\*\*)?([\w -]{1,30})(?::\*\*|\*\*:|:) (.+)")
_SHELLS = ("", "sh", "bash", "shell", "zsh", "console")
_CHECKING = (
    r"\b(?:tests?|lint\w*|build|types?|type.?check\w*|format\w*|checks?|verif\w+|commands?)\b"
)


def line_from(text: str) -> Line:
    """Return the line for a sentence. Its key may still be the whole sentence."""
    topic = _TOPIC.fullmatch(text)
    has_topic = (
        topic and len(topic[1].split()) <= 2 and cue_of(topic[1]) in (Cue.NONE, Cue.REQUIRED)
    )
    sentence = topic[2] if topic and has_topic else text
    for key, kind, pattern in _PROGRAM_SENTENCES:
        if re.fullmatch(pattern, plain(sentence)):
            return Line(key, text, kind, check=key if kind is Kind.CHECK else "")
    if command := _COMMAND.fullmatch(sentence):
        return Line(text, text, Kind.COMMAND, command=command[1])
    return judged_line(text)


def judged_line(text: str) -> Line:
    about = {"about": "trajectory"} if re.search(r"(?i)\btrajectory\b", text) else {}
    return Line(text, text, Kind.JUDGE, options=about)


def asks_only_for_success(text: str) -> bool:
    """Return whether a command that stands with these words would check all that they say."""
    words = plain(text)
    if re.search(r"\b(?:no|not|never|fails?|and|if)\b", words):
        return False
    is_name = len(words.split()) <= 3 and re.search(_CHECKING, words)
    return bool(is_name or re.fullmatch(rf"(?:\S+ ){{1,5}}{_SUCCEEDS}", words))


def command_in(code: Block) -> str:
    """Return the shell command that a fence holds, or an empty string if it holds anything else."""
    lines = [text for text in code.text.splitlines() if text.strip() and not text.startswith("#")]
    # Where there are prompts, the other lines are output.
    lines = [text[2:] for text in lines if text.startswith("$ ")] or lines
    has_placeholder = re.search(r"<[\w -]+>|\{\{", code.text)
    if code.language not in _SHELLS or has_placeholder or not lines or not is_command(lines[0]):
        return ""
    return lines[0] if len(lines) == 1 else "\n".join(["set -e", *lines])


def is_command(text: str) -> bool:
    """Return whether the text begins as a command does, and not as a sentence does."""
    first = text.partition(" ")[0]
    is_word = re.fullmatch(r"the|an?|all|it|each|every|your|this|that|through|manually|by", first)
    return not is_word and bool(re.fullmatch(r"[a-z./~$(\[!][^\s:]*|[A-Z_]+=\S*", first))
