"""One diff as one person has chosen to read it."""

from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlencode

from django.http import Http404
from django.urls import reverse
from django.utils.safestring import SafeString

from reviews import limits
from reviews.diffs import layout, rows
from reviews.diffs.files import ShownFile
from reviews.models import Blob, Diff, Round
from reviews.views.common.access import Request
from reviews.views.common.respond import whole_number
from reviews.views.review import markup
from reviews.views.review.context import ReviewContext
from reviews.views.review.file_order import Folder, Item, arrange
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
        return urlencode(
            {"since": self.since, "view": view, "w": int(self.ignores_space), **changes}
        )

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
        names = ("rows", "context", "viewed", "old-image", "new-image")
        urls = {name: f"{self._reverse(name, markup.ANY_FILE)}?{self.query()}" for name in names}
        return markup.Frames(urls, self.git_command)

    def rows_of(self, file: ShownFile, start: int) -> str:
        return self._laid_out(file, Blob.read(self._rows_key(file)), start)

    @cached_property
    def tiers(self) -> list[Folder]:
        feature, evaluation = self.round.feature, self.review.evaluation
        marks = feature.viewed.filter(user=self.request.user).values_list("file_key", "digest")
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
    def files(self) -> SafeString:
        """The markup of all files. Only the first few have their rows; the rest load on scroll."""
        at_once: dict[str, str] = {}
        room = limits.FIRST_PAGE_ROWS
        for file in (item.file for item in self.items if item.file.rows and not item.is_folded):
            room -= file.weight
            if room < 0 and (at_once or file.weight > limits.ROWS_AT_ONCE):
                break
            at_once[file.key] = self._rows_key(file)
        stored = Blob.read_many(at_once.values())

        def framed(item: Item) -> str:
            key = at_once.get(item.file.key)
            return self.frames.frame(
                item, self._laid_out(item.file, stored[key], 0) if key else None
            )

        return SafeString("".join(map(framed, self.items)))

    def _rows_key(self, file: ShownFile) -> str:
        return file.loose_rows if self.ignores_space else file.rows

    def _laid_out(self, file: ShownFile, stored: bytes, start: int) -> str:
        stop = start + limits.ROWS_AT_ONCE
        found = rows.unpack(stored, start, stop + 1)
        # With one side empty, half of the page would be too.
        is_split = self.is_split and file.action not in ("added", "deleted")
        shown = layout.as_html(found[: limits.ROWS_AT_ONCE], is_split)
        if start == 0 and not any(row.kind in (rows.ADD, rows.DEL) for row in found):
            return f'<p class="about">Only white space has changed.</p>{shown}'
        return shown + (self.frames.more(file, stop) if len(found) > limits.ROWS_AT_ONCE else "")
