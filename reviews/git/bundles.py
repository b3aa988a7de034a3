"""Saves commits outside a clone as git bundles, each with only the objects that others lack."""

import hashlib
import struct
import tempfile
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from reviews import limits
from reviews.errors import Problem
from reviews.git.clone import Clone
from reviews.git.lfs import LfsStore

# A pack has a header with its number of objects, then the objects, and then a SHA-1 of it all.
_PACK_HEADER = struct.Struct(">4sII")
_CHECKSUM_BYTES = 20


@dataclass(frozen=True)
class Bundle:
    data: bytes
    # The ids of the objects in it.
    objects: Sequence[str]
    # The names of the earlier bundles that have the rest of its objects.
    needs: Sequence[str]


def make(
    clone: Clone, base: str | None, head: str, earlier: Mapping[str, Collection[str]] | None = None
) -> Bundle:
    """Bundle base..head, with the LFS files that only this clone has.

    `earlier` gives the objects of other bundles, by a name. Those are left out of this one.
    """
    span = [head, *([f"^{base}"] if base else [])]
    commits = clone.git("rev-list", "--boundary", *span).text.split()
    lines = [commit for commit in commits if commit.startswith("-")]
    lines.append(f"{head} {clone.keep(head)}")
    objects = clone.objects_in(*span)
    if files := LfsStore(clone).as_commit(objects):
        lines.append(f"{files} {LfsStore.REFS}{files}")
        objects += clone.objects_in(files)
    wanted, needs = set(objects), []
    for name, theirs in (earlier or {}).items():
        if not wanted.isdisjoint(theirs):
            needs.append(name)
            wanted.difference_update(theirs)
    own = [each for each in objects if each in wanted]
    header = "\n".join(["# v2 git bundle", *lines, "", ""]).encode()
    return Bundle(header + _pack(clone, own), own, needs)


def joined(bundle: bytes, needed: Sequence[bytes]) -> bytes:
    """Return a bundle with the objects of those that it needs, as one that git can read."""
    if not needed:
        return bundle
    packs = [each.partition(b"\n\n")[2] for each in (bundle, *needed)]
    count = sum(_PACK_HEADER.unpack_from(pack)[2] for pack in packs)
    contents = (pack[_PACK_HEADER.size : -_CHECKSUM_BYTES] for pack in packs)
    pack = b"".join([_PACK_HEADER.pack(b"PACK", 2, count), *contents])
    header = bundle[: bundle.index(b"\n\n") + 2]
    return header + pack + hashlib.sha1(pack, usedforsecurity=False).digest()


def unpack(clone: Clone, bundle: bytes) -> None:
    with tempfile.NamedTemporaryFile(suffix=".bundle") as file:
        file.write(bundle)
        file.flush()
        refs = (f"{prefix}*:{prefix}*" for prefix in ("refs/kept/", LfsStore.REFS))
        clone.git("fetch", "--quiet", "--no-write-fetch-head", file.name, *refs)
    if LfsStore.REFS.encode() in bundle[: bundle.index(b"\n\n")]:
        LfsStore(clone).take_from_commits()


def require_small(size: int) -> None:
    if size > limits.ROUND_BYTES:
        raise Problem(f"The change is larger than {limits.ROUND_BYTES // limits.MB} MB.")


def _pack(clone: Clone, objects: Sequence[str]) -> bytes:
    """Return a pack of these objects. One that is too large is refused while it is on disk."""
    with tempfile.TemporaryDirectory(dir=clone.path) as folder:
        listing = "".join(f"{each}\n" for each in objects).encode()
        # A delta names its base by position. By id, it could match two objects of a joined pack.
        flags = ("--quiet", "--delta-base-offset")
        name = clone.git("pack-objects", *flags, f"{folder}/pack", stdin=listing).text
        pack = Path(folder, f"pack-{name}.pack")
        require_small(pack.stat().st_size)
        return pack.read_bytes()
