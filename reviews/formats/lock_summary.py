"""Says in a few lines what changed in a lock file, whose diff is too long to read.

The files are untrusted. TOML and YAML are scanned with patterns that take linear time, since
their parsers need many seconds for a large file.
"""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from reviews.text import listed, printable

# A package's name, its version, and the checksums and sources that say what will be downloaded.
_Entry = tuple[str, str, list[str]]
# The checksums and sources of each version of each package.
_Packages = dict[str, dict[str, set[str]]]

_MOST_LISTED = 30
_LONGEST_ITEM = 120
_HOST = re.compile(r"""(?:://(?:[^\s/\\"'?#]*@)?|\bgit@)([\w.%-]+(?::\d+)?|\[[\da-fA-F:.]+\])""")
_ESCAPE = re.compile(r"\\u([\da-fA-F]{4})|\\/")
# The links in comments and in notices of deprecation are not downloaded.
_REMARK = re.compile(r"^ *(?:#|deprecated:).*", re.MULTILINE)
# Even a lock file that has no packages has one of these lines.
_HEADER = re.compile(
    r"^(?:lockfileVersion:|# yarn lockfile|__metadata:|\[metadata\]|version = \d)", re.MULTILINE
)


def summarise(path: str, before: str, after: str) -> str:
    """Return a line for each kind of change, or "" if there is none to tell.

    A file of an unknown kind, or one that cannot be parsed, gets only the line about new hosts.
    """
    name = posixpath.basename(path)
    old, new = _packages(name, before), _packages(name, after)
    changes = {} if old is None or new is None else _changes(old, new)
    hosts = _hosts(name, after, new) - _hosts(name, before, old)
    changes["New hosts"] = sorted(hosts)
    return "\n".join(
        f"{title}: {listed([_tidy(item) for item in items], _MOST_LISTED)}"
        for title, items in changes.items()
        if items
    )


def _changes(old: _Packages, new: _Packages) -> dict[str, list[str]]:
    kept = sorted(old.keys() & new.keys())
    return {
        "Added": [f"{name} {_versions(new[name])}" for name in sorted(new.keys() - old.keys())],
        "Removed": [f"{name} {_versions(old[name])}" for name in sorted(old.keys() - new.keys())],
        "Changed": [
            f"{name} {_versions(old[name])} -> {_versions(new[name])}"
            for name in kept
            if old[name].keys() != new[name].keys()
        ],
        "Same version, different checksum or source": [
            f"{name} {version}"
            for name in kept
            for version in sorted(old[name].keys() & new[name].keys())
            if old[name][version] != new[name][version]
        ],
    }


def _versions(versions: Iterable[str]) -> str:
    return " and ".join(sorted(versions))


def _tidy(item: str) -> str:
    """Keep an item short and on one line, so that it cannot pass for a line of the summary."""
    shown = printable(" ".join(item[:_LONGEST_ITEM].split()))
    return f"{shown}…" if len(item) > _LONGEST_ITEM else shown


def _hosts(name: str, text: str, packages: _Packages | None) -> set[str]:
    if packages and name == "go.sum":  # A module's name starts with its host.
        return {module.partition("/")[0] for module in packages}
    if packages and _READERS[name] is _npm:  # It also has the links of appeals for funding.
        origins = (each for versions in packages.values() for each in versions.values())
        text = "\n".join(origin for each in origins for origin in each)
    else:
        text = _REMARK.sub("", text)
    text = _ESCAPE.sub(lambda escape: chr(int(escape[1] or "2f", 16)), text)
    return {host.lower() for host in _HOST.findall(text)}


def _packages(name: str, text: str) -> _Packages | None:
    """Return what a lock file holds, or None if it cannot be read."""
    if name not in _READERS:
        return None
    if not text.strip():
        return {}
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    packages: _Packages = defaultdict(lambda: defaultdict(set))
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        for package, version, origins in _READERS[name](text):
            packages[str(package)][str(version)].update(map(str, origins))
        if packages or name.endswith((".json", ".sum")) or _HEADER.search(text):
            return packages
    return None


def _npm(text: str) -> Iterator[_Entry]:
    lock = json.loads(text)
    is_flat = "packages" in lock  # The first version of the format nests its packages.
    entries = list(lock.get("packages" if is_flat else "dependencies", {}).items())
    for place, entry in entries:
        if place:
            name, version = place.rpartition("node_modules/")[2], entry.get("version", "")
            if entry.get("name", name) != name:
                name = f"{name} ({entry['name']})"
            # In the first version, a git source stands in place of the version.
            yield name, version, [version, entry.get("resolved"), entry.get("integrity")]
        if not is_flat:
            entries += entry.get("dependencies", {}).items()


def _nuget(text: str) -> Iterator[_Entry]:
    for framework in json.loads(text)["dependencies"].values():
        for name, entry in framework.items():
            yield name, entry.get("resolved", ""), [entry.get("contentHash")]


def _pnpm(text: str) -> Iterator[_Entry]:
    for block in re.split(r"\n  (?=\S)", text):
        if resolution := re.search(r"^    resolution:(.*(?:\n     .*)*)", block, re.MULTILINE):
            # A key is name@1.0, /name@1.0(peer@2.0) or /name/1.0_peer@2.0, by the format's age.
            key = block.partition("\n")[0].strip("'\":/").partition("(")[0]
            if parts := re.match(r"(@?[^@/]+(?:/[^@/]+)??)(?:@(.*)|/(\d[^_]*))", key):
                yield parts[1], parts[2] or parts[3], [resolution[1]]
            else:
                yield key, "", [resolution[1]]


def _yarn(text: str) -> Iterator[_Entry]:
    for block in re.split(r"\n(?=\S)", text):
        name = re.match(r'"?(@?[^@\s]+)@', block)
        version = re.search(r'^  version:? "?([^"\n]*)', block, re.MULTILINE)
        if name and version:
            origins = re.findall(r"\n  (?:resolved|resolution|integrity|checksum):? (.*)", block)
            yield name[1], version[1], origins


def _toml(text: str) -> Iterator[_Entry]:
    """Read the format that Poetry, uv and Cargo share."""
    for block in text.split("[[package]]")[1:]:
        # Poetry 1 lists the files of all packages at the end, and not as part of the last one.
        block = block.partition("\n[metadata")[0]
        fields = dict(re.findall(r'\n(name|version) = "([^"\n]*)"', block.partition("\n[")[0]))
        origins = re.findall(r'\b(?:hash|checksum|url|resolved_reference) = "([^"\n]*)"', block)
        sources = re.findall(r"\nsource = (.*)", block)
        yield fields["name"], fields.get("version", ""), origins + sources


def _go(text: str) -> Iterator[_Entry]:
    rows = [line.split() for line in text.splitlines() if line.strip()]
    checksums = {(module, version): checksum for module, version, checksum in rows}
    for module, version, checksum in rows:
        # A version with only the checksum of its go.mod was considered, but is not downloaded.
        if not version.endswith("/go.mod"):
            yield module, version, [checksum, checksums.get((module, f"{version}/go.mod"), "")]


_READERS: dict[str, Callable[[str], Iterator[_Entry]]] = {
    "package-lock.json": _npm,
    "npm-shrinkwrap.json": _npm,
    "packages.lock.json": _nuget,
    "pnpm-lock.yaml": _pnpm,
    "yarn.lock": _yarn,
    "poetry.lock": _toml,
    "uv.lock": _toml,
    "Cargo.lock": _toml,
    "go.sum": _go,
}
