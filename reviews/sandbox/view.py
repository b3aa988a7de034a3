"""Which of the machine's files a command is shown. It is the same in every sandbox."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from reviews.sandbox import host
from reviews.sandbox.base import Access, Mount

_SYSTEM = "usr bin sbin lib lib32 lib64 nix/store"
_ETC = """
    alternatives ld.so.* nsswitch.conf hosts resolv.conf services protocols mime.types os-release
    localtime timezone fonts ssl/certs ssl/cert.pem ssl/openssl.cnf ca-certificates crypto-policies
    pki/ca-trust pki/java pki/tls/certs pki/tls/cert.pem pki/tls/openssl.cnf
    python3* java* maven/m2.conf maven/logging chromium* php
"""


def view(access: Access) -> dict[Path, Mount | None]:
    """Parents come first, so that each entry overrides what holds it. None hides a folder."""
    hidden = {path.resolve() for path in (Path.home(), *access.hidden)} - {Path("/")}
    mounts = {path: Mount(path) for path in _borrowed(hidden)} | {m.path: m for m in access.mounts}
    hidden |= {*_through_links(mounts, hidden)}
    showing: dict[Path, Mount | None] = {}
    for path in sorted({*mounts, *hidden}):
        holder = next((showing[parent] for parent in path.parents if parent in showing), None)
        mount = mounts.get(path)
        if mount is None:
            if holder and path.is_dir():
                showing[path] = None
        elif os.access(path, os.F_OK) and (holder is None or holder.writable != mount.writable):
            showing[path] = mount
    return showing


def _through_links(mounts: Iterable[Path], hidden: set[Path]) -> Iterator[Path]:
    """The other names that hidden folders have, in a mount that is named through a link."""
    for name in mounts:
        if (real := name.resolve()) != name:
            yield from (name / each.relative_to(real) for each in hidden if real in each.parents)


def _borrowed(hidden: set[Path]) -> Iterator[Path]:
    yield from (Path("/", name) for name in _SYSTEM.split())
    yield from (path for glob in _ETC.split() for path in Path("/etc").glob(glob))
    yield from (path for path in host.toolchains() if not _is_shared_folder(path, hidden))


def _is_shared_folder(path: Path, hidden: set[Path]) -> bool:
    """Being on PATH does not make the home folder, or /tmp, a toolchain."""
    real = path.resolve()
    return real == Path("/tmp").resolve() or any(folder.is_relative_to(real) for folder in hidden)
