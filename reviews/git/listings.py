"""Remembers what git has listed of commits, since each job of a round asks for the same lists."""

import re
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable
from threading import Lock

from reviews import limits
from reviews.git.process import Output

_FULL_ID = re.compile(r"[0-9a-f]{40}")
_KEPT_BYTES = 8 * limits.MB
_KEPT_LISTINGS = 100

# The one that was used last is at the end.
_kept: OrderedDict[Hashable, Output] = OrderedDict()
_lock = Lock()


def remembered(key: Hashable, revisions: Iterable[str], ask_git: Callable[[], Output]) -> Output:
    """Return git's earlier answer, if the revisions are full ids, whose content never changes."""
    if not all(map(_FULL_ID.fullmatch, revisions)):
        return ask_git()
    with _lock:
        if key in _kept:
            _kept.move_to_end(key)
            return _kept[key]
    output = ask_git()
    with _lock:
        _kept[key] = output
        while len(_kept) > _KEPT_LISTINGS or sum(len(o.data) for o in _kept.values()) > _KEPT_BYTES:
            _kept.popitem(last=False)
    return output
