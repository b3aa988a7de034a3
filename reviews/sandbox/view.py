"""Decides which of the machine's files a command can see, in the same way for every sandbox."""

import os
from collections.abc import Iterable, Iterator
from glob import glob
from pathlib import Path

from reviews.sandbox import host
from reviews.sandbox.base import Access, Mount
from reviews.sandbox.permissions import is_folder, is_reachable, is_usable, real_path

_SYSTEM = "usr bin sbin lib lib32 lib64 nix/store"
_ETC = """
    alternatives ld.so.* nsswitch.conf hosts resolv.conf services protocols mime.types os-release
    localtime timezone fonts ssl/certs ssl/cert.pem ssl/openssl.cnf ca-certificates crypto-policies
    pki/ca-trust pki/java pki/tls/certs pki/tls/cert.pem pki/tls/openssl.cnf
    python3* java* maven/m2.conf maven/logging chromium* php mono
"""


def visible_paths(access: Access) -> dict[Path, Mount | None]:
    """Map each path to its mount, or to None if the folder must be hidden.

    Parents come first, so that each entry overrides the folders that contain it.
    """
    hidden = {real_path(path) for path in (host.home(), *access.hidden)} - {Path("/")}
    mounts = {path: Mount(path) for path in _system_and_toolchain_paths(hidden)}
    mounts |= {mount.path: mount for mount in access.mounts if is_reachable(mount.path)}
    hidden |= {*_hidden_aliases(mounts, hidden)}
    visible: dict[Path, Mount | None] = {}
    for path in sorted({*mounts, *hidden}):
        enclosing = next((visible[parent] for parent in path.parents if parent in visible), None)
        mount = mounts.get(path)
        if mount is None:
            if enclosing and is_folder(path):
                visible[path] = None
        elif enclosing is None or enclosing.writable != mount.writable:
            visible[path] = mount
    return visible


def _system_and_toolchain_paths(hidden: set[Path]) -> Iterator[Path]:
    patterns = [f"/{name}" for name in _SYSTEM.split()] + [f"/etc/{name}" for name in _ETC.split()]
    system = (name for pattern in patterns for name in glob(pattern))  # noqa: PTH207
    yield from filter(is_reachable, map(Path, system))
    # Never mount /tmp, or a hidden folder or its parents, just because it is on PATH.
    never_mounted = {
        Path("/tmp").resolve(),
        *hidden,
        *(up for path in hidden for up in path.parents),
    }
    for path in set(host.toolchains()):
        if is_usable(path) and real_path(path) not in never_mounted:
            yield path


def _hidden_aliases(mounts: Iterable[Path], hidden: set[Path]) -> Iterator[Path]:
    """Yield the other paths at which hidden folders appear, inside mounts that are links."""
    for name in mounts:
        real = os.path.realpath(name)
        inside = (each for each in hidden if str(each).startswith(real.rstrip("/") + "/"))
        yield from (name / each.relative_to(real) for each in inside)
