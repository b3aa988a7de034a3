"""Screenshots of an app's pages, before and after a round."""

from functools import cached_property

from django.db import models

from reviews.diffs.screens import ComparedPage, PageChange
from reviews.models.features import Round
from reviews.models.jobs import Job
from reviews.models.store import from_json
from reviews.text import plural


class PageComparison(models.Model):
    """A round's pages beside those of its base. It has no say in the verdict."""

    round = models.OneToOneField(Round, models.CASCADE, related_name="page_comparison")
    job = models.ForeignKey(Job, models.CASCADE, related_name="+")
    # A hash of the project's commands and of the pages that its rubric names.
    settings_key = models.CharField(max_length=64)
    # A hash of all that the base's screenshots depend on. Comparisons that share it share those.
    base_key = models.CharField(max_length=64, blank=True, db_index=True)
    frozen_pages = models.JSONField(default=list)
    # How many more pages were named or linked to than the limit allows.
    left_out = models.PositiveIntegerField(default=0)
    # Why an app did not start, and the end of what it printed.
    fault = models.TextField(blank=True)
    log = models.TextField(blank=True)

    @cached_property
    def pages(self) -> list[ComparedPage]:
        """The pages, with those that differ first."""
        pages = [from_json(ComparedPage, page) for page in self.frozen_pages]
        return sorted(pages, key=lambda page: not page.differs)

    @property
    def pages_to_show(self) -> list[ComparedPage]:
        return [page for page in self.pages if page.pairs and page.change is not PageChange.SAME]

    @property
    def same_pages(self) -> list[ComparedPage]:
        return [page for page in self.pages if page.change is PageChange.SAME]

    @property
    def unopened_pages(self) -> list[ComparedPage]:
        return [page for page in self.pages if not page.pairs]

    @property
    def is_under_way(self) -> bool:
        return self.job.is_under_way

    @property
    def problem(self) -> str:
        """Why the screenshots of one side or of both are lacking, if they are."""
        return self.job.message if self.job.status == Job.Status.FAILED else self.fault

    @property
    def summary(self) -> str:
        """The outcome in a few words, to follow "Pages:"."""
        if self.is_under_way:
            return self.job.message or "taking screenshots"
        if self.fault and self.pages:
            return "after only, since the base has no working app"
        if self.fault:
            return "the app does not start"
        different = sum(page.differs for page in self.pages)
        if not (compared := different + len(self.same_pages)):
            return "could not be compared"
        if different:
            return f"{different} of {compared} {'looks' if different == 1 else 'look'} different"
        return f"no visible change on {plural(compared, 'page')}"

    def has_screenshot(self, key: str) -> bool:
        sides = ((pair.before, pair.after) for page in self.pages for pair in page.pairs)
        return any(shot and shot.key == key for both in sides for shot in both)
