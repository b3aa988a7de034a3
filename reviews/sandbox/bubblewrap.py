"""The sandbox on Linux: an empty root, into which only what is needed is bound."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from reviews.sandbox.base import NOMINAL, Access, Folders, Launch
from reviews.sandbox.probe import start_failure
from reviews.sandbox.view import visible_paths

# Commands never run as root, even when the worker does, because PostgreSQL and others refuse to.
_ACCOUNTS = {
    "passwd": f"sandbox:x:1000:1000::{NOMINAL.home}:/bin/sh\n",
    "group": "sandbox:x:1000:\n",
}
_ISOLATION = (
    "--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--uid", "1000", "--gid", "1000",
    "--hostname", "localhost", "--die-with-parent", "--new-session",
    "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/run", "--tmpfs", "/var/tmp",
    "--symlink", "/run", "/var/run",
)  # fmt: skip


class Bubblewrap:
    def unavailable_reason(self) -> str:
        return _probe()

    def seen(self, folders: Folders) -> Folders:
        return NOMINAL

    @contextmanager
    def launch(
        self, args: Sequence[str], env: Mapping[str, str], folders: Folders, access: Access
    ) -> Iterator[Launch]:
        bwrap = [shutil.which("bwrap") or "bwrap", *_ISOLATION]
        if access.network:
            bwrap.append("--share-net")
        bwrap += ["--bind", str(folders.temp), str(NOMINAL.temp), *_binds(access)]
        for name, content in _ACCOUNTS.items():
            # Write it outside the writable folders, where a command could have put a link.
            file = folders.temp.with_name(name)
            file.write_text(content)
            bwrap += ["--ro-bind", str(file), f"/etc/{name}"]
        bwrap += ["--bind", str(folders.work), str(NOMINAL.work)]
        for number, path in enumerate(access.withheld):
            (empty := folders.temp / f".withheld-{number}").touch(exist_ok=False)
            bwrap += ["--bind", str(empty), str(NOMINAL.work / path)]
        bwrap += ["--bind", str(folders.home), str(NOMINAL.home)]
        bwrap += ["--remount-ro", "/", "--chdir", str(NOMINAL.work), "--"]
        variables = {"USER": "sandbox", "LOGNAME": "sandbox", **access.settings, **env}
        # Start bwrap in /. In the workspace, a relative LD_LIBRARY_PATH would load the candidate's
        # code into bwrap itself.
        yield Launch((*bwrap, *args), Path("/"), variables)


def _binds(access: Access) -> Iterator[str]:
    for path, mount in visible_paths(access).items():
        if mount is None:
            yield from ("--tmpfs", str(path))
        else:
            yield from ("--bind" if mount.writable else "--ro-bind", str(path), str(path))


@cache
def _probe() -> str:
    if not shutil.which("bwrap"):
        return "bubblewrap is not installed"
    cause = start_failure(Bubblewrap())
    return cause and f"bubblewrap cannot start ({cause})"
