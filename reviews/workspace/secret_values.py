"""The secret values that a project hands to its sandbox, and how they are kept from coming out.

This guards against accidents. A value that has been encoded or taken apart is not recognised.
"""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path, PurePath
from urllib.parse import unquote

import yaml

from reviews import limits
from reviews.git.change import Change
from reviews.git.clone import Clone, Entry
from reviews.git.lfs import LfsStore
from reviews.git.process import decode
from reviews.secrecy import INLINE_VALUE, SECRET_CHARS
from reviews.text import listed
from reviews.workspace.recipe import Recipe

# A name, and a value that was given under it.
_Named = tuple[str, str]

# These match a name in lower case, with an underscore between its words.
_SECRET_NAME = re.compile(
    r"secret|passw|passphrase|credential|tokens?(_|$)|(api|access|private|signing)_?key"
    r"|(^|_)(keys?|pass|pwd?|auth|authorization|salt|pepper|pin|cookie)(_?\d+)?$"
)
# A name such as TOKEN_URL is about a secret, but does not hold one.
_PLAIN_NAME = re.compile(
    r"(^|_)(ur[il]|endpoint|host|domain|path|file|dir|name|user(name)?|email|type|header|prefix"
    r"|backend|provider|algorithm|issuer|audience|region|ttl|timeout|expiry|lifetime|seconds"
    r"|(sort|cache|primary|foreign|partition)_key)$"
)
# Replacing these stock values would damage ordinary code, and would protect nothing.
_STOCK_VALUE = re.compile(
    r"localhost|production|development|password|postgres(ql)?|rabbitmq|changeme|disabled|required"
    r"|\$\{\w+\}|\$[A-Z_]+",
    re.IGNORECASE,
)
# A setting on a line of its own, as in dotenv, INI, TOML, YAML and .npmrc files.
_SETTING = re.compile(
    r"""^[ \t#-]*+(?:export[ \t]+|//\S*:)?["']?([\w.-]+)["']?[ \t]*[=:](?!//)[ \t]*"""
    r"""(?:"((?:\\.|[^"\\])*)"|'([^']*)'|(.*?)(?=[ \t]+#|[ \t\r]*$))""",
    re.MULTILINE,
)
# Settings within other text: a query or connection string, XML, and .netrc.
_INNER_SETTINGS = (
    re.compile(r"""(?:^|[?&; ])-{0,2}(\w[\w.-]*)=([^\s&;"']+)"""),
    re.compile(r"<([\w.-]+)>([^<>\n]+)</"),
    re.compile(r"\blogin\s+\S+\s+(password)\s+(\S+)"),
)
_URL_PASSWORD = re.compile(r"://[^\s:/@]*:([^\s/]+)@")
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(.*?)-----END", re.DOTALL)
_BASE64 = re.compile(r"[A-Za-z0-9+/]+=*")
_WORD = re.compile(r"[\w+-]+", re.ASCII)
_CAMEL_CASE = re.compile(r"[a-z]*([A-Z][a-z]+\d*)+")
_RANDOM_CHARS = 12
# What stands in for the middle of a long text, which may have been cut within a value.
_GAP = re.compile(r"(\n\[… [\d,]+ \w+ left out …\]\n)")
# A shorter piece of a value says too little to be worth hiding.
_PIECE_CHARS = 6
_FILES_NAMED = 20


@dataclass(frozen=True)
class SecretValues:
    # The name that stands in for each value.
    names: Mapping[str, str] = field(default_factory=dict, repr=False)
    # Of those, the values that do not look secret. They were typed into the settings, which not
    # everybody may see. They are masked in what is shown, but may stand in a round's files.
    plain: frozenset[str] = field(default=frozenset(), repr=False)
    # The variables that hold a secret, however short.
    variables: frozenset[str] = frozenset()

    @classmethod
    def find(
        cls, recipe: Recipe, copied: Iterable[tuple[str, Path]], clone: Clone, target: str
    ) -> "SecretValues":
        """Return the secrets in the variables and copied files, except those that `target` has."""
        names: dict[str, str] = {}
        for name, value in _handed_over(recipe, copied):
            if len(value) >= SECRET_CHARS:
                # Programs often print a value as JSON, which escapes quotes and line breaks.
                for spelling in (value, json.dumps(value)[1:-1]):
                    names.setdefault(spelling, name)
        plain = {value: name for name, value in _typed(recipe) if value not in names}
        names |= plain
        public = _held_by(clone.path, target, frozenset(names)) if names and target else ()
        variables = {
            name
            for name, value in _in_variables(recipe)
            if value not in public and name in recipe.environment()
        }
        kept = {value: name for value, name in names.items() if value not in public}
        return cls(kept, frozenset(plain), frozenset(variables))

    @cached_property
    def only_secret(self) -> "SecretValues":
        return SecretValues({v: name for v, name in self.names.items() if v not in self.plain})

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        longest_first = sorted(self.names, key=len, reverse=True)
        return re.compile("|".join(map(re.escape, longest_first)) or "(?!)")

    def names_in(self, text: str) -> list[str]:
        return list(dict.fromkeys(self.names[value] for value in self._pattern.findall(text)))

    def masked(self, text: str) -> str:
        """Replace each value by [NAME], and so too what a cut in a long text has left of one."""
        if not self.names:
            return text
        parts = _GAP.split(self._pattern.sub(lambda found: f"[{self.names[found[0]]}]", text))
        for gap in range(1, len(parts), 2):
            parts[gap - 1] = self._with_end_masked(parts[gap - 1])
            parts[gap + 1] = self._with_start_masked(parts[gap + 1])
        return "".join(parts)

    def masked_bytes(self, data: bytes) -> bytes:
        """Mask text whose other bytes must stay as they are, even if they are not UTF-8."""
        return self.masked(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")

    def mask_error(self, error: BaseException) -> None:
        """Mask an exception's message in place, since its type decides how the job ends."""
        error.args = tuple(self.masked(arg) if isinstance(arg, str) else arg for arg in error.args)

    @contextmanager
    def masking(self, listener: Callable[[str], None]) -> Iterator[Callable[[str], None]]:
        """Yield a function that takes text in chunks, and passes it on masked."""
        stream = MaskedStream(self)
        try:
            yield lambda chunk: listener(stream.add(chunk))
        finally:
            if rest := stream.finish():
                listener(rest)

    def _unfinished(self, text: str) -> tuple[int, str]:
        """Return where the text ends in the start of a value, and that value's name.

        If it ends in no such thing, the position is the text's length.
        """
        earliest, its_name = len(text), ""
        for value, name in self.names.items():
            start = text.find(value[0], max(0, len(text) - len(value) + 1), earliest)
            while start >= 0 and not value.startswith(text[start:]):
                start = text.find(value[0], start + 1, earliest)
            if start >= 0:
                earliest, its_name = start, name
        return earliest, its_name

    def _with_end_masked(self, text: str) -> str:
        start, name = self._unfinished(text)
        return f"{text[:start]}[{name}]" if len(text) - start >= _PIECE_CHARS else text

    def _with_start_masked(self, text: str) -> str:
        for value, name in self.names.items():
            for length in range(len(value) - 1, _PIECE_CHARS - 1, -1):
                if text.startswith(value[-length:]):
                    return f"[{name}]{text[length:]}"
        return text


@dataclass
class MaskedStream:
    """Masks text that comes in chunks, by holding back an end that may be the start of a value."""

    secrets: SecretValues
    _held: str = ""

    def add(self, chunk: str) -> str:
        """Take a chunk, and return the text that is now safe to show."""
        text = self._held + chunk
        cut, _ = self.secrets._unfinished(text)
        for found in self.secrets._pattern.finditer(text):
            if found.start() < cut < found.end():
                cut = found.start()
        self._held = text[cut:]
        return self.secrets.masked(text[:cut])

    def finish(self) -> str:
        """Return what was held back. The stream may have been cut off within a value."""
        held, self._held = self._held, ""
        return self.secrets._with_end_masked(self.secrets.masked(held))


def remove_from(change: Change, secrets: SecretValues) -> tuple[str, list[str]]:
    """Return the changed tree without secret values, and a sentence about each file that had one.

    `change.head` is a tree. In a text file a value is replaced by [NAME]. The change to a binary
    or LFS file, or to one with a value in its name, is left out.
    """
    clone, sentences, secrets = change.clone, [], secrets.only_secret
    lfs, entries = LfsStore(clone), dict[bytes, Entry | None]()
    for file in change.files if secrets.names else ():
        if file.new is None:
            continue
        ident = lfs.id_of(file.new)
        in_lfs = lfs.find(ident) if ident else None
        content, path = in_lfs.read_bytes() if in_lfs else clone.content(file.new), file.path
        in_name, in_text = secrets.names_in(path), secrets.names_in(decode(content))
        if not (in_name or in_text):
            continue
        held = f"the value of {listed(in_name or in_text)}"
        if in_name or in_lfs or b"\0" in content:
            entries[file.name] = None
            if file.old:
                entries[file.old_name] = file.old
            kind = "in Git LFS" if in_lfs else "binary"
            reason = f"its name held {held}" if in_name else f"it is {kind} and held {held}"
            sentences.append(f"harnessweb left out `{secrets.masked(path)}`, because {reason}.")
        else:
            stored = clone.store(secrets.masked_bytes(content))
            entries[file.name] = replace(stored, mode=file.new.mode)
            sentences.append(f"`{path}` held {held}, which harnessweb replaced by the name.")
    if more := sentences[_FILES_NAMED:]:
        sentences[_FILES_NAMED:] = [f"More files held such values: {len(more)}."]
    return clone.with_entries(change.head, entries) if entries else change.head, sentences


@lru_cache(maxsize=16)
def _held_by(clone_path: Path, commit: str, values: frozenset[str]) -> frozenset[str]:
    """Return the values that a commit's files hold. Git searches line by line."""
    lines = {value: list(filter(str.strip, value.splitlines())) for value in values}
    # The values go to standard input, because other users can read a process's arguments.
    wanted = "".join(f"{line}\n" for each in lines.values() for line in each)
    with Clone(clone_path) as clone:
        found = clone.git(
            "grep", "--fixed-strings", "--only-matching", "--text", "-h", "-f", "-", commit,
            stdin=os.fsencode(wanted), check=False,
        )  # fmt: skip
    held = "\n".join(set(os.fsdecode(found.data).split("\n")))
    return frozenset(value for value in values if all(line in held for line in lines[value]))


def _handed_over(recipe: Recipe, copied: Iterable[tuple[str, Path]]) -> Iterator[_Named]:
    """Yield each secret value with its name. Of two names for one value, the better comes first."""
    yield from _in_variables(recipe)
    for command in recipe.commands:
        yield from (("password", each) for each in _URL_PASSWORD.findall(command))
        for lead, value in INLINE_VALUE.findall(command):
            name = "authorization" if lead[0].isalpha() and lead[-1] == " " else lead.strip("-= ")
            yield from _in_setting(name, value.strip("\"'"))
    for name, source in copied:
        if source.stat().st_size <= limits.SOURCE_FILE_BYTES:
            text = source.read_text("utf-8-sig", errors="replace")
            if "\0" not in text:
                yield from _in_file(PurePath(name).name, text)


def _in_variables(recipe: Recipe) -> Iterator[_Named]:
    """Yield each secret value with the name of the variable that holds it."""
    for name, value in recipe.worker_variables().items():
        if not _is_absolute_path(value):
            yield name, value.strip()
    for name, value in recipe.environment().items():
        is_a_file = "\n" in value or value.startswith("{")
        found = [*_in_setting(name, value), *(_in_file(name, value) if is_a_file else ())]
        yield from ((name, secret) for _, secret in found)


def _typed(recipe: Recipe) -> Iterator[_Named]:
    """Yield the variables whose values are distinct enough to be masked wherever they appear."""
    for name, value in recipe.environment().items():
        is_distinct = len(value) >= SECRET_CHARS and not _STOCK_VALUE.fullmatch(value)
        if is_distinct and not _is_absolute_path(value):
            yield name, value


def _in_file(file_name: str, text: str) -> Iterator[_Named]:
    for name, value in _settings(file_name, text):
        yield from _in_setting(name, value)
    if len(text.split()) == 1 and not _SETTING.match(text.strip().rstrip("=")):
        yield from _in_setting(file_name, text)  # The file is nothing but a value.
    yield from _within(file_name, text)


def _settings(file_name: str, text: str) -> Iterator[_Named]:
    """Yield a file's settings, both as its format means them and as they are spelled."""
    with suppress(ValueError, yaml.YAMLError, RecursionError):
        if text.lstrip().startswith(("{", "[")):
            yield from _leaves("", json.loads(text, parse_int=str))
        elif file_name.endswith((".yml", ".yaml")) or text.startswith(("---\n", "apiVersion:")):
            yield from _leaves("", list(yaml.load_all(text, yaml.BaseLoader)))
    for name, *spellings in _SETTING.findall(text):
        yield name, "".join(spellings)


def _leaves(name: str, node: object) -> Iterator[_Named]:
    if isinstance(node, dict):
        if isinstance(node.get("name"), str) and "value" in node:
            yield from _leaves(node["name"], node["value"])
        for key, child in node.items():
            yield from _leaves(f"{name}.{key}" if name else key, child)
    elif isinstance(node, list):
        for child in node:
            yield from _leaves(name, child)
    elif isinstance(node, str):
        yield name or "secret", node


def _in_setting(name: str, value: str) -> Iterator[_Named]:
    value = value.strip()
    if _is_absolute_path(value):
        return
    if _is_secret(name, value):
        yield name, value
    yield from _within(name, value)


def _within(name: str, text: str) -> Iterator[_Named]:
    """Yield the secrets that are part of a longer text, such as the password in a URL."""
    text = text.replace("\\n", "\n")
    found = [spelling for raw in _URL_PASSWORD.findall(text) for spelling in (raw, unquote(raw))]
    for body in _PRIVATE_KEY.findall(text):
        found += filter(_BASE64.fullmatch, body.split())
    for pattern in _INNER_SETTINGS:
        found += (value for key, value in pattern.findall(text) if _is_secret(key, value))
    for word in text.split():
        if not _is_absolute_path(word.rpartition("=")[2].strip("\"'")):
            found += filter(
                _looks_random, [word] if _BASE64.fullmatch(word) else _WORD.findall(word)
            )
    return ((name, value) for value in found if not _STOCK_VALUE.fullmatch(value))


def _is_secret(name: str, value: str) -> bool:
    if _STOCK_VALUE.fullmatch(value) or _is_absolute_path(value):
        return False
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", name).lower()
    is_named_so = _SECRET_NAME.search(words) and not _PLAIN_NAME.search(words)
    return bool(is_named_so) or _looks_random(value)


def _looks_random(value: str) -> bool:
    """Whether a word changes between digits, small letters and capitals too often to be a name."""
    if len(value) < _RANDOM_CHARS or re.search(r"\s|://", value):
        return False
    beside_digits = len(re.findall(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])", value))
    of_case = len(re.findall(r"[a-z](?=[A-Z])|[A-Z](?=[a-z])", value))
    changes = beside_digits + of_case
    if beside_digits >= 4:
        return changes >= len(value) / 6
    # A short name changes case as often as a key does, so it takes more to count.
    share = 0.3 if len(value) >= 20 else 0.4
    return changes >= len(value) * share and not _CAMEL_CASE.fullmatch(value)


def _is_absolute_path(value: str) -> bool:
    """Whether a value is an absolute path. A key in Base64 can start with a slash too."""
    if not value.startswith("/"):
        return False
    has_many_capitals = sum(map(str.isupper, value)) >= len(value) / 6
    return not (has_many_capitals and _BASE64.fullmatch(value) and _looks_random(value))
