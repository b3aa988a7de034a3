import json
import time

import pytest

from reviews.formats.lock_summary import summarise


def npm(packages):
    entries = {
        f"node_modules/a/node_modules/{name}": {
            "version": version,
            "resolved": f"https://{host}/{name}.tgz",
            "integrity": checksum,
            "funding": {"url": f"https://{name}.funding.example"},
        }
        for name, version, checksum, host in packages
    }
    return json.dumps({"packages": {"": {"name": "mine"}, **entries}})


def old_npm(packages):
    entries = {
        name: {"version": version, "resolved": f"https://{host}/a.tgz", "integrity": checksum}
        for name, version, checksum, host in packages
    }
    return json.dumps({"dependencies": {"outer": {"version": "1", "dependencies": entries}}})


def repeated(block, header=""):
    return lambda packages: header + "".join(block.format(*package) for package in packages)


def pnpm(key):
    rest = ":\n    resolution: {{integrity: {2}, tarball: https://{3}/a.tgz}}\n"
    notice = "    deprecated: See https://{0}.notice.example\n"
    return repeated(f"\n  {key}{rest}{notice}", "lockfileVersion: '9.0'\n\npackages:\n")


TOML = '\n[[package]]\nname = "{0}"\nversion = "{1}"\n'
WRITERS = [
    ("web/package-lock.json", npm),
    ("package-lock.json", old_npm),
    ("pnpm-lock.yaml", pnpm("'{0}@{1}'")),
    ("pnpm-lock.yaml", pnpm("/{0}@{1}(peer@2.0)")),
    ("pnpm-lock.yaml", pnpm("/{0}/{1}_peer@2.0")),
    ("yarn.lock", repeated('\n{0}@^1:\n  version "{1}"\n  resolved "https://{3}/a.tgz#{2}"\n')),
    (
        "yarn.lock",
        repeated('\n"{0}@npm:^1":\n  version: {1}\n  resolution: "https://{3}"\n  checksum: {2}\n'),
    ),
    (
        "poetry.lock",
        repeated(TOML + 'files = [{{hash = "{2}"}}]\n\n[package.source]\nurl = "https://{3}"\n'),
    ),
    ("uv.lock", repeated(TOML + 'sdist = {{ url = "https://{3}/a.tar.gz", hash = "{2}" }}\n')),
    ("Cargo.lock", repeated(TOML + 'source = "registry+https://{3}/index"\nchecksum = "{2}"\n')),
]
NAMES = sorted({name for name, _ in WRITERS} | {"go.sum", "packages.lock.json", "other.lock"})
BEFORE = [(name, "1.0", "aa", "old.example") for name in ("same", "gone", "up", "sum", "moved")]
AFTER = [
    ("same", "1.0", "aa", "old.example"),
    ("fresh", "3.0", "cc", "old.example"),
    ("up", "2.0", "bb", "old.example"),
    ("sum", "1.0", "bb", "old.example"),
    ("moved", "1.0", "aa", "new.example"),
]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("path", "write"), WRITERS)
def test_each_kind_of_change_gets_a_line(path, write, newline):
    assert summarise(path, write(BEFORE), write(AFTER).replace("\n", newline)).splitlines() == [
        "Added: fresh 3.0",
        "Removed: gone 1.0",
        "Changed: up 1.0 -> 2.0",
        "Same version, different checksum or source: moved 1.0, sum 1.0",
        "New hosts: new.example",
    ]


@pytest.mark.parametrize(("path", "write"), WRITERS)
def test_another_order_is_no_change(path, write):
    assert summarise(path, write(BEFORE), write(BEFORE[::-1])) == ""


@pytest.mark.parametrize(("path", "write"), [WRITERS[0], *WRITERS[2:7]])
def test_a_new_file_adds_its_packages_with_their_scopes(path, write):
    after = write([("@types/node", "1.0", "aa", "a.example")])
    assert summarise(path, "", after) == "Added: @types/node 1.0\nNew hosts: a.example"


def test_go_modules_count_only_if_they_are_downloaded():
    before = "a.example/x v1.0.0 h1:a=\na.example/x v1.0.0/go.mod h1:b=\n"
    more = "b.example/y v2.0.0 h1:c=\nb.example/y v1.0.0/go.mod h1:d=\n"

    assert summarise("go.sum", before, before.replace("h1:b", "h1:z") + more).splitlines() == [
        "Added: b.example/y v2.0.0",
        "Same version, different checksum or source: a.example/x v1.0.0",
        "New hosts: b.example",
    ]


def test_nuget_packages_are_gathered_from_every_framework():
    old = {"net8.0": {"A": {"resolved": "1.0", "contentHash": "aa"}}}
    new = {
        "net8.0": {"A": {"resolved": "1.0", "contentHash": "bb"}},
        "net9.0": {"A": {"resolved": "2.0", "contentHash": "cc"}},
    }
    before, after = (json.dumps({"dependencies": each}) for each in (old, new))

    assert summarise("packages.lock.json", before, after).splitlines() == [
        "Changed: A 1.0 -> 1.0 and 2.0",
        "Same version, different checksum or source: A 1.0",
    ]


@pytest.mark.parametrize(
    ("source", "host"),
    [
        ("https://me:secret@New.example:8443/a", "new.example:8443"),
        ("https://old.example@new.example/a", "new.example"),
        ("git@new.example:me/a.git", "new.example"),
        (r"https:\/\/\u006eew.example\/a", "new.example"),
    ],
)
@pytest.mark.parametrize("path", NAMES)
def test_a_file_that_cannot_be_read_still_shows_its_new_hosts(path, source, host):
    before = "url https://old.example/a\n"
    assert summarise(path, before, f"{before}url {source}") == f"New hosts: {host}"


@pytest.mark.parametrize("text", ["{", "[]", '{"packages": {"a": 1}, "dependencies": 1}', "\0"])
@pytest.mark.parametrize(("path", "write"), WRITERS)
def test_a_broken_file_does_not_read_as_the_removal_of_every_package(path, write, text):
    assert summarise(path, write(BEFORE), text) == ""


def test_a_long_list_is_cut_short():
    after = npm([(f"p{number:02}", "1", "aa", "old.example") for number in range(50)])
    assert summarise("package-lock.json", "", after).splitlines()[0].endswith("p29 1 and 20 more")


def test_a_name_cannot_add_a_line_or_fill_the_summary():
    after = json.dumps({"packages": {"a\nRemoved: \ud800" + "b" * 9999: {"version": "1"}}})
    assert summarise("package-lock.json", "", after) == f"Added: a Removed: ?{'b' * 108}…"


@pytest.mark.parametrize("piece", ["[", "a", " ", "\n", "://a", "git@", 'url = "', "\n  a", "a/"])
def test_a_large_and_odd_file_is_read_quickly(piece):
    filler = piece * (300_000 // len(piece))
    text = f'[[package]]\nname = "a"\n  {filler}:\n    resolution: {filler}'
    start = time.process_time()

    for path in NAMES:
        summarise(path, filler, text)

    assert time.process_time() - start < 10
