"""The instructions that a repository keeps for agents: AGENTS.md, CLAUDE.md and REVIEW.md.

Always read them from the target. A candidate must not write the rules that it is held to.
"""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence

from reviews import limits
from reviews.agents.prompts import prompt
from reviews.formats.paths import is_generated
from reviews.git.clone import SYMLINK, Clone, Entry
from reviews.git.process import decode
from reviews.text import clipped, listed, storable

_FOR_AGENTS, _FOR_REVIEWERS = ("agents.md", "claude.md"), "review.md"
# CLAUDE.md takes in another file with @path.
_IMPORT = re.compile(r"(?<!\S)@([\w./-]*\w)")
# The share of an agent's context that the rules may take.
_SHARE = 0.1


def for_builders(clone: Clone, target: str, context_chars: int) -> str:
    """Return the rules as a section of a prompt, or "" if the repository has none."""
    return _section(clone, target, _rule_files(clone.files(target)), context_chars)


def for_judge(
    clone: Clone, target: str, context_chars: int, changed: Sequence[str] | None = None
) -> str:
    """Return REVIEW.md, and the rules of the folders that hold the changed paths, or of all."""
    files = clone.files(target)
    names = [name for name in files if name.lower() == _FOR_REVIEWERS]
    for name in _rule_files(files):
        folder = _folder_ruled_by(name)
        if changed is None or not folder or any(path.startswith(f"{folder}/") for path in changed):
            names.append(name)
    return _section(clone, target, names, context_chars)


def _rule_files(files: Mapping[str, Entry]) -> list[str]:
    """Return the files of rules, those for the whole repository first."""
    found = (name for name in files if posixpath.basename(name).lower() in _FOR_AGENTS)
    own = (name for name in found if not is_generated(name))
    return sorted(own, key=lambda name: len(_folder_ruled_by(name)))


def _folder_ruled_by(name: str) -> str:
    return posixpath.dirname(name).removesuffix(".claude").rstrip("/")


def _section(clone: Clone, target: str, names: list[str], context_chars: int) -> str:
    parts, left_out, room = [], [], int(context_chars * _SHARE)
    for name, text in _texts(clone, target, names):
        if room > 0:
            parts.append(f'<rules file="{name}">\n{clipped(text, room)}\n</rules>')
            room -= len(text)
        else:
            left_out.append(name)
    if left_out:
        parts.append(f"There was no room here for the rules in {listed(left_out, 30)}.")
    return prompt("rules", rules="\n\n".join(parts)) if parts else ""


def _texts(clone: Clone, target: str, names: list[str]) -> Iterator[tuple[str, str]]:
    """Yield each file's name and text, followed by what it links to or imports, each text once."""
    files, pending, seen = clone.files(target), names[::-1], set()
    while pending:
        entry = files.get(name := pending.pop())
        if entry is None or entry.blob in seen or entry.size > limits.SOURCE_FILE_BYTES:
            continue
        seen.add(entry.blob)
        text = storable(decode(clone.content(entry))).removeprefix("\ufeff")
        text = "\n".join(text.strip().splitlines())
        if entry.mode == SYMLINK:
            named = [text]
        else:
            named = _IMPORT.findall(text) if name.lower().endswith("claude.md") else []
            if _IMPORT.sub("", text).strip():
                yield name, text
        pending += (posixpath.normpath(posixpath.join(name, "..", each)) for each in named[::-1])
