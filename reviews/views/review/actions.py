"""What a person can do on the review page. The URL names the round that they were looking at."""

from functools import wraps

from django.http import HttpResponse
from django_htmx.http import trigger_client_event

from reviews.forms.decisions import (
    AnswerForm,
    DecisionForm,
    DropForm,
    MergeForm,
    WaiverForm,
)
from reviews.models import Role
from reviews.views.common.access import Request, find_feature, find_round
from reviews.views.common.middleware import needs
from reviews.views.common.respond import Arguments, View, action, valid
from reviews.workflow import decide
from reviews.workflow.building import drop, suggestions
from reviews.workflow.features import edit, runs
from reviews.workflow.incoming import heads
from reviews.workflow.merging import revert
from reviews.workflow.rounds import evaluate, votes
from reviews.workflow.state.seen import Seen


def _asks_for_a_round(view: View[Arguments]) -> View[Arguments]:
    """Tell the page that its person has asked for a new round, so that it may go on to that."""

    @wraps(view)
    def respond(
        request: Request, /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> HttpResponse:
        response = view(request, *args, **kwargs)
        if response.status_code < 300:
            trigger_client_event(response, "round-requested")
        return response

    return respond


def _decision(request: Request) -> tuple[str, Seen | None]:
    """Return the text that came with a decision, and what its page showed."""
    data = valid(DecisionForm(request.POST)).cleaned_data
    return data["text"], data["seen"]


@action
def merge(request: Request, name: str, pk: int, number: int) -> str:
    feature = find_feature(request, name, pk)
    data = valid(MergeForm(request.POST)).cleaned_data
    decide.merge(feature, number, request.user, data["text"], data["seen"], data["confirm"])
    return feature.get_absolute_url()


@action
def merge_when_it_passes(request: Request, name: str, pk: int, number: int) -> str:
    feature = find_feature(request, name, pk)
    reason, seen = _decision(request)
    decide.merge_if_it_passes(feature, number, request.user, reason, seen)
    return feature.get_absolute_url()


@_asks_for_a_round
@action
def request_changes(request: Request, name: str, pk: int, number: int) -> str:
    feature = find_feature(request, name, pk)
    message, seen = _decision(request)
    decide.request_changes(feature, number, request.user, message, seen)
    return feature.get_absolute_url()


@action
def withdraw(request: Request, name: str, pk: int, number: int) -> str:
    feature = find_feature(request, name, pk)
    decide.withdraw(feature, number, request.user)
    return feature.get_absolute_url()


@action
def revert_merge(request: Request, name: str, pk: int, number: int) -> str:
    feature = find_feature(request, name, pk)
    reason, _ = _decision(request)
    revert.request(feature, number, request.user, reason)
    return feature.get_absolute_url()


@action
def approve(request: Request, name: str, pk: int, number: int) -> str:
    feature = find_feature(request, name, pk)
    _, seen = _decision(request)
    votes.approve(feature, number, request.user, seen)
    return feature.get_absolute_url()


@action
def take_back_approval(request: Request, name: str, pk: int, number: int) -> str:
    feature = find_feature(request, name, pk)
    votes.take_back(feature, number, request.user)
    return feature.get_absolute_url()


@action
def ask_for_review(request: Request, name: str, pk: int) -> str:
    feature = find_feature(request, name, pk)
    votes.ask_for_review(feature, request.user, request.POST.getlist("user"))
    return feature.get_absolute_url()


@action
def stop_waiting(request: Request, name: str, pk: int) -> str:
    feature = find_feature(request, name, pk)
    votes.stop_waiting_for(feature, request.user, request.POST.get("user", ""))
    return feature.get_absolute_url()


@action
def waive(request: Request, name: str, pk: int, number: int) -> str:
    feature, data = find_feature(request, name, pk), valid(WaiverForm(request.POST)).cleaned_data
    decide.waive(feature, number, request.user, data["fingerprints"].split(), data["text"])
    return feature.get_absolute_url()


@action
def take_back_waiver(request: Request, name: str, pk: int, number: int) -> str:
    feature, data = find_feature(request, name, pk), valid(WaiverForm(request.POST)).cleaned_data
    decide.take_back_waiver(feature, number, request.user, data["fingerprints"].split())
    return feature.get_absolute_url()


@needs(Role.ADMIN)
@action
def record_known_failures(request: Request, name: str, pk: int, number: int) -> str:
    feature = find_feature(request, name, pk)
    decide.record_known_failures(feature, number, request.user)
    return feature.get_absolute_url()


@action
def answer(request: Request, name: str, pk: int, number: int) -> str:
    feature, data = find_feature(request, name, pk), valid(AnswerForm(request.POST)).cleaned_data
    decide.answer(feature, number, request.user, data["key"], data["holds"], data["seen"])
    return feature.get_absolute_url()


@action
def evaluate_again(request: Request, name: str, pk: int, number: int) -> str:
    feature = find_feature(request, name, pk)
    evaluate.again(feature, number, request.user)
    return feature.get_absolute_url()


@action
def evaluate_old_round(request: Request, name: str, pk: int, number: int) -> str:
    round = find_round(request, name, pk, number)
    evaluate.in_hindsight(round)
    return round.get_absolute_url()


@_asks_for_a_round
@action
def drop_part(request: Request, name: str, pk: int, number: int) -> str:
    feature, part = find_feature(request, name, pk), valid(DropForm(request.POST)).cleaned_data
    drop.request(feature, number, request.user, part["file"].split(), part["old"], part["new"])
    return feature.get_absolute_url()


@_asks_for_a_round
@action
def apply_suggestions(request: Request, name: str, pk: int, number: int) -> str:
    feature = find_feature(request, name, pk)
    suggestions.request(feature, number, request.user, request.POST.getlist("version"))
    return feature.get_absolute_url()


@action
def choose_round(request: Request, name: str, pk: int, number: int) -> str:
    feature = find_round(request, name, pk, number).feature
    _, seen = _decision(request)
    decide.choose_round(feature, number, request.user, seen)
    return feature.get_absolute_url()


@_asks_for_a_round
@action
def build(request: Request, name: str, pk: int) -> str:
    feature = find_feature(request, name, pk)
    message, seen = _decision(request)
    runs.build(feature, request.user, message, seen)
    return feature.get_absolute_url()


@_asks_for_a_round
@action
def allow(request: Request, name: str, pk: int) -> str:
    feature = find_feature(request, name, pk)
    heads.allow(feature, request.POST.get("commit", ""), request.user)
    return feature.get_absolute_url()


@action
def send_note(request: Request, name: str, pk: int) -> str:
    feature = find_feature(request, name, pk)
    note, _ = _decision(request)
    runs.send_note(feature, request.user, note)
    return feature.get_absolute_url()


@action
def pause(request: Request, name: str, pk: int) -> str:
    feature = find_feature(request, name, pk)
    runs.pause_feature(feature, request.user)
    return feature.get_absolute_url()


@action
def resume(request: Request, name: str, pk: int) -> str:
    feature = find_feature(request, name, pk)
    runs.resume_feature(feature, request.user)
    return feature.get_absolute_url()


@action
def stop(request: Request, name: str, pk: int) -> str:
    feature = find_feature(request, name, pk)
    runs.stop_feature(feature, request.user)
    return feature.get_absolute_url()


@action
def close(request: Request, name: str, pk: int) -> str:
    feature = find_feature(request, name, pk)
    _, seen = _decision(request)
    edit.close(feature, request.user, seen)
    return feature.get_absolute_url()


@action
def reopen(request: Request, name: str, pk: int) -> str:
    feature = find_feature(request, name, pk)
    edit.reopen(feature, request.user)
    return feature.get_absolute_url()
