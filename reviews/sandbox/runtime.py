"""Anthropic's sandbox runtime, srt: Seatbelt on macOS, bubblewrap on Linux, and a filtering proxy.

srt itself runs outside the sandbox, so it gets a folder and variables of its own. The command and
its variables are written to a script, which is run only inside the sandbox.
"""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from reviews.sandbox import domains, host
from reviews.sandbox.base import Access, Folders, Launch, Mount
from reviews.sandbox.probe import start_failure
from reviews.sandbox.view import visible_paths

PACKAGE = "@anthropic-ai/sandbox-runtime@0.0.84"

# Replaces srt's no_proxy, which lists private addresses that only its proxy can reach.
_NO_PROXY = dict.fromkeys(("no_proxy", "NO_PROXY"), "localhost,127.0.0.1,::1")
# Unless told otherwise, srt lets every command on the machine write here.
_SHARED_TEMP_FOLDERS = ("/tmp/claude", "/private/tmp/claude")
_ACCOUNTS = (Mount(Path("/etc/passwd")), Mount(Path("/etc/group")))
# Readable on macOS. Seatbelt checks where a path leads, so the links here expose nothing more.
_MACOS_SYSTEM = """
    /etc /tmp /var /dev /System/Library /System/Cryptexes /System/Volumes/Preboot
    /Library/Apple /Library/Developer /Library/Frameworks /Library/Java /Applications/Xcode.app
    /opt/homebrew/Cellar /opt/homebrew/opt /opt/homebrew/etc/ca-certificates
    /opt/homebrew/etc/openssl@3 /private/var/select /private/var/db/dyld /private/var/db/timezone
    /private/var/db/xcode_select_link
"""


class Runtime:
    def unavailable_reason(self) -> str:
        return _probe()

    def seen(self, folders: Folders) -> Folders:
        return folders

    @contextmanager
    def launch(
        self, args: Sequence[str], env: Mapping[str, str], folders: Folders, access: Access
    ) -> Iterator[Launch]:
        # Write these outside the writable folders, where a command could have put a link.
        script, settings = map(folders.temp.with_name, ("command.sh", "srt.json"))
        script.write_bytes(os.fsencode(_script(args, {**access.settings, **env}, folders.work)))
        # srt protects names such as .bashrc by creating them in its working folder, so it must not
        # start in the workspace. It also keeps sockets here, whose paths must be short.
        with TemporaryDirectory(prefix="harnessweb-srt-", dir="/tmp") as name:
            own = Path(name).resolve()
            shown = replace(access, mounts=(*_ACCOUNTS, *access.mounts))
            settings.write_text(json.dumps(_settings(folders, shown, also_read=[script, own])))
            # With the network off, drop the proxy variables that srt sets. Keep them on macOS,
            # where Java needs them for loopback too.
            clean = [] if access.network or _is_macos() else ["/usr/bin/env", "-i"]
            start = shlex.join(["exec", *clean, "/bin/sh", str(script)])
            yield Launch(
                (_program() or "srt", "--settings", str(settings), "-c", start),
                own,
                _srt_variables(own, access.settings),
            )


def _is_macos() -> bool:
    return sys.platform == "darwin"


def _program() -> str | None:
    folders = (Path(sys.prefix, "bin"), *host.search_path())
    return shutil.which("srt", path=os.pathsep.join(map(str, folders)))


def _srt_variables(folder: Path, settings: Mapping[str, str]) -> dict[str, str]:
    return {
        "PATH": os.pathsep.join(map(str, host.search_path())),
        "HOME": str(folder),
        "TMPDIR": str(folder),
        "NODE_NO_WARNINGS": "1",
        # node may come through a version manager.
        **host.toolchain_variables(),
        **{
            name: value
            for name, value in settings.items()
            if domains.PROXY_VARIABLE.fullmatch(name)
        },
    }


def _script(args: Sequence[str], env: Mapping[str, str], work: Path) -> str:
    # The command can reach only srt's proxy, which forwards to the machine's.
    kept = {
        name: value
        for name, value in env.items()
        if name.isascii() and name.isidentifier() and not domains.PROXY_VARIABLE.fullmatch(name)
    }
    exports = " ".join(shlex.quote(f"{name}={value}") for name, value in kept.items())
    direct = shlex.join(f"{name}={value}" for name, value in _NO_PROXY.items())
    return (
        f"cd {shlex.quote(str(work))} || exit\n"
        f'[ -z "$no_proxy" ] || export {direct}\n'
        # srt exits with 0 if one of these signals ends its child, so this shell survives them.
        "trap : INT TERM\n"
        # Keep the shell's own notice of a signal out of the command's output.
        "exec 3>&2 2>/dev/null\n"
        f"(command export {exports}; exec {shlex.join(args)} 2>&3 3>&-)\n"
        "exit $?\n"
    )


def _settings(folders: Folders, access: Access, also_read: Sequence[Path]) -> dict[str, object]:
    visible = visible_paths(access)
    mounts = [mount for mount in visible.values() if mount]
    own = [folders.work, folders.home, folders.temp]
    # srt exposes a link's target only if the target is listed as well.
    read = [*also_read, *(path for m in mounts for path in (m.path, m.path.resolve()))]
    write = [*own, *(mount.path.resolve() for mount in mounts if mount.writable)]
    hidden = [path.resolve() for path, mount in visible.items() if mount is None]
    allowed = (access.domains or domains.default_domains(access.settings)) if access.network else ()
    denied = [*_SHARED_TEMP_FOLDERS, *(str(folders.work / name) for name in access.withheld)]
    network: dict[str, object] = {"allowedDomains": allowed, "deniedDomains": []}
    if _is_macos():
        read += [*own, *map(Path, _MACOS_SYSTEM.split())]
        # macOS has one loopback for the whole machine, but tests cannot run without it.
        network |= {"allowLocalBinding": True, "allowUnixSockets": list(map(str, own))}
    else:
        hidden.append(Path("/sys"))
        # This is safe, since the machine's sockets are hidden. Chromium and databases need to make
        # their own.
        network["allowAllUnixSockets"] = True
    return {
        "network": network,
        "filesystem": {
            "denyRead": _literal_paths([Path("/"), *hidden]),
            "allowRead": _literal_paths(read),
            "allowWrite": _literal_paths(write),
            "denyWrite": _SHARED_TEMP_FOLDERS if _is_macos() else [],
        },
        # On Linux, only a denial under "credentials" overrides what srt allows by default.
        "credentials": {"files": [{"path": path, "mode": "deny"} for path in denied]},
        # Do without ripgrep, which would only search srt's empty working folder.
        "ripgrep": {"command": "true"},
    }


def _literal_paths(paths: Iterable[Path]) -> list[dict[str, object]]:
    """Mark paths as literal, so that a bracket or a star in one is not read as a pattern."""
    return [{"path": str(path), "literal": True} for path in dict.fromkeys(paths)]


@cache
def _probe() -> str:
    if not _program():
        return f"srt is not installed (npm install --global {PACKAGE})"
    cause = start_failure(Runtime())
    return cause and f"srt cannot start ({cause})"
