"""The planner: it reads the repository, and turns a goal into a specification and features."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import ClassVar

from pydantic import BaseModel, Field

from reviews.agents import reading, repository_rules
from reviews.agents.loop import run_agent
from reviews.agents.prompts import prompt
from reviews.agents.session import Session
from reviews.agents.toolbox import Toolbox
from reviews.agents.tools import Tool
from reviews.errors import Problem
from reviews.formats.plan_location import PLAN_FILE
from reviews.formats.plan_writing import DraftPlan, Planned
from reviews.text import listed, storable
from reviews.workspace.recipe import Recipe


@dataclass(frozen=True)
class PlanRequest:
    goal: str
    stack: str = ""
    # How many features the budget should cover.
    affordable: int | None = None
    is_split: bool = False
    # For a revision: the plan so far, and what a person wants changed in it.
    earlier: DraftPlan | None = None
    request: str = ""
    plan_path: str = PLAN_FILE


@dataclass
class PlannerContext(reading.Reading):
    # The project's existing features: a short description of each, by id.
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


class Propose(Tool[PlannerContext]):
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
    def draft_plan(self) -> DraftPlan:
        commands = (
            storable(each).strip() for each in (self.setup, self.test, self.e2e, self.start)
        )
        features = tuple(feature.planned() for feature in self.features)
        return DraftPlan(storable(self.spec).strip(), features, *commands)

    def use(self, context: PlannerContext) -> str:
        if faults := list(self.draft_plan.faults(context.known)):
            raise Problem("\n".join(["Correct these, and send the whole plan again.", *faults]))
        return "\n".join(f"{feature.id}: {feature.title}" for feature in self.features)


TOOLS: list[type[Tool[PlannerContext]]] = [*reading.FILE_TOOLS, Propose]


def plan(
    session: Session, context: PlannerContext, plan_request: PlanRequest, recipe: Recipe
) -> DraftPlan:
    commands = {name: getattr(recipe, name) for name in ("setup", "test", "e2e", "start")}
    budget = f"It covers about {plan_request.affordable} features. Put first what matters most."
    sections = {
        "A feature to split" if plan_request.is_split else "The goal": plan_request.goal,
        "The stack that was asked for": plan_request.stack,
        "The budget": "" if plan_request.affordable is None else budget,
        "The project's commands": "\n".join(f"- {k}: `{v}`" for k, v in commands.items() if v),
        "The features that the project has": listed(
            [f"{k} ({v})" for k, v in context.known.items()], 300
        ),
        "The plan so far, with a person's edits": plan_request.earlier
        and json.dumps(asdict(plan_request.earlier), indent=1, ensure_ascii=False),
        "What they want changed in it": plan_request.request,
    }
    parts = (f"# {heading}\n\n{text}" for heading, text in sections.items() if text)
    system = prompt("splitter" if plan_request.is_split else "planner", plan=plan_request.plan_path)
    change = context.change
    rules = repository_rules.for_builders(change.clone, change.head, session.context_chars)
    task = "\n\n".join(filter(None, [*parts, rules, context.file_listing()]))
    final_call = run_agent(session, system, task, Toolbox(TOOLS, context))
    assert isinstance(final_call, Propose)
    return final_call.draft_plan
