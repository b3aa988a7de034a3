"""Evaluates changes in this process, keeping between them what a project's worker would keep."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory

from reviews.agents.session import JUDGE_MODEL, Session
from reviews.agents.spending import MemoryMeter
from reviews.evaluator.case import Case
from reviews.evaluator.evaluator import Evaluator
from reviews.evaluator.presets import DEFAULT_LINES
from reviews.git.clone import Clone
from reviews.git.origin import Origin
from reviews.workspace.command_runner import MemoryCache
from reviews.workspace.config import WorkspaceConfig
from reviews.workspace.recipe import Recipe

# No benchmark asks a model.
LINES = tuple(line for line in DEFAULT_LINES if not line.kind.asks_judge)


@dataclass
class Project:
    clone: Clone
    head: str
    recipe: Recipe
    folder: Path
    results: MemoryCache = field(default_factory=MemoryCache)

    def config(self, target: str) -> WorkspaceConfig:
        caches = self.folder / "installed"
        return WorkspaceConfig(self.clone, self.recipe, self.folder, caches=caches, target=target)

    def evaluator(self, base: str, head: str) -> Evaluator:
        notes = "\n\n".join(self.clone.messages(base, head))
        case = Case(base, head, LINES, self.recipe, notes=notes)
        session = Session(JUDGE_MODEL, MemoryMeter(Decimal(0)), turns=0, seconds=0)
        return Evaluator(case, self.config(base), session, result_cache=self.results)


def add_project_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("repository")
    parser.add_argument("--head", default="HEAD", metavar="REV")
    parser.add_argument("--setup", default="", metavar="CMD")
    parser.add_argument("--test", required=True, metavar="CMD")


@contextmanager
def new_project(options: Namespace) -> Iterator[Project]:
    """Yield a project that has nothing cached."""
    with (
        TemporaryDirectory(prefix="harnessweb-") as folder,
        Clone.create(Path(folder, "clone")) as clone,
    ):
        _, head = Origin.parse(options.repository).lend(clone, options.head, options.head)
        yield Project(clone, head, Recipe(setup=options.setup, test=options.test), Path(folder))
