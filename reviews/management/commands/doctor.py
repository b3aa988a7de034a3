from typing import Any

from reviews.management import base
from reviews.workflow.admin import doctor


class Command(base.Command):
    help = (
        "Check git, storage, sandboxes, the browser, the broker, workers and models, and say how "
        "to mend each. It holds a two-turn conversation with each role's model, for a few cents."
    )

    def handle(self, **_: Any) -> None:
        is_ill = False
        for each in doctor.examine():
            is_ill = is_ill or bool(each.fix and each.is_needed)
            word = "ok" if not each.fix else "FAIL" if each.is_needed else "note"
            self.say(f"{word:5} {each.subject:9} {each.found}")
            if each.fix:
                self.say(f"{'':16}{each.fix}")
        if is_ill:
            raise SystemExit(1)
