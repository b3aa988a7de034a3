"""Orders a diff's hunks by the steps of the feature, as the judge has traced them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from reviews.diffs.rows import Hunk
from reviews.evidence import Citation, StepEvidence
from reviews.views.review.file_order import Item
from reviews.views.review.file_parts import Part, RowSpan


@dataclass(frozen=True)
class Chapter:
    # None for the hunks that no step claims.
    step: StepEvidence | None
    parts: list[Part]
    # The step's citations that are not in its parts: in an earlier step's hunk, or in no hunk.
    elsewhere: list[Citation]


def by_step(
    steps: Sequence[StepEvidence], items: Sequence[Item], hunks: Mapping[str, Sequence[Hunk]]
) -> list[Chapter]:
    """Return a chapter for each step, and one for the rest. Every hunk is in exactly one.

    A hunk goes to the first step that cites a line of it. `hunks` has them by path, and a file
    that is not in it is kept whole.
    """
    by_path = {item.file.path: item for item in items}
    # The index of the step that has each hunk, by the file's path and the hunk's index.
    owners: dict[tuple[str, int], int] = {}
    chapters = []
    for index, step in enumerate(steps):
        claimed, elsewhere = defaultdict(set), []
        for cited in (*step.code, *step.tests):
            at = _hunk_of(cited, hunks) if cited.path in by_path else None
            if at is not None and owners.setdefault((cited.path, at), index) == index:
                claimed[cited.path].add(at)
            else:
                elsewhere.append(cited)
        parts = [
            part
            for path, wanted in claimed.items()
            for part in _parts(by_path[path], hunks.get(path), wanted)
        ]
        chapters.append(Chapter(step, parts, elsewhere))
    rest: list[Part] = []
    for path, item in by_path.items():
        count = len(hunks[path]) if path in hunks else 1
        rest += _parts(item, hunks.get(path), {n for n in range(count) if (path, n) not in owners})
    return _numbered([*chapters, Chapter(None, rest, [])] if rest else chapters)


def _hunk_of(cited: Citation, hunks: Mapping[str, Sequence[Hunk]]) -> int | None:
    if cited.path not in hunks:
        return 0
    return next((at for at, hunk in enumerate(hunks[cited.path]) if cited.line in hunk.new), None)


def _parts(item: Item, hunks: Sequence[Hunk] | None, wanted: set[int]) -> Iterator[Part]:
    """Yield a part for each unbroken run of the wanted hunks.

    If a part skipped a hunk, selecting across the skip and pressing Drop would drop that unseen.
    """
    if not hunks or len(wanted) == len(hunks):
        yield from [Part.whole(item)] if wanted else []
        return
    for is_wanted, run in groupby(range(len(hunks)), wanted.__contains__):
        if is_wanted:
            rows = [hunks[at].rows for at in run]
            yield Part(item, RowSpan(item.file, rows[0].start, rows[-1].stop))


def _numbered(chapters: list[Chapter]) -> list[Chapter]:
    counts = Counter(part.item.file.key for chapter in chapters for part in chapter.parts)
    seen: Counter[str] = Counter()

    def numbered(part: Part) -> Part:
        seen[key := part.item.file.key] += 1
        return replace(part, number=seen[key], count=counts[key])

    return [replace(chapter, parts=list(map(numbered, chapter.parts))) for chapter in chapters]
