"""A session and a generator's context that need no database."""

from dataclasses import dataclass
from decimal import Decimal
from threading import get_ident

from reviews.agents.generator import GeneratorContext
from reviews.agents.session import GENERATOR_MODEL, GENERATOR_REPLY, Session
from reviews.agents.spending import MemoryMeter
from reviews.agents.task import Task
from reviews.values import FeatureText

FEATURE = FeatureText("greet", "Add greet.py, which prints hello.")


@dataclass
class Entry:
    speaker: str
    title: str
    text: str = ""


class Minutes:
    """A transcript. Like a database connection, it belongs to the thread that made it."""

    def __init__(self):
        self.entries, self._thread = [], get_ident()

    def begin(self, speaker, title=""):
        assert get_ident() == self._thread
        self.entries.append(Entry(speaker, title))

    def write(self, text):
        assert get_ident() == self._thread
        self.entries[-1].text += text

    def of(self, speaker):
        return [(e.title, e.text.strip()) for e in self.entries if e.speaker == speaker]


def session_for(model=GENERATOR_MODEL, budget=5, turns=10, seconds=60, **options):
    options.setdefault("reply", GENERATOR_REPLY)
    return Session(model, MemoryMeter(Decimal(budget)), turns, seconds, Minutes(), **options)


def context_in(workspace):
    return GeneratorContext(workspace, Task(FEATURE, [], workspace.config.recipe), round_number=1)
