"""One diff as one person has chosen to read it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from urllib.parse import urlencode

from django.http import Http404
from django.urls import reverse
from django.utils.safestring import SafeString

from reviews import limits
from reviews.diffs import layout, rows
from reviews.diffs.files import ShownFile
from reviews.evidence import StepEvidence
from reviews.models import Blob, Diff, Round
from reviews.views.common.access import Request
from reviews.views.common.respond import whole_number
from reviews.views.review import markup
from reviews.views.review.context import ReviewContext
from reviews.views.review.file_order import Folder, Item, arrange
from reviews.views.review.file_parts import Part, RowSpan, first_page, in_batches
from reviews.views.review.step_order import Chapter, by_step
from reviews.workflow.rounds import render, viewed


@dataclass
class DiffView:
    request: Request
    round: Round
    review: ReviewContext

    @cached_property
    def since(self) -> int:
        """The number of the round that the diff is against, or 0 for the whole change."""
        if "since" not in self.request.GET:
            return viewed.last_reviewed(self.round, self.request.user)
        number = whole_number(self.request.GET["since"])
        if number and not self.round.feature.rounds.filter(number=number).exists():
            raise Http404
        return 0 if number == self.round.number else number

    @cached_property
    def is_split(self) -> bool:
        """Whether old and new stand side by side. A link can say so, and that is remembered."""
        session, asked = self.request.session, self.request.GET.get("view")
        if asked in ("split", "unified") and asked != session.get("view", "unified"):
            session["view"] = asked
        return bool(session.get("view") == "split")

    @property
    def ignores_space(self) -> bool:
        return self.request.GET.get("w") == "1"

    @cached_property
    def steps(self) -> tuple[StepEvidence, ...]:
        """The feature's steps, if the judge has traced any of them to a changed file."""
        steps = self.review.findings.judge_review.steps if self.review.findings else ()
        is_traced = any(cited.is_in_diff for step in steps for cited in (*step.code, *step.tests))
        return steps if is_traced else ()

    @property
    def is_by_step(self) -> bool:
        return self.request.GET.get("order") == "steps" and bool(self.steps)

    @cached_property
    def diff(self) -> Diff:
        return render.diff_of(self.round, self.since)

    def file(self, key: str) -> ShownFile:
        if file := self.diff.file(key):
            return file
        raise Http404

    # Addresses

    @cached_property
    def url(self) -> str:
        return self.round.get_absolute_url()

    def query(self, **changes: object) -> str:
        view = "split" if self.is_split else "unified"
        options = {"since": self.since, "view": view, "w": int(self.ignores_space)}
        order = {"order": "steps"} if self.is_by_step else {}
        return urlencode(options | order | changes)

    @property
    def batch_url(self) -> str:
        return f"{self._reverse('batch')}?{self.query()}"

    @property
    def poll_url(self) -> str:
        """The address that the page polls until the diff has been rendered."""
        return f"{self._reverse('diff')}?{self.query()}"

    @property
    def retry_url(self) -> str:
        return f"{self._reverse('render')}?{self.query()}"

    @property
    def drop_url(self) -> str:
        return self._reverse("drop")

    def _reverse(self, name: str, *more: str) -> str:
        feature = self.round.feature
        return reverse(name, args=[feature.project.name, feature.pk, self.round.number, *more])

    @property
    def switches(self) -> dict[str, str]:
        return {
            "unified": self.query(view="unified"),
            "split": self.query(view="split"),
            "space": self.query(w=int(not self.ignores_space)),
            "whole": self.query(since=0),
            "files": self.query(order="files"),
            "steps": self.query(order="steps"),
        }

    @property
    def comparisons(self) -> list[tuple[int, str]]:
        others = (each.number for each in self.review.rounds if each.number != self.round.number)
        return [(number, self.query(since=number)) for number in others]

    @cached_property
    def git_command(self) -> str:
        other = self.round.feature.rounds.get(number=self.since).head if self.since else None
        return f"git diff {(other or self.round.base)[:12]} {self.round.head[:12]}"

    # Markup

    @cached_property
    def frames(self) -> markup.Frames:
        names = ("rows", "context", "rendered", "viewed", "old-image", "new-image")
        urls = {name: f"{self._reverse(name, markup.ANY_FILE)}?{self.query()}" for name in names}
        return markup.Frames(urls, self.git_command, f"{self.url}?{self.query(order='files')}")

    def rows_of(self, spans: Sequence[RowSpan]) -> list[str]:
        """Return the HTML of each span. A long one ends with a link to the rest of its rows."""
        stored = Blob.read_many(self._rows_key(span.file) for span in spans)
        return [
            self._laid_out(span, rows.records_in(stored[self._rows_key(span.file)]))
            for span in spans
        ]

    def piece_of_file(self, span: RowSpan) -> str:
        """Return the HTML of one span, and keep its file in memory for the span that follows."""
        if span.file.weight > limits.ROWS_KEPT_IN_MEMORY:
            return self.rows_of([span])[0]
        return self._laid_out(span, _last_read_records(self._rows_key(span.file)))

    @cached_property
    def tiers(self) -> list[Folder]:
        feature, evaluation = self.round.feature, self.review.evaluation
        marks = viewed.marks_on(feature.pk, self.request.user.pk)
        lines = evaluation.case.lines if evaluation else ()
        return arrange(
            self.diff.files, lines, tuple(feature.files), self.review.noted_paths, set(marks),
            feature.project.plan_path,
        )  # fmt: skip

    @cached_property
    def items(self) -> list[Item]:
        return [item for tier in self.tiers for item in tier.items()]

    @property
    def totals(self) -> dict[str, int]:
        return {
            "added": sum(file.added for file in self.diff.files),
            "removed": sum(file.removed for file in self.diff.files),
            "viewed": sum(item.is_viewed for item in self.items),
        }

    @property
    def unexpected(self) -> list[str]:
        return [item.file.key for item in self.items if "unexpected" in item.badges]

    @property
    def tree(self) -> SafeString:
        return SafeString(markup.tree(self.tiers))

    @property
    def chapters(self) -> list[tuple[Chapter, SafeString]]:
        """Each step with the markup of its files. Read by file, the diff is a single chapter."""
        if self.is_by_step:
            chapters = by_step(self.steps, self.items, self._cited_hunks())
        else:
            chapters = [Chapter(None, list(map(Part.whole, self.items)), [])]
        contents = self._contents([part for chapter in chapters for part in chapter.parts])

        def framed(part: Part) -> str:
            return self.frames.frame(part, contents.get(part.span.name, ""))

        return [(each, SafeString("".join(map(framed, each.parts)))) for each in chapters]

    def _cited_hunks(self) -> dict[str, list[rows.Hunk]]:
        """Return the hunks of the files that the steps cite. A very long file is not divided."""
        cited = {at.path for step in self.steps for at in (*step.code, *step.tests)}
        keys = {
            file.path: self._rows_key(file)
            for file in self.diff.files
            if file.path in cited and file.rows and file.weight <= limits.ROWS_AT_ONCE
        }
        stored = Blob.read_many(keys.values())
        return {path: rows.hunks(rows.unpack(stored[key])) for path, key in keys.items()}

    def _contents(self, parts: list[Part]) -> dict[str, str]:
        """Return the rows of the first few spans, and a link for each other, by their names."""
        at_once = first_page(parts)
        contents = dict(zip((span.name for span in at_once), self.rows_of(at_once), strict=True))
        later = [
            part.span
            for part in sorted(parts, key=lambda part: part.item.is_folded)
            if part.span.file.rows and part.span.name not in contents
        ]
        for number, batch in enumerate(in_batches(later)):
            contents |= {span.name: self.frames.more(span, number) for span in batch}
        return contents

    def _rows_key(self, file: ShownFile) -> str:
        return file.loose_rows if self.ignores_space else file.rows

    def _laid_out(self, span: RowSpan, records: Sequence[bytes]) -> str:
        # A file's first piece is smaller than the rest, so that its top comes soon.
        most = limits.BATCH_ROWS if span.start else limits.ROWS_AT_ONCE
        file, stop = span.file, span.start + most
        # One row more than is shown tells whether there are others.
        found = rows.parsed(records[span.start : min(stop + 1, span.stop or stop + 1)])
        # With one side empty, half of the page would be too.
        is_split = self.is_split and file.action not in ("added", "deleted")
        shown = layout.as_html(found[:most], is_split)
        if span.start == 0 and not any(row.kind in (rows.ADD, rows.DEL) for row in found):
            return f'<p class="about">Only white space has changed.</p>{shown}'
        if len(found) > most:
            return shown + self.frames.more(RowSpan(file, stop, span.stop))
        return shown


@lru_cache(maxsize=1)
def _last_read_records(key: str) -> Sequence[bytes]:
    """Return a file's stored rows. They never go out of date, since a key is their hash."""
    return rows.records_in(Blob.read(key))
