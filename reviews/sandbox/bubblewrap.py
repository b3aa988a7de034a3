"""The sandbox on Linux: an empty root, into which only what is needed is bound."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from reviews.sandbox import host
from reviews.sandbox.base import Access, Folders, Launch, Mount

INSIDE = Folders(work=Path("/workspace"), home=Path("/sandbox/home"), temp=Path("/tmp"))

_SYSTEM = ("usr", "bin", "sbin", "lib", "lib32", "lib64", "nix/store")
_ETC = """
    alternatives ld.so.* nsswitch.conf hosts resolv.conf services protocols mime.types os-release
    localtime timezone fonts ssl/certs ssl/cert.pem ssl/openssl.cnf ca-certificates crypto-policies
    pki/ca-trust pki/java pki/tls/certs pki/tls/cert.pem pki/tls/openssl.cnf
    python3* java* maven/m2.conf maven/logging chromium* php
"""
# Not root, even when the worker is: PostgreSQL and others refuse to run as root.
_ACCOUNTS = {
    "passwd": f"sandbox:x:1000:1000::{INSIDE.home}:/bin/sh\n",
    "group": "sandbox:x:1000:\n",
}
_ISOLATION = (
    "--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--uid", "1000", "--gid", "1000",
    "--hostname", "localhost", "--die-with-parent", "--new-session",
    "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/run", "--tmpfs", "/var/tmp",
    "--symlink", "/run", "/var/run",
)  # fmt: skip


class Bubblewrap:
    def obstacle(self) -> str:
        return _probe()

    def launch(self, folders: Folders, access: Access) -> Launch:
        args = [shutil.which("bwrap") or "bwrap", *_ISOLATION]
        if access.network:
            args.append("--share-net")
        args += ["--bind", str(folders.temp), str(INSIDE.temp), *_binds(access)]
        for name, content in _ACCOUNTS.items():
            # Beside the writable folders, never in one: a link put there would be followed.
            file = folders.temp.with_name(name)
            file.write_text(content)
            args += ["--ro-bind", str(file), f"/etc/{name}"]
        args += ["--bind", str(folders.work), str(INSIDE.work)]
        args += ["--bind", str(folders.home), str(INSIDE.home)]
        args += ["--remount-ro", "/", "--chdir", str(INSIDE.work), "--"]
        return Launch(tuple(args), INSIDE, {"USER": "sandbox", "LOGNAME": "sandbox"})


def _binds(access: Access) -> Iterator[str]:
    hidden = {path.resolve() for path in (Path.home(), *access.hidden)} - {Path("/")}
    borrowed = [
        *(Path("/", name) for name in _SYSTEM),
        *(path for glob in _ETC.split() for path in Path("/etc").glob(glob)),
        *(path for path in host.toolchains() if not _is_shared_folder(path, hidden)),
    ]
    mounts = {path: Mount(path) for path in borrowed} | {m.path: m for m in access.mounts}
    # Parents come first, so that each entry can override what holds it.
    showing: dict[Path, Mount | None] = {}
    for path in sorted({*mounts, *hidden}):
        holder = next((showing[parent] for parent in path.parents if parent in showing), None)
        mount = mounts.get(path)
        if mount is None:
            if holder and path.is_dir():
                showing[path] = None
                yield from ("--tmpfs", str(path))
        elif path.exists() and (holder is None or holder.writable != mount.writable):
            showing[path] = mount
            yield from ("--bind" if mount.writable else "--ro-bind", str(path), str(path))


def _is_shared_folder(path: Path, hidden: set[Path]) -> bool:
    """Being on PATH does not make the home folder, or /tmp, a toolchain."""
    real = path.resolve()
    return real == INSIDE.temp or any(folder.is_relative_to(real) for folder in hidden)


@cache
def _probe() -> str:
    if not shutil.which("bwrap"):
        return "bubblewrap is not installed"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "empty")
        folder.mkdir()
        launch = Bubblewrap().launch(Folders(folder, folder, folder), Access())
        tried = subprocess.run(
            [*launch.prefix, "/bin/sh", "-c", ":"], capture_output=True, text=True, env={}
        )
    return f"bubblewrap cannot start ({tried.stderr.strip()})" if tried.returncode else ""
