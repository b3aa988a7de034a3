"""Offers to install bubblewrap's AppArmor profile. The Makefile runs this module as a program."""

import subprocess
import sys

from reviews.sandbox import apparmor
from reviews.sandbox.bubblewrap import Bubblewrap
from reviews.sandbox.probe import start_failure


def offer() -> None:
    """Show the commands if bubblewrap needs them, and run them if a person at a terminal agrees."""
    commands = apparmor.commands()
    if not commands or not (cause := start_failure(Bubblewrap())):
        return
    print(f"The sandbox cannot start ({cause}).")
    print(f"{apparmor.CAUSE} This puts one in place:", *commands, sep="\n    ")
    print(apparmor.CONSEQUENCE)
    if not _is_agreed():
        print("Nothing was changed.")
    elif subprocess.run(["/bin/sh", "-c", " && ".join(commands)]).returncode != 0:
        print("A command failed, so the profile is not loaded.")
    elif cause := start_failure(Bubblewrap()):
        print(f"The profile is loaded, but the sandbox still cannot start ({cause}).")
    else:
        print("The profile is loaded, and the sandbox works.")


def _is_agreed() -> bool:
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        return False
    try:
        return input("Run this now? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        print()
        return False


if __name__ == "__main__":
    try:
        offer()
    except KeyboardInterrupt:
        sys.exit(130)
