"""Each operation finds its objects as a page does, and calls the same workflow."""

from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja import File, Form, NinjaAPI, Query, Status, UploadedFile
from ninja.errors import ValidationError

from reviews import limits, models
from reviews.api import answer_shapes, notifications, request_shapes, screen_shapes, team
from reviews.api.answer_shapes import Feature
from reviews.api.common import (
    FEATURE,
    PROJECT,
    ROUND,
    Limit,
    Page,
    Token,
    Wait,
    for_agents,
    one_page,
    page_of,
    projects_of,
    wait_while,
)
from reviews.errors import NotAllowed, Problem
from reviews.git.process import decode
from reviews.models import states
from reviews.values import FeatureText
from reviews.views.common import access
from reviews.views.common.access import Request
from reviews.views.projects.rows import for_rows, rows_of
from reviews.views.projects.search import Search
from reviews.workflow import decide
from reviews.workflow.building import submit
from reviews.workflow.features import edit, runs
from reviews.workflow.incoming import heads, intake
from reviews.workflow.jobs.arguments import SubmitJob
from reviews.workflow.merging import revert
from reviews.workflow.rounds import evaluate, feedback, render, screens, threads
from reviews.workflow.state.seen import Outdated, Seen
from reviews.workflow.state.table import Action

# These stand in for the body of a request that has none.
_NO_WORDS = request_shapes.Words()
_PLAIN_DECISION = request_shapes.Decision()
_PLAIN_APPROVAL = request_shapes.Approval()
_BUSY = (*states.AT_WORK, models.State.REQUEUED, models.State.MERGING)
_NO_BUDGET = request_shapes.NewRun(budget=None)

api = NinjaAPI(title="harnessweb", version=version("harnessweb"), auth=Token(), openapi_url=None)


@api.exception_handler(Problem)
def refuse(request: HttpRequest, problem: Problem) -> HttpResponse:
    status = HTTPStatus.FORBIDDEN if isinstance(problem, NotAllowed) else HTTPStatus.CONFLICT
    body = {"detail": str(problem)}
    if isinstance(problem, Outdated | decide.NeedsReason) and problem.seen:
        body["seen"] = problem.seen
    return api.create_response(request, body, status=status)


@api.exception_handler(ValidationError)
def refuse_shape(request: HttpRequest, error: ValidationError) -> HttpResponse:
    """Say in words what is wrong with a request, as any other refusal does."""
    return api.create_response(request, {"detail": " ".join(map(_fault, error.errors))}, status=422)


def _fault(error: dict[str, Any]) -> str:
    # The first is "body" or "query", and "given" is our own name for the body.
    field = ".".join(str(part) for part in error["loc"][1:] if part != "given")
    return f"{field or 'body'}: {error['msg'].removeprefix('Value error, ')}."


def _features(rows: QuerySet[models.Feature], after: int, limit: int) -> Page:
    found, last = one_page(for_rows(rows), after, limit)
    return {"items": list(map(Feature.of_row, rows_of(found))), "after": last}


@api.get("/inbox", response=answer_shapes.Features)
def list_inbox(
    request: Request,
    filters: Query[request_shapes.Filters],
    after: int = 0,
    limit: Limit = limits.PAGE_ITEMS,
) -> Page:
    """The features that wait for a person, in all your projects.

    With `q`, `state` or `mine`, it looks among the features of every state.
    """
    search = Search(**filters.model_dump(exclude_none=True))
    ours = models.Feature.objects.filter(project__in=projects_of(request))
    if not (search.covers_all_states or search.mine):
        ours = ours.filter(state__in=[*states.WAITING_FOR_A_PERSON, models.State.REVERT_FAILED])
    return _features(search.narrow(ours, request.user), after, limit)


@api.get("/projects", response=answer_shapes.Projects)
def list_projects(request: Request, after: int = 0, limit: Limit = limits.PAGE_ITEMS) -> Page:
    """The projects in which you have a role."""
    return page_of(projects_of(request), answer_shapes.Project.of, after, limit)


@api.get(PROJECT, response=answer_shapes.Project)
def get_project(request: Request, name: str) -> answer_shapes.Project:
    """A project, and its target as that was last seen."""
    return answer_shapes.Project.of(access.find_project(request, name))


@api.post(PROJECT + "/submissions", response={202: answer_shapes.Job})
@for_agents
def submit_branch(
    request: Request, name: str, given: request_shapes.Submission
) -> Status[answer_shapes.Job]:
    """Hand in a branch or a pull request. Its job says what came of that."""
    project = access.find_project(request, name)
    if given.pull:
        return Status(
            202, answer_shapes.Job.of(intake.request(project, given.pull, given.feature_id))
        )
    job = submit.request(project, request.user, given.branch, given.feature_id, given.description)
    return Status(202, answer_shapes.Job.of(job))


@api.post(PROJECT + "/uploads", response={202: answer_shapes.Job})
@for_agents
def upload(
    request: Request, name: str, given: Form[request_shapes.Upload], pack: File[UploadedFile]
) -> Status[answer_shapes.Job]:
    """Hand in commits that were never pushed, as a form with the output of git pack-objects."""
    arguments = SubmitJob(
        given.name, given.feature_id, given.description, commit=given.commit, base=given.base,
        notes=given.notes,
    )  # fmt: skip
    job = submit.upload(access.find_project(request, name), request.user, pack.read(), arguments)
    return Status(202, answer_shapes.Job.of(job))


@api.get(PROJECT + "/jobs/{int:key}", response=answer_shapes.Job)
def get_job(request: Request, name: str, key: int) -> answer_shapes.Job:
    """A background step."""
    return answer_shapes.Job.of(get_object_or_404(access.find_project(request, name).jobs, pk=key))


@api.post(PROJECT + "/runs", response={202: answer_shapes.Run})
def start_run(
    request: Request, name: str, given: request_shapes.NewRun = _NO_BUDGET
) -> Status[answer_shapes.Run]:
    """Have the generator build all planned features."""
    run = runs.build_all(access.find_project(request, name), request.user, given.budget)
    run.refresh_from_db()
    return Status(202, answer_shapes.Run.of(run))


@api.get(PROJECT + "/runs/{int:key}", response=answer_shapes.Run)
def get_run(request: Request, name: str, key: int) -> answer_shapes.Run:
    """How a run stands, and what it has cost."""
    return answer_shapes.Run.of(get_object_or_404(access.find_project(request, name).runs, pk=key))


@api.get(PROJECT + "/features", response=answer_shapes.Features)
def list_features(
    request: Request,
    name: str,
    state: answer_shapes.State | None = None,
    id: str | None = None,
    after: int = 0,
    limit: Limit = limits.PAGE_ITEMS,
) -> Page:
    """A project's features, oldest first."""
    rows = access.find_project(request, name).features.filter(replays=None)
    if state:
        rows = rows.filter(state__in=models.PublicState(state).states)
    if id:
        rows = rows.filter(ident=id)
    return _features(rows, after, limit)


@api.post(PROJECT + "/features", response={201: Feature})
def add_feature(request: Request, name: str, given: request_shapes.NewFeature) -> Status[Feature]:
    """Describe something to build or review."""
    steps, files = (tuple(filter(None, items)) for items in (given.steps, given.files))
    text = FeatureText(given.id, given.description, given.title, steps, files)
    feature = edit.add(access.find_project(request, name), text, by=request.user)
    return Status(201, Feature.of(feature))


@api.get(FEATURE, response=Feature)
def get_feature(request: Request, name: str, key: int, wait: Wait = 0) -> Feature:
    """Where a feature stands. It waits up to “wait” seconds for a round, a verdict or a merge."""
    if wait:
        this = models.Feature.objects.filter(pk=access.find_feature(request, name, key).pk)
        wait_while(this.filter(state__in=_BUSY).exists, wait)
    return Feature.of(access.find_feature(request, name, key))


@api.get(FEATURE + "/actions", response=list[answer_shapes.Action])
def list_actions(request: Request, name: str, key: int) -> list[answer_shapes.Action]:
    """What the feature's state allows just now, and why it does not allow the rest."""
    feature = access.find_feature(request, name, key)
    return [answer_shapes.Action.of(feature, action) for action in Action]


@api.get(FEATURE + "/history", response=answer_shapes.Events)
def list_history(
    request: Request, name: str, key: int, after: int = 0, limit: Limit = limits.PAGE_ITEMS
) -> Page:
    """Who did what, and when."""
    events = access.find_feature(request, name, key).events.select_related("author")
    return page_of(events, answer_shapes.Event.of, after, limit)


@api.post(FEATURE + "/build", response=Feature)
def build(
    request: Request, name: str, key: int, given: request_shapes.Words = _NO_WORDS
) -> Feature:
    """Have the generator build it, or go on. It is told the message, if there is one."""
    runs.build(access.find_feature(request, name, key), request.user, given.message)
    return get_feature(request, name, key)


@api.post(FEATURE + "/allow", response=Feature)
def allow(request: Request, name: str, key: int, given: request_shapes.Permission) -> Feature:
    """Let one commit run that somebody without write access has pushed to its pull request."""
    heads.allow(access.find_feature(request, name, key), given.commit, request.user)
    return get_feature(request, name, key)


@api.post(FEATURE + "/stop", response=Feature)
def stop(request: Request, name: str, key: int) -> Feature:
    """Stop its build or evaluation. What has been built is kept."""
    runs.stop_feature(access.find_feature(request, name, key), request.user)
    return get_feature(request, name, key)


@api.post(FEATURE + "/close", response=Feature)
def close(request: Request, name: str, key: int) -> Feature:
    """Give it up. Its rounds are kept."""
    edit.close(access.find_feature(request, name, key), request.user)
    return get_feature(request, name, key)


@api.post(FEATURE + "/reopen", response=Feature)
def reopen(request: Request, name: str, key: int) -> Feature:
    """Pick a closed feature up where it was."""
    edit.reopen(access.find_feature(request, name, key), request.user)
    return get_feature(request, name, key)


@api.post(FEATURE + "/flags/{int:number}/resolve", response=answer_shapes.Flag)
def resolve_flag(request: Request, name: str, key: int, number: int) -> answer_shapes.Flag:
    """Close a flag."""
    flags = models.Thread.objects.on(access.find_feature(request, name, key)).flags()
    flag = get_object_or_404(flags, number=number)
    threads.resolve(flag, request.user)
    flag.refresh_from_db()
    return answer_shapes.Flag.of(flag)


@api.get(ROUND, response=answer_shapes.Round)
def get_round(request: Request, name: str, key: int, number: int) -> answer_shapes.Round:
    """A round's verdict, each rubric line's result, and its flags."""
    round = access.find_round(request, name, key, number)
    return answer_shapes.Round.of(round, feedback.to_paste(round))


@api.get(ROUND + "/diff", response=answer_shapes.Diff)
def get_diff(request: Request, name: str, key: int, number: int) -> answer_shapes.Diff:
    """The round's whole change."""
    round = access.find_round(request, name, key, number)
    diff = render.diff_of(round)
    wait_while(
        models.Job.objects.active().filter(pk=diff.job_id or 0).exists, limits.API_WAIT_SECONDS
    )
    diff.refresh_from_db()
    if diff.file_count is None:
        raise Problem("The diff has not been made yet. Ask again in a moment.")
    if not diff.patch_key:
        raise Problem("The change is too large to give as a patch. Check the round out instead.")
    patch = decode(models.Blob.read(diff.patch_key))
    return answer_shapes.Diff(base=round.base, head=round.head, patch=patch)


@api.post(ROUND + "/merge", response={202: Feature})
def merge(
    request: Request,
    name: str,
    key: int,
    number: int,
    given: request_shapes.Approval = _PLAIN_APPROVAL,
) -> Status[Feature]:
    """Approve the round and have it merged. Any but the current round is refused.

    Without a pass, or over an open flag, it needs a reason in “anyway”, which the commit records.
    A round that lacks only confirmations needs “confirm” instead.
    """
    feature = access.find_feature(request, name, key)
    decide.merge(feature, number, request.user, given.anyway, Seen.parse(given.seen), given.confirm)
    return Status(202, get_feature(request, name, key))


@api.post(ROUND + "/revert", response={202: Feature})
def revert_merge(
    request: Request, name: str, key: int, number: int, given: request_shapes.Words = _NO_WORDS
) -> Status[Feature]:
    """Have its merge taken back. The message says why, and is not needed for another try."""
    revert.request(access.find_feature(request, name, key), number, request.user, given.message)
    return Status(202, get_feature(request, name, key))


@api.post(ROUND + "/withdraw", response=Feature)
def withdraw(request: Request, name: str, key: int, number: int) -> Feature:
    """Take back an approval, or a revert, that has not landed. Its pull request is closed."""
    decide.withdraw(access.find_feature(request, name, key), number, request.user)
    return get_feature(request, name, key)


@api.post(ROUND + "/request-changes", response=Feature)
def request_changes(
    request: Request,
    name: str,
    key: int,
    number: int,
    given: request_shapes.Decision = _PLAIN_DECISION,
) -> Feature:
    """Send the round back. The message stays open as a flag."""
    feature = access.find_feature(request, name, key)
    decide.request_changes(feature, number, request.user, given.message, Seen.parse(given.seen))
    return get_feature(request, name, key)


@api.post(ROUND + "/flags", response={201: answer_shapes.Flag})
def add_flag(
    request: Request, name: str, key: int, number: int, given: request_shapes.NewFlag
) -> Status[answer_shapes.Flag]:
    """Object to a line, a file or the whole round."""
    round = access.find_round(request, name, key, number)
    flag = threads.flag(round, request.user, given.text, given.selection)
    return Status(201, answer_shapes.Flag.of(flag))


@api.post(ROUND + "/waivers", response=Feature)
def waive(
    request: Request, name: str, key: int, number: int, given: request_shapes.Waiver
) -> Feature:
    """Accept findings of a built-in check or of the judge, or confirm changes of behaviour."""
    feature = access.find_feature(request, name, key)
    decide.waive(feature, number, request.user, given.fingerprints, given.reason)
    return get_feature(request, name, key)


@api.post(ROUND + "/evaluate", response={202: Feature})
def evaluate_again(request: Request, name: str, key: int, number: int) -> Status[Feature]:
    """Run every line afresh, under the current rubric and commands."""
    evaluate.again(access.find_feature(request, name, key), number, request.user)
    return Status(202, get_feature(request, name, key))


@api.get(ROUND + "/pages", response=screen_shapes.PageComparison)
def get_pages(request: Request, name: str, key: int, number: int) -> screen_shapes.PageComparison:
    """The app's pages before and after the round, with those that look different first."""
    round = access.find_round(request, name, key, number)
    return screen_shapes.PageComparison.of(
        models.PageComparison.objects.filter(round=round).first()
    )


@api.post(ROUND + "/pages", response={202: screen_shapes.PageComparison})
def compare_pages(
    request: Request, name: str, key: int, number: int
) -> Status[screen_shapes.PageComparison]:
    """Have the screenshots of both sides taken afresh. It changes no verdict."""
    comparison = screens.request(access.find_round(request, name, key, number))
    return Status(202, screen_shapes.PageComparison.of(comparison))


@api.get(ROUND + "/screenshot", response=screen_shapes.Png)
def get_screenshot(
    request: Request, name: str, key: int, number: int, id: str
) -> screen_shapes.Png:
    """One of the screenshots that the round's pages name."""
    round = access.find_round(request, name, key, number)
    if not get_object_or_404(models.PageComparison, round=round).has_screenshot(id):
        raise Http404
    return screen_shapes.Png.of(models.Blob.read(id))


api.add_router("", team.router)
api.add_router("", notifications.router)
urlpatterns = api.urls[0]
