"""Jobs as people follow them: the outcome of a short one, the transcript of a long one."""

from dataclasses import dataclass
from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.views.decorators.http import require_safe
from django_htmx.http import HttpResponseClientRefresh

from reviews.models import Entry, Job, Step
from reviews.views.common.access import Request, find_feature, find_job
from reviews.views.common.respond import page, redirect_to


@dataclass(frozen=True)
class Tail:
    """Part of a transcript. Only its last entry can still grow, so only that is polled."""

    job: Job
    settled: list[Entry]
    last: Entry | None

    @property
    def url(self) -> str:
        url = reverse("transcript", args=[self.job.project.name, self.job.pk])
        return f"{url}?from={self.last.pk if self.last else 0}"


def tail_of(job: Job, first: int = 0) -> Tail:
    entries = list(job.entries.filter(pk__gte=first))
    return Tail(job, entries[:-1], entries[-1] if entries else None)


@require_safe
def transcript(request: Request, name: str, pk: int) -> HttpResponse:
    first = request.GET.get("from", "")
    tail = tail_of(find_job(request, name, pk), int(first[:18]) if first.isdecimal() else 0)
    return page(request, "parts/transcript.html", {"tail": tail}, "tail")


@require_safe
def activity(request: Request, name: str, pk: int, job_id: int | None = None) -> HttpResponse:
    feature = find_feature(request, name, pk)
    spoken = feature.jobs.filter(pk__in=Entry.objects.values("job"))
    jobs = spoken | feature.jobs.filter(step=Step.BUILD)
    shown = get_object_or_404(jobs, pk=job_id) if job_id else jobs.last()
    newest = str(shown.pk if shown else 0)
    if request.htmx and request.GET.get("shown", newest) != newest:
        return HttpResponseClientRefresh()
    context = {
        "poll_url": f"{request.path}?shown={newest}",
        "project": feature.project,
        "feature": feature,
        "feature_url": feature.get_absolute_url(),
        "jobs": jobs,
        "shown": shown,
        # Left out of polls, which only keep the heading current.
        "tail": tail_of(shown) if shown and not request.htmx else None,
    }
    return page(request, "activity.html", context)


@require_safe
def outcome(request: Request, name: str, pk: int) -> HttpResponse:
    job = find_job(request, name, pk)
    if job.step == Step.FINAL_REVIEW:
        return page(request, "runs/transcript.html", {"project": job.project, "tail": tail_of(job)})
    if job.status != Job.Status.DONE:
        return page(request, "job.html", {"job": job})
    if job.step == Step.DRAFT_LINE:
        messages.success(request, job.message)
        aimed = job.project.calibrations.filter(aim=job.arguments["sample_id"]).last()
        return redirect_to(request, (aimed or job.project).get_absolute_url())
    if job.feature:
        messages.success(request, job.message)
        return redirect_to(request, job.feature.get_absolute_url())
    if job.project.is_blank:
        return redirect_to(request, reverse("plan", args=[name]))
    use = [("use", proposal.toolchain) for proposal in job.project.proposed[:1]]
    return redirect_to(request, f"{reverse('settings', args=[name])}?{urlencode(use)}")
