"""The operations on threads, suggestions and approvals."""

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from ninja import Router, Status

from reviews import limits, models
from reviews.api import answer_shapes, request_shapes
from reviews.api.common import FEATURE, ROUND, Limit, Page, for_agents, is_an_agent, page_of
from reviews.api.team_shapes import Review, Thread, Threads
from reviews.errors import NotAllowed
from reviews.views.common import access
from reviews.views.common.access import Request
from reviews.workflow.building import suggestions
from reviews.workflow.rounds import questions, threads, votes
from reviews.workflow.state.seen import Seen

router = Router()
_THREAD = FEATURE + "/threads/{int:number}"
# These stand in for the body of a request that has none.
_NO_QUESTION = request_shapes.Question()
_NOTHING_SEEN = request_shapes.Sight()


def _threads(request: Request, name: str, key: int) -> QuerySet[models.Thread]:
    found = models.Thread.objects.on(access.find_feature(request, name, key))
    return found.select_related("round__feature").prefetch_related(
        "places", "messages__author", "messages__applied_in"
    )


@router.get(FEATURE + "/threads", response=Threads)
def list_threads(
    request: Request, name: str, key: int, after: int = 0, limit: Limit = limits.PAGE_ITEMS
) -> Page:
    """The flags and comments of all its rounds, oldest first."""
    return page_of(_threads(request, name, key), Thread.of, after, limit)


@router.get(_THREAD, response=Thread)
def get_thread(request: Request, name: str, key: int, number: int) -> Thread:
    """A flag or a comment, with all that was said in it."""
    return Thread.of(get_object_or_404(_threads(request, name, key), number=number))


@router.post(ROUND + "/comments", response={201: Thread})
@for_agents
def add_comment(
    request: Request, name: str, key: int, number: int, given: request_shapes.NewComment
) -> Status[Thread]:
    """Start a thread that blocks nothing, on a line, a file, a finding or the whole round."""
    round = access.find_round(request, name, key, number)
    thread = threads.comment(round, request.user, given.text, given.selection)
    return Status(201, Thread.of(thread))


@router.post(_THREAD + "/replies", response={201: Thread})
@for_agents
def reply(
    request: Request, name: str, key: int, number: int, given: request_shapes.NewMessage
) -> Status[Thread]:
    """Answer a flag or a comment."""
    threads.reply(access.find_thread(request, name, key, number), request.user, given.text)
    return Status(201, get_thread(request, name, key, number))


@router.post(FEATURE + "/messages/{int:message}", response=Thread)
@for_agents
def edit_message(
    request: Request, name: str, key: int, message: int, given: request_shapes.NewMessage
) -> Thread:
    """Change the text of a message that was sent with this token."""
    feature = access.find_feature(request, name, key)
    found = get_object_or_404(models.Message, thread__round__feature=feature, pk=message)
    threads.edit(found, request.user, given.text)
    return get_thread(request, name, key, found.thread.number)


@router.post(_THREAD + "/resolve", response=Thread)
@for_agents
def resolve_thread(request: Request, name: str, key: int, number: int) -> Thread:
    """Resolve a thread. A token that can only submit cannot resolve a flag."""
    threads.resolve(_own_to_change(request, name, key, number), request.user)
    return get_thread(request, name, key, number)


@router.post(_THREAD + "/reopen", response=Thread)
@for_agents
def reopen_thread(request: Request, name: str, key: int, number: int) -> Thread:
    """Reopen a thread. A token that can only submit cannot reopen a flag."""
    threads.reopen(_own_to_change(request, name, key, number), request.user)
    return get_thread(request, name, key, number)


def _own_to_change(request: Request, name: str, key: int, number: int) -> models.Thread:
    thread = access.find_thread(request, name, key, number)
    if thread.is_flag and is_an_agent(request):
        raise NotAllowed("This token can reply to a flag. A person resolves or reopens it.")
    return thread


@router.post(_THREAD + "/ask", response={202: Thread})
def ask_the_judge(
    request: Request,
    name: str,
    key: int,
    number: int,
    given: request_shapes.Question = _NO_QUESTION,
) -> Status[Thread]:
    """Have the judge answer in the thread, under the feature's budget. It changes no verdict."""
    questions.ask(access.find_thread(request, name, key, number), request.user, given.text)
    return Status(202, get_thread(request, name, key, number))


@router.post(ROUND + "/apply", response={202: answer_shapes.Feature})
def apply_suggestions(
    request: Request, name: str, key: int, number: int, given: request_shapes.Suggestions
) -> Status[answer_shapes.Feature]:
    """Make a new round with these suggested edits, and resolve their threads."""
    suggestions.request(
        access.find_feature(request, name, key), number, request.user, given.versions
    )
    return Status(202, answer_shapes.Feature.of(access.find_feature(request, name, key)))


@router.get(FEATURE + "/review", response=Review)
def get_review(request: Request, name: str, key: int) -> Review:
    """Who has approved it, who is still needed, and whose turn it is."""
    return Review.of(access.find_feature(request, name, key))


@router.post(ROUND + "/approve", response=Review)
def approve(
    request: Request, name: str, key: int, number: int, given: request_shapes.Sight = _NOTHING_SEEN
) -> Review:
    """Approve the round without merging it."""
    feature = access.find_feature(request, name, key)
    votes.approve(feature, number, request.user, Seen.parse(given.seen))
    return get_review(request, name, key)


@router.post(ROUND + "/take-back-approval", response=Review)
def take_back_approval(request: Request, name: str, key: int, number: int) -> Review:
    """Take back your approval. A merge that rested on it is called off."""
    votes.take_back(access.find_feature(request, name, key), number, request.user)
    return get_review(request, name, key)


@router.post(FEATURE + "/reviewers", response=Review)
@for_agents
def ask_for_review(request: Request, name: str, key: int, given: request_shapes.People) -> Review:
    """Ask these people for their review."""
    votes.ask_for_review(access.find_feature(request, name, key), request.user, given.users)
    return get_review(request, name, key)


@router.post(FEATURE + "/reviewers/{username}/remove", response=Review)
def stop_waiting_for(request: Request, name: str, key: int, username: str) -> Review:
    """Stop waiting for somebody's review."""
    votes.stop_waiting_for(access.find_feature(request, name, key), request.user, username)
    return get_review(request, name, key)
