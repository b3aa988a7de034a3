"""Pages on which people follow a job: the outcome of a short one, the transcript of a long one."""

from dataclasses import dataclass
from urllib.parse import urlencode

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_safe

from reviews.models import Entry, Job, Step
from reviews.views.common.access import Request, find_feature, find_job
from reviews.views.common.controls import FeatureControls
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
    """Show the transcript of one of a feature's jobs, which is the latest unless one is named."""
    feature = find_feature(request, name, pk)
    with_entries = feature.jobs.filter(pk__in=Entry.objects.values("job"))
    jobs = list(with_entries | feature.jobs.filter(step=Step.BUILD))
    latest = jobs[-1] if jobs else None
    shown = next((job for job in jobs if job.pk == job_id), None) if job_id else latest
    if job_id and shown is None:
        raise Http404
    if request.htmx and latest and not job_id:  # Only a page with no transcript polls this address.
        return redirect_to(request, request.path)
    context = {
        "poll_url": reverse("activity", args=[name, pk, shown.pk]) if shown else request.path,
        "project": feature.project,
        "feature": feature,
        "controls": FeatureControls(feature),
        "jobs": jobs,
        "shown": shown,
        "latest": latest,
        # A poll only keeps the heading current. The transcript polls for itself.
        "tail": tail_of(shown) if shown and not request.htmx else None,
    }
    return page(request, "activity.html", context)


@require_safe
def outcome(request: Request, name: str, pk: int) -> HttpResponse:
    """Show that a job is under way or has failed. Once it is done, go on to what it has made."""
    job = find_job(request, name, pk)
    if job.step == Step.FINAL_REVIEW:
        return page(request, "runs/transcript.html", {"project": job.project, "tail": tail_of(job)})
    if job.status != Job.Status.DONE:
        return page(request, "job.html", {"job": job})
    if job.step == Step.DRAFT_LINE:
        messages.success(request, job.message)
        aimed = job.project.calibrations.filter(target_sample=job.arguments["sample_id"]).last()
        return redirect_to(request, (aimed or job.project).get_absolute_url())
    if job.feature:
        messages.success(request, job.message)
        return redirect_to(request, job.feature.get_absolute_url())
    if job.project.is_blank:
        return redirect_to(request, reverse("plan", args=[name]))
    use = [("use", proposal.toolchain) for proposal in job.project.proposed[:1]]
    return redirect_to(request, f"{reverse('settings', args=[name])}?{urlencode(use)}")
