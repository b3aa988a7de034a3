"""The parts in which files are shown, and the batches in which their rows load."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from reviews import limits
from reviews.diffs.files import ShownFile
from reviews.views.review.file_order import Item


@dataclass(frozen=True)
class RowSpan:
    """Some of a file's rows, by their indexes. A `stop` of 0 means all from `start` on."""

    file: ShownFile
    start: int = 0
    stop: int = 0

    @property
    def name(self) -> str:
        """What stands for it in the address of a batch."""
        return f"{self.file.key}-{self.start}-{self.stop}"

    @property
    def weight(self) -> int:
        return max((self.stop or self.file.weight) - self.start, 1)


@dataclass(frozen=True)
class Part:
    """What stands under one header: a whole file or, read step by step, some of its hunks."""

    item: Item
    span: RowSpan
    # Which of its file's parts it is, in the order of the page, and how many the file has.
    number: int = 1
    count: int = 1

    @classmethod
    def whole(cls, item: Item) -> "Part":
        return cls(item, RowSpan(item.file))


def first_page(parts: Iterable[Part]) -> list[RowSpan]:
    """Return the spans whose rows come with the page."""
    spans: list[RowSpan] = []
    room = limits.FIRST_PAGE_ROWS
    for span in (part.span for part in parts if part.span.file.rows and not part.item.is_folded):
        room -= span.weight
        if room < 0 and (spans or span.weight > limits.ROWS_AT_ONCE):
            break
        spans.append(span)
    return spans


def in_batches(spans: Iterable[RowSpan]) -> Iterator[list[RowSpan]]:
    """Divide spans among requests, in order. A span that is too heavy to share one is alone."""
    batch: list[RowSpan] = []
    weight = 0
    for span in spans:
        if batch and (weight + span.weight > limits.BATCH_ROWS or len(batch) == limits.BATCH_FILES):
            yield batch
            batch, weight = [], 0
        batch.append(span)
        weight += span.weight
    if batch:
        yield batch
