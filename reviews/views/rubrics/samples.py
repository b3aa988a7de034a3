"""Views that keep a round as a sample, draft a line from it, and edit or delete a sample."""

from django.contrib import messages
from django.http import HttpResponse
from django.urls import reverse

from reviews.evaluator.case import Case
from reviews.forms.calibration import SampleForm, VerdictForm
from reviews.models.store import from_json
from reviews.views.common.access import Request, find_round, find_sample
from reviews.views.common.respond import (
    action,
    action_then_redirect,
    atomic_if_posted,
    form_page,
    posted,
    redirect_to,
    valid,
)
from reviews.workflow.calibration import lessons, samples


@action
def keep(request: Request, name: str, pk: int, number: int) -> str:
    round = find_round(request, name, pk, number)
    samples.of_round(round, request.user, valid(VerdictForm(request.POST)).cleaned_data["expect"])
    return round.get_absolute_url()


@action_then_redirect
def learn(request: Request, name: str, pk: int, number: int) -> str:
    sample, job = lessons.learn_from(find_round(request, name, pk, number), request.user)
    if job:
        return job.get_absolute_url()
    return reverse("rubric", args=[name], query={"for": sample.pk})


@atomic_if_posted
def edit(request: Request, name: str, pk: int) -> HttpResponse:
    sample = find_sample(request, name, pk)
    form = SampleForm(posted(request), instance=find_sample(request, name, pk))
    if form.is_valid():
        samples.change(form.instance, form.changed_data)
        messages.success(request, "The sample is saved.")
        return redirect_to(request, reverse("calibrations", args=[name]))
    case = from_json(Case, sample.frozen_case)
    context = {"project": sample.project, "sample": sample, "case": case, "form": form}
    return form_page(request, "calibration/sample.html", context)


@action_then_redirect
def remove(request: Request, name: str, pk: int) -> str:
    samples.remove(find_sample(request, name, pk))
    messages.success(request, "The sample is deleted.")
    return reverse("calibrations", args=[name])
