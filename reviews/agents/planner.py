"""The planner: it reads the repository, and turns a goal into a specification and features."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import ClassVar

from pydantic import BaseModel, Field

from reviews.agents import reading
from reviews.agents.loop import run_agent
from reviews.agents.prompts import prompt
from reviews.agents.session import Session
from reviews.agents.toolbox import Toolbox
from reviews.agents.tools import Tool
from reviews.errors import Problem
from reviews.formats.plan_writing import Blueprint, Planned
from reviews.values import listed, storable
from reviews.workspace.recipe import Recipe


@dataclass(frozen=True)
class Wish:
    goal: str
    stack: str = ""
    # How many features the budget should cover.
    affordable: int | None = None
    is_split: bool = False
    # For a revision: the plan so far, and what a person wants changed in it.
    earlier: Blueprint | None = None
    request: str = ""


@dataclass
class Survey(reading.Reading):
    # The features that the project has: each one's id, and a few words.
    known: Mapping[str, str]


class _Feature(BaseModel):
    id: str = Field(description="A few lower-case words with hyphens")
    title: str
    description: str = Field(description="What a user can do once it is built")
    steps: list[str] = Field(min_length=1, description="How to see that it works, in order")
    dependencies: list[str] = Field(description="Ids of earlier features that it cannot do without")
    files: list[str] = Field(description="Globs, as in .gitignore, of the files that it may touch")

    def planned(self) -> Planned:
        words = (storable(text).strip() for text in (self.id, self.title, self.description))
        lists = (tuple(map(storable, each)) for each in (self.steps, self.dependencies, self.files))
        return Planned(*words, *lists)  # type: ignore[arg-type]


class Propose(Tool[Survey]):
    """Give the plan. This ends your work."""

    name: ClassVar[str] = "plan"
    final: ClassVar[bool] = True
    spec: str = Field(description="The whole of SPEC.md, or nothing to leave it as it is")
    features: list[_Feature]
    setup: str = Field("", description="Installs the dependencies")
    test: str = Field("", description="Runs the unit tests")
    e2e: str = Field("", description="Starts the app itself and tests it from outside")
    start: str = Field("", description="Serves the app on $PORT until it is ended")

    @property
    def blueprint(self) -> Blueprint:
        commands = (
            storable(each).strip() for each in (self.setup, self.test, self.e2e, self.start)
        )
        features = tuple(feature.planned() for feature in self.features)
        return Blueprint(storable(self.spec).strip(), features, *commands)

    def use(self, context: Survey) -> str:
        if faults := list(self.blueprint.faults(context.known)):
            raise Problem("\n".join(["Correct these, and send the whole plan again.", *faults]))
        return "\n".join(f"{feature.id}: {feature.title}" for feature in self.features)


def plan(session: Session, survey: Survey, wish: Wish, recipe: Recipe) -> Blueprint:
    commands = {name: getattr(recipe, name) for name in ("setup", "test", "e2e", "start")}
    budget = f"It covers about {wish.affordable} features. Put first what matters most."
    sections = {
        "A feature to split" if wish.is_split else "The goal": wish.goal,
        "The stack that was asked for": wish.stack,
        "The budget": budget * (wish.affordable is not None),
        "The project's commands": "\n".join(f"- {k}: `{v}`" for k, v in commands.items() if v),
        "The features that the project has": listed(
            [f"{k} ({v})" for k, v in survey.known.items()], 300
        ),
        "The plan so far, with a person's edits": wish.earlier
        and json.dumps(asdict(wish.earlier), indent=1, ensure_ascii=False),
        "What they want changed in it": wish.request,
    }
    told = (f"# {heading}\n\n{text}" for heading, text in sections.items() if text)
    system = prompt("splitter" if wish.is_split else "planner")
    box = Toolbox([*reading.FILE_TOOLS, Propose], survey)
    ending = run_agent(session, system, "\n\n".join([*told, survey.overview()]), box)
    assert isinstance(ending, Propose)
    return ending.blueprint
