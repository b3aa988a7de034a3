"""For checks that object to something on an added line."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from reviews import limits
from reviews.git.change import Change, FileChange, is_binary
from reviews.values import Finding, Result, Status, plural


@dataclass(frozen=True)
class Sighting:
    # Where the change also removes a sighting with the same identity, this one has only moved.
    identity: str
    message: str
    quote: str
    digest: str = ""


def search_added(
    change: Change,
    files: Iterable[FileChange],
    look: Callable[[str, str], Iterable[Sighting]],
    noun: str,
) -> Result:
    """`look` is given a file's path and one of its lines."""
    added: list[tuple[Sighting, Finding]] = []
    removed: Counter[str] = Counter()
    unread, count = [], 0
    for file in files:
        if file.size > limits.SOURCE_FILE_BYTES:
            if file.new and not is_binary(change.clone.content(file.new)):
                unread.append(Finding("Not read: it is too large.", file.path, digest=file.digest))
            continue
        for text in change.removed(file).values():
            removed.update(seen.identity for seen in look(file.old_path, text))
        for number, text in change.added(file).items():
            count += 1
            added += (
                (
                    seen,
                    Finding(seen.message, file.path, number, quote=seen.quote, digest=seen.digest),
                )
                for seen in look(file.path, text)
            )
    findings = []
    for seen, finding in added:
        removed[seen.identity] -= 1
        if removed[seen.identity] < 0:
            findings.append(finding)
    result = Result.of(findings, f"None in {plural(count, 'added line')}", noun)
    if unread and not findings:
        result = Result(Status.PENDING, f"{plural(len(unread), 'file')} could not be read")
    return replace(result, findings=(*result.findings, *unread))


def shown(line: str) -> str:
    return line.strip()[:200]
