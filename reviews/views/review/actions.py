"""What a person can do on the review page. The URL names the round that they saw."""

from django.shortcuts import get_object_or_404

from reviews.forms.decisions import AnswerForm, DropForm, FlagForm, WaiverForm, WordsForm
from reviews.models import Flag, Role
from reviews.views.common.access import Request, find_feature, find_round
from reviews.views.common.middleware import needs
from reviews.views.common.respond import action, valid
from reviews.workflow import decide
from reviews.workflow.building import drop
from reviews.workflow.merging import revert
from reviews.workflow.rounds import evaluate, flags


@action
def merge(request: Request, name: str, pk: int, number: int) -> str:
    anyway = valid(WordsForm(request.POST)).cleaned_data["text"]
    feature = decide.approve(find_feature(request, name, pk), number, request.user, anyway)
    return feature.get_absolute_url()


@action
def request_changes(request: Request, name: str, pk: int, number: int) -> str:
    message = valid(WordsForm(request.POST)).cleaned_data["text"]
    feature = decide.request_changes(find_feature(request, name, pk), number, request.user, message)
    return feature.get_absolute_url()


@action
def build(request: Request, name: str, pk: int) -> str:
    feature = find_feature(request, name, pk)
    decide.advise(feature, request.user, valid(WordsForm(request.POST)).cleaned_data["text"])
    return feature.get_absolute_url()


@action
def flag(request: Request, name: str, pk: int, number: int) -> str:
    round, form = find_round(request, name, pk, number), valid(FlagForm(request.POST))
    flags.add(round, request.user, form.cleaned_data["text"], form.selection)
    return round.get_absolute_url()


@action
def settle_flag(request: Request, name: str, pk: int, flag_id: int, closed: bool) -> str:
    feature = find_feature(request, name, pk)
    flag = get_object_or_404(Flag, round__feature=feature, pk=flag_id)
    if closed:
        flags.close(flag, request.user)
    else:
        flags.reopen(flag, request.user)
    return feature.get_absolute_url()


@action
def waive(request: Request, name: str, pk: int, number: int) -> str:
    feature, said = find_feature(request, name, pk), valid(WaiverForm(request.POST)).cleaned_data
    fingerprints = said["fingerprints"].split()
    decide.waive(feature, number, request.user, fingerprints, said["text"])
    return feature.get_absolute_url()


@needs(Role.ADMIN)
@action
def record_known_failures(request: Request, name: str, pk: int, number: int) -> str:
    feature = find_feature(request, name, pk)
    decide.record_known_failures(feature, number, request.user)
    return feature.get_absolute_url()


@action
def answer(request: Request, name: str, pk: int, number: int) -> str:
    feature = find_feature(request, name, pk)
    decide.answer(feature, number, request.user, **valid(AnswerForm(request.POST)).cleaned_data)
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


@action
def drop_part(request: Request, name: str, pk: int, number: int) -> str:
    feature, part = find_feature(request, name, pk), valid(DropForm(request.POST)).cleaned_data
    drop.request(feature, number, request.user, part["file"].split(), part["old"], part["new"])
    return feature.get_absolute_url()


@action
def go_on(request: Request, name: str, pk: int, number: int) -> str:
    feature = find_round(request, name, pk, number).feature
    decide.go_on_from(feature, number, request.user)
    return feature.get_absolute_url()


@action
def merge_later(request: Request, name: str, pk: int, number: int) -> str:
    feature = find_feature(request, name, pk)
    decide.approve_if_it_passes(feature, number, request.user)
    return feature.get_absolute_url()


@action
def withdraw(request: Request, name: str, pk: int, number: int) -> str:
    feature = find_feature(request, name, pk)
    decide.withdraw_approval(feature, number, request.user)
    return feature.get_absolute_url()


@action
def revert_merge(request: Request, name: str, pk: int, number: int) -> str:
    feature, reason = find_feature(request, name, pk), valid(WordsForm(request.POST))
    revert.request(feature, number, request.user, reason.cleaned_data["text"])
    return feature.get_absolute_url()
