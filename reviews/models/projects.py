"""A project: its repository and its settings."""

import uuid
from decimal import Decimal

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse

from reviews import forges, limits
from reviews.agents.presets import PRESETS
from reviews.agents.session import (
    GENERATOR_MODEL,
    GENERATOR_REPLY,
    JUDGE_MODEL,
    JUDGE_REPLY,
    PLANNER_MODEL,
    PLANNER_REPLY,
    Effort,
    ReplySettings,
)
from reviews.agents.spending import has_price, request_for_price
from reviews.forges.base import Forge
from reviews.formats.plan_location import PLAN_FILE
from reviews.formats.plan_preview import Preview
from reviews.formats.toolchains import Proposal, not_among
from reviews.git.origin import Origin
from reviews.models.rubrics import Rubric, latest_version
from reviews.models.store import from_json
from reviews.sandbox.backends import Sandbox
from reviews.secrecy import without_inline_values
from reviews.text import items
from reviews.values import Line, stable_key
from reviews.workspace.recipe import FOR_SETUP, Recipe


def _from_one_to(most: int) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(1), MaxValueValidator(most)]


def _reply_tokens_field(default: ReplySettings) -> "models.PositiveIntegerField[int, int]":
    bounds = [MinValueValidator(2_048), MaxValueValidator(1_000_000)]
    return models.PositiveIntegerField(default=default.tokens, validators=bounds)


def _effort_field(default: ReplySettings) -> "models.CharField[str, str]":
    choices = {effort.value: effort.value for effort in Effort}
    return models.CharField(max_length=10, choices=choices, default=default.effort.value)


class Mode(models.TextChoices):
    CONTRACTS = "contracts", "With contracts"
    SIMPLE = "simple"


class WebhookEvent(models.TextChoices):
    """The events that a webhook gets only if its project has chosen them."""

    CHANGES_REQUESTED = "changes_requested", "Changes are requested"
    THREAD_STARTED = "thread_started", "A thread is started"
    THREAD_REPLIED = "thread_replied", "A thread gets a reply"
    THREAD_RESOLVED = "thread_resolved", "A thread is resolved"
    THREAD_REOPENED = "thread_reopened", "A thread is reopened"
    MERGED = "merged", "A feature is merged"


class ProjectQuerySet(models.QuerySet["Project"]):
    def open_to(self, user_id: int, is_owner: bool) -> "ProjectQuerySet":
        """Keep the projects in which a person has a role. An owner is an admin of them all."""
        return self if is_owner else self.filter(members__user=user_id)

    def reached(self) -> "ProjectQuerySet":
        """Leave out projects whose first fetch has not yet found their branch."""
        return self.exclude(tip="")

    def workable_here(self) -> "ProjectQuerySet":
        return self.filter(machine__in=["", settings.MACHINE]) if settings.MACHINE else self


class Project(models.Model):
    class MergeMethod(models.TextChoices):
        MERGE = "merge", "Merge commit"
        SQUASH = "squash", "Squash"

    class LandingMethod(models.TextChoices):
        DIRECT = "direct", "Directly"
        GITHUB = "github", "By pull request on GitHub"
        GITEA = "gitea", "By pull request on Gitea"

    name = models.SlugField(unique=True)
    # The name of its cache folder. A name or a row number could be used again by another project.
    key = models.UUIDField(default=uuid.uuid4, editable=False)
    repository = models.CharField(max_length=1000)
    # The only machine that may run its jobs. If it is empty, any machine may.
    machine = models.CharField(max_length=200, blank=True)
    branch = models.CharField(max_length=255, blank=True)
    # The folder of a monorepo that the project is. It is empty for the whole repository.
    folder = models.CharField(max_length=1000, blank=True)
    # The path of the plan. If it is empty, the plan is looked for under its usual names.
    plan_file = models.CharField(max_length=1000, blank=True)
    merge_method = models.CharField(max_length=10, choices=MergeMethod, default=MergeMethod.MERGE)
    landing = models.CharField(max_length=10, choices=LandingMethod, default=LandingMethod.DIRECT)
    forge_token = models.TextField(blank=True)
    forge_address = models.CharField(max_length=1000, blank=True)
    # Whether every open pull request for the target is taken in.
    takes_pull_requests = models.BooleanField(default=False)
    # Globs. A branch that matches is submitted whenever it moves.
    watched_branches = models.TextField(blank=True)
    # How many people must approve a round. Whoever merges it is one, if they may approve it.
    approvals = models.PositiveIntegerField(default=1, validators=[MaxValueValidator(10)])
    self_approval = models.BooleanField(default=True)
    code_owners = models.BooleanField(default=False)
    # One a line: a name that CODEOWNERS uses, and the user names of the people that it stands for.
    owner_aliases = models.TextField(blank=True)
    webhook_url = models.TextField(blank=True)
    webhook_secret = models.TextField(blank=True)
    # The events of `WebhookEvent` that the webhook gets too.
    webhook_events = models.JSONField(default=list, blank=True)

    setup_command = models.TextField(blank=True)
    test_command = models.TextField(blank=True)
    e2e_command = models.TextField(blank=True)
    start_command = models.TextField(blank=True)
    app_port = models.PositiveIntegerField(null=True, blank=True, validators=_from_one_to(65_535))
    service_command = models.TextField(blank=True)
    service_ready_command = models.TextField(blank=True)
    generator_command = models.TextField(blank=True)

    # One item a line, as `Recipe` describes them.
    variables = models.TextField(blank=True)
    copy_files = models.TextField(blank=True)
    mounts = models.TextField(blank=True)
    domains = models.TextField(blank=True)
    known_failures = models.TextField(blank=True)
    network = models.BooleanField(default=False)
    sandbox = models.CharField(
        max_length=10, choices={s.value: s.value for s in Sandbox}, default=Sandbox.AUTO.value
    )
    no_sandbox = models.BooleanField(default=False)

    mode = models.CharField(max_length=10, choices=Mode, default=Mode.CONTRACTS)
    planner_model = models.CharField(max_length=200, default=PLANNER_MODEL)
    generator_model = models.CharField(max_length=200, default=GENERATOR_MODEL)
    judge_model = models.CharField(max_length=200, default=JUDGE_MODEL)
    planner_reply_tokens = _reply_tokens_field(PLANNER_REPLY)
    generator_reply_tokens = _reply_tokens_field(GENERATOR_REPLY)
    judge_reply_tokens = _reply_tokens_field(JUDGE_REPLY)
    planner_effort = _effort_field(PLANNER_REPLY)
    generator_effort = _effort_field(GENERATOR_REPLY)
    judge_effort = _effort_field(JUDGE_REPLY)
    # If none of these three is set, the judge sees every change.
    judge_paths = models.TextField(blank=True)
    judge_lines = models.PositiveIntegerField(null=True, blank=True)
    judge_percent = models.PositiveIntegerField(
        null=True, blank=True, validators=[MaxValueValidator(100)]
    )
    max_rounds = models.PositiveIntegerField(default=3, validators=_from_one_to(50))
    max_parallel = models.PositiveIntegerField(default=2, validators=_from_one_to(16))
    context_tokens = models.PositiveIntegerField(
        default=limits.CONTEXT_TOKENS, validators=_from_one_to(10_000_000)
    )
    max_turns = models.PositiveIntegerField(default=100, validators=_from_one_to(2_000))
    max_minutes = models.PositiveIntegerField(default=45, validators=_from_one_to(24 * 60))
    command_seconds = models.PositiveIntegerField(
        default=limits.COMMAND_SECONDS, validators=_from_one_to(6 * 60 * 60)
    )
    memory_mb = models.PositiveIntegerField(
        default=limits.COMMAND_MEMORY_MB, validators=_from_one_to(1024 * 1024)
    )
    budget = models.DecimalField(
        max_digits=8, decimal_places=2, default=Decimal(10), validators=[MinValueValidator(0)]
    )
    daily_budget = models.DecimalField(
        max_digits=8, decimal_places=2, null=True, blank=True, validators=[MinValueValidator(0)]
    )

    # What the last fetch saw. Pages show this, since they never run git.
    tip = models.CharField(max_length=64, blank=True)
    branch_tips = models.JSONField(default=dict, blank=True)
    uncommitted = models.JSONField(default=list, blank=True)
    proposals = models.JSONField(default=list, blank=True)
    # The blob that holds the repository's own rubric file, if it has one.
    offered_rubric = models.CharField(max_length=64, blank=True)
    # The path of the target's CODEOWNERS file, and the blob that holds it.
    code_owners_path = models.CharField(max_length=100, blank=True)
    code_owners_key = models.CharField(max_length=64, blank=True)
    is_blank = models.BooleanField(default=False)
    has_spec = models.BooleanField(default=False)
    # Where the plan is, or where a new one would go.
    plan_path = models.CharField(max_length=1000, default=PLAN_FILE)
    frozen_plan_preview = models.JSONField(null=True, blank=True)
    plan_note = models.TextField(blank=True)
    # For each branch that has been the target, the tip up to which it has been searched for merges
    # that were undone by hand.
    watched_tips = models.JSONField(default=dict, blank=True)
    # Where each watched branch stood when it was last taken in.
    taken_tips = models.JSONField(default=dict, blank=True)
    # Why the host's pull requests could not be read at the last fetch.
    host_error = models.TextField(blank=True)
    fetch_error = models.TextField(blank=True)
    fetched_at = models.DateTimeField(null=True, blank=True)

    objects = ProjectQuerySet.as_manager()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("project", args=[self.name])

    @property
    def origin(self) -> Origin:
        return Origin(self.repository)

    @property
    def forge(self) -> Forge | None:
        """The code host that takes its pull requests, or None if it lands changes directly."""
        if self.landing == Project.LandingMethod.DIRECT:
            return None
        return forges.connect(self.landing, self.repository, self.forge_token, self.forge_address)

    @property
    def knows_every_branch(self) -> bool:
        """Whether the last fetch worked, and found few enough branches to store them all."""
        return (
            bool(self.tip)
            and not self.fetch_error
            and len(self.branch_tips) < limits.NAMES_KEPT - 1
        )

    @property
    def destination_key(self) -> str:
        """A short hash of the settings that say where and how a merge lands."""
        return stable_key(str(self.origin), self.branch, self.merge_method, self.landing)[:8]

    @property
    def has_approval_rules(self) -> bool:
        """Whether a merge can need more than the word of the reviewer who asks for it."""
        return self.approvals > 1 or self.code_owners or not self.self_approval

    @property
    def is_workable_here(self) -> bool:
        return not settings.MACHINE or self.machine in ("", settings.MACHINE)

    @property
    def rubric(self) -> Rubric:
        (latest,) = latest_version(self.pk)
        latest.project = self
        return latest

    @property
    def versions(self) -> models.QuerySet[Rubric]:
        return self.rubrics.exclude(version=None)

    @property
    def builds_with_model(self) -> bool:
        """Whether harnessweb sees the generator's turns. It does not with a custom command."""
        return self.generator_command in ("", *PRESETS)

    @property
    def generator_name(self) -> str:
        """The generator command or model, as everybody may see it."""
        return without_inline_values(self.generator_command) or self.generator_model

    @property
    def planner_reply(self) -> ReplySettings:
        return ReplySettings(self.planner_reply_tokens, Effort(self.planner_effort))

    @property
    def generator_reply(self) -> ReplySettings:
        return ReplySettings(self.generator_reply_tokens, Effort(self.generator_effort))

    @property
    def judge_reply(self) -> ReplySettings:
        return ReplySettings(self.judge_reply_tokens, Effort(self.judge_effort))

    @property
    def requests_for_prices(self) -> list[str]:
        """A message for each of its models whose price is not known."""
        used = (self.planner_model, self.generator_model, self.rubric.model)
        return [request_for_price(model) for model in dict.fromkeys(used) if not has_price(model)]

    @property
    def plan_preview(self) -> Preview | None:
        """How the last fetch read the plan, or None if it found none that it could read."""
        return from_json(Preview, self.frozen_plan_preview) if self.frozen_plan_preview else None

    @property
    def proposed(self) -> list[Proposal]:
        return [Proposal(**fields) for fields in self.proposals]

    @property
    def proposed_lines(self) -> list[Line]:
        """A line for each build, type-check and lint script that the repository has."""
        return [line for proposal in self.proposed for line in proposal.lines]

    @property
    def lines_to_offer(self) -> list[Line]:
        """The proposed lines that the rubric in use does not have, whether on or off."""
        return not_among(self.proposed_lines, [(ln.key, ln.command) for ln in self.rubric.lines])

    @property
    def recipe(self) -> Recipe:
        return Recipe(
            setup=self.setup_command,
            test=self.test_command,
            e2e=self.e2e_command,
            start=self.start_command,
            port=self.app_port,
            service=self.service_command,
            service_ready=self.service_ready_command,
            variables=items(self.variables),
            copy_files=items(self.copy_files),
            mounts=items(self.mounts),
            network=self.network,
            domains=items(self.domains),
            sandboxed=not self.no_sandbox,
            sandbox=Sandbox(self.sandbox),
            seconds=self.command_seconds,
            memory_mb=self.memory_mb,
            folder=self.folder,
        )

    @property
    def exceptions(self) -> list[str]:
        """What candidate code is given beyond the sandbox, by an admin's choice."""
        recipe = self.recipe
        given = {
            "variables": [_name_of(item) for item in recipe.variables],
            "files": [_name_of(item) for item in recipe.copy_files],
            "folders": recipe.mounts,
        }
        named = [f"{kind} {', '.join(names)}" for kind, names in given.items() if names]
        network = f"the network to {', '.join(recipe.domains)}" if recipe.domains else "the network"
        return [network, *named] if self.network else named


def _name_of(item: str) -> str:
    name = item.partition("=")[0]
    return f"{name.removeprefix(FOR_SETUP)} (set-up too)" if name.startswith(FOR_SETUP) else name
