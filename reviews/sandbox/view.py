"""Which of the machine's files a command is shown. It is the same in every sandbox."""

import os
from collections.abc import Iterable, Iterator
from glob import glob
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
    mounts = {path: Mount(path) for path in _borrowed(hidden)}
    mounts |= {mount.path: mount for mount in access.mounts if os.access(mount.path, os.F_OK)}
    hidden |= {*_through_links(mounts, hidden)}
    showing: dict[Path, Mount | None] = {}
    for path in sorted({*mounts, *hidden}):
        holder = next((showing[parent] for parent in path.parents if parent in showing), None)
        mount = mounts.get(path)
        if mount is None:
            if holder and path.is_dir():
                showing[path] = None
        elif holder is None or holder.writable != mount.writable:
            showing[path] = mount
    return showing


def _borrowed(hidden: set[Path]) -> Iterator[Path]:
    patterns = [f"/{name}" for name in _SYSTEM.split()] + [f"/etc/{name}" for name in _ETC.split()]
    system = (name for pattern in patterns for name in glob(pattern))  # noqa: PTH207
    yield from (Path(name) for name in system if os.access(name, os.F_OK))
    # Being on PATH does not make the home folder, or /tmp, a toolchain.
    shared = {Path("/tmp").resolve(), *hidden, *(up for path in hidden for up in path.parents)}
    for path in set(host.toolchains()):
        if os.access(path, os.F_OK) and path.resolve() not in shared:
            yield path


def _through_links(mounts: Iterable[Path], hidden: set[Path]) -> Iterator[Path]:
    """The other names that hidden folders have, in a mount that is named through a link."""
    for name in mounts:
        real = os.path.realpath(name)
        inside = (each for each in hidden if str(each).startswith(real.rstrip("/") + "/"))
        yield from (name / each.relative_to(real) for each in inside)
