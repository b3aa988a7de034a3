"""What a person can do in a thread on the review page."""

from django.db import transaction
from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe

from reviews.errors import Problem
from reviews.forms.threads import MessageForm, SelectionForm, ThreadForm
from reviews.models import Message
from reviews.views.common.access import Request, find_feature, find_round, find_thread
from reviews.views.common.respond import action, refuse, valid
from reviews.workflow.rounds import questions, thread_places, threads

_STARTS = {"flag": threads.flag, "question": questions.ask_in_new_thread}


@action
def start(request: Request, name: str, pk: int, number: int) -> str:
    """Start a flag, a question to the judge or, by default, a comment."""
    round, form = find_round(request, name, pk, number), valid(ThreadForm(request.POST))
    begin = _STARTS.get(form.cleaned_data["kind"], threads.comment)
    return begin(round, request.user, form.cleaned_data["text"], form.selection).get_absolute_url()


@action
@transaction.atomic
def reply(request: Request, name: str, pk: int, thread_number: int) -> str:
    """Reply and, depending on the button, also resolve the thread or have the judge answer."""
    thread = find_thread(request, name, pk, thread_number)
    data = valid(MessageForm(request.POST)).cleaned_data
    if data["kind"] == "question":
        questions.ask(thread, request.user, data["text"])
    else:
        threads.reply(thread, request.user, data["text"])
    if data["kind"] == "resolve":
        threads.resolve(thread, request.user)
    return thread.get_absolute_url()


@action
def resolve(request: Request, name: str, pk: int, thread_number: int) -> str:
    threads.resolve(thread := find_thread(request, name, pk, thread_number), request.user)
    return thread.get_absolute_url()


@action
def reopen(request: Request, name: str, pk: int, thread_number: int) -> str:
    threads.reopen(thread := find_thread(request, name, pk, thread_number), request.user)
    return thread.get_absolute_url()


@action
def edit(request: Request, name: str, pk: int, message_id: int) -> str:
    feature = find_feature(request, name, pk)
    message = get_object_or_404(Message, thread__round__feature=feature, pk=message_id)
    threads.edit(message, request.user, valid(MessageForm(request.POST)).cleaned_data["text"])
    return message.thread.get_absolute_url()


@require_safe
def lines(request: Request, name: str, pk: int, number: int) -> HttpResponse:
    """Return the exact text of some lines, from which a person starts a suggestion."""
    round = find_round(request, name, pk, number)
    try:
        selection = valid(SelectionForm(request.GET)).selection
        return JsonResponse({"lines": thread_places.selected_lines(round, selection)})
    except Problem as problem:
        return refuse(request, problem)
