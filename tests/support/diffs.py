"""A rendered diff, read back from its HTML as a person sees it."""

import html
import re
from dataclasses import asdict, dataclass

from reviews.diffs.files import ShownFile
from reviews.diffs.layout import as_html
from reviews.diffs.move_ends import moves_by_path
from reviews.diffs.render import in_context, render
from reviews.diffs.rows import GAP, opened, unpack
from reviews.evidence import Citation, JudgeReview, StepEvidence

ROW = re.compile(r'<div class="row ?([\w ]*)"([^>]*)>.*?<code>(.*?)</code>|<div class="(gap)"')


@dataclass
class Rendered:
    file: ShownFile
    store: dict

    def html(self, split=False, loose=False, whole=False):
        rows = unpack(self.store.get(self.file.loose_rows if loose else self.file.rows, b""))
        if whole:
            rows = [
                each for row in rows for each in (self._open(row) if row.kind == GAP else [row])
            ]
        return as_html(rows, split)

    def read(self, **options):
        """Each row's kind, old and new number, and code with [markers]."""
        rows = []
        for kind, numbers, code, gap in ROW.findall(self.html(**options)):
            at = dict(re.findall(r'data-(\w+)="(\d+)"', numbers))
            code = re.sub(r'<span class="unseen" data-char="(.*?)">', r"[\1]", code)
            code = html.unescape(re.sub(r'<span class="\w">|</span>|</?mark>', "", code))
            rows.append((gap or kind or "same", int(at.get("old", 0)), int(at.get("new", 0)), code))
        return rows

    def _open(self, gap):
        wanted = list(opened(gap, gap.new, gap.hidden))
        return in_context(self.file.path, self.store[self.file.new_content], [wanted])[0]


def rendered(change):
    store = {}

    def keep(data):
        store[key := str(len(store))] = data
        return key

    moves = moves_by_path(change, change.files)
    return [Rendered(render(change, file, moves[file.path], keep), store) for file in change.files]


def trace_steps(feature, places_by_step):
    """Store what a judge would say of the current round: each step's code, as PATH:LINE."""

    def cited(place):
        path, line = place.split(":")
        return Citation(path, int(line), "")

    steps = [StepEvidence(step, tuple(map(cited, at))) for step, at in places_by_step.items()]
    feature.current.evaluation.results.update(review=asdict(JudgeReview(tuple(steps))))
