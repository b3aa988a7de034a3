import sys
import webbrowser
from argparse import ArgumentParser
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from reviews.management import checkout, plain
from reviews.terminal import decision
from reviews.terminal.server import Server
from reviews.workflow.people import accounts, links


class Command(plain.Command):
    help = "Review this checkout, uncommitted files included. Run it again for the next round."
    # An exit code of 1 means that a person has asked for changes.
    exit_code_of_problems = 2

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--base", default="", metavar="REV", help="default: the project's target branch")
        add("--no-browser", action="store_true", help="only print the page's link")
        add("--wait", action="store_true", help="exit with 0 if approved, or 1 and the feedback")
        add("--description", default="", help="what a new piece of work is meant to do")
        add("--notes", default="", help="the builder's notes on this round")
        add("--project", default="", metavar="NAME", help="default: the one for this checkout")

    def handle(self, *, no_browser: bool, wait: bool, **options: Any) -> None:
        work = checkout.open_work(Path.cwd(), self.warn, options["project"], _accepts_commands)
        remote, commit = work.submit(options["base"], options["notes"], options["description"])
        feature = remote.get()
        self.say(f"This is round {feature['round']} of {feature['id']}.")
        self.say(link := remote.link(feature))
        self.stdout.flush()
        is_local = Server.from_environment() is None
        if is_local:
            link = f"{links.sign_in_link(accounts.owner())}&{urlencode({'next': feature['url']})}"
        if (no_browser or not webbrowser.open(link)) and is_local:
            # Whoever has the link is the owner, so it stays out of logs and agents' transcripts.
            way_in = link if sys.stderr.isatty() else "“harnessweb login-link”"
            self.warn(f"If you are not signed in there, use {way_in}")
        if wait:
            self.warn("Waiting for a decision…")
            decided = decision.wait_for(remote, commit)
            self.say(decided.text)
            sys.exit(0 if decided.is_approved else 1)


def _accepts_commands() -> bool:
    return not sys.stdin.isatty() or input("Use them? [Y/n] ").strip().lower() in ("", "y", "yes")
