"""The AppArmor profile that bubblewrap needs on Ubuntu 24.04, and the commands that install it.

Ubuntu's kernel denies a program all capabilities in the user namespaces that it makes, unless the
program's profile has a `userns` rule. Nothing here changes the machine.
"""

import os
import re
import shlex
import shutil
from contextlib import suppress
from pathlib import Path

RESTRICTION = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
PROFILES = Path("/etc/apparmor.d")
_OUR_FILE = "harnessweb-bwrap"
_PACKAGED_PROGRAM = "/usr/bin/bwrap"
# AppArmor reads a path as a pattern, so one with any other character might match other programs.
_PLAIN_PATH = re.compile(r"[\w./+@ -]+")

CAUSE = "AppArmor restricts user namespaces here, so bubblewrap needs a profile."
CONSEQUENCE = "The profile lets every user of this machine make user namespaces through bubblewrap."


def is_restricting() -> bool:
    try:
        return RESTRICTION.read_text().strip() == "1"
    except OSError:
        return False


def profile(program: str) -> list[str]:
    """Return the lines of a profile that grants user namespaces and otherwise confines nothing."""
    # Later releases of Ubuntu bring a profile named bwrap. With the same name, one replaces the
    # other after an upgrade. With two names for one program, the kernel would apply neither.
    name = "bwrap" if program == _PACKAGED_PROGRAM else _OUR_FILE
    return [
        "abi <abi/4.0>,",
        f'profile {name} "{program}" flags=(unconfined) {{',
        "  userns,",
        "}",
    ]


def commands() -> list[str]:
    """Return the shell commands that give bubblewrap a profile, or none if they cannot help."""
    program = _program()
    if not (is_restricting() and _is_installed() and _PLAIN_PATH.fullmatch(program)):
        return []
    as_root = "" if os.geteuid() == 0 else "sudo "
    existing = _other_profile_of(program)
    file = shlex.quote(str(existing or PROFILES / _OUR_FILE))
    # Unlike a here-document, this still works when it is pasted with its indentation.
    write = f"printf '%s\\n' {shlex.join(profile(program))} | {as_root}tee {file}"
    load = f"{as_root}apparmor_parser --replace {file}"
    return [load] if existing else [write, load]


def advice() -> str:
    """Return what to do about a sandbox that cannot start, or "" if AppArmor is not in its way."""
    if not (is_restricting() and _program()):
        return ""
    if steps := commands():
        return "\n    ".join([f"{CAUSE} Run this, and then start harnessweb again:", *steps])
    if _is_installed():
        return f"{CAUSE} Put the bubblewrap package's {_PACKAGED_PROGRAM} first on PATH."
    return f"{CAUSE} In a container, it has to be loaded on the host: see docs/security.md."


def _is_installed() -> bool:
    """Return whether AppArmor 4 is installed. A container sees only its host's restriction."""
    return os.access(PROFILES / "abi/4.0", os.F_OK)


def _program() -> str:
    """Return bubblewrap's real path, which is the one that AppArmor matches, or "" without it."""
    found = shutil.which("bwrap")
    return os.path.realpath(found) if found else ""


def _other_profile_of(program: str) -> Path | None:
    """Return the file of somebody else's profile for the program, unless it is switched off."""
    heading = re.compile(rf'^\s*(profile\s+\S+\s+)?"?{re.escape(program)}"?\s.*\{{', re.MULTILINE)
    for file in sorted(PROFILES.glob("*")):
        is_backup = ".dpkg-" in file.name or file.name.endswith("~")
        if file.name == _OUR_FILE or is_backup or os.path.lexists(PROFILES / "disable" / file.name):
            continue
        with suppress(OSError):
            if heading.search(file.read_text(errors="replace")):
                return file
    return None
