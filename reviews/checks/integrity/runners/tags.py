"""Finds the tags that the configuration leaves out, including files that were not changed."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from reviews import limits
from reviews.checks.integrity.languages import language_of
from reviews.checks.integrity.runners import readers_of
from reviews.checks.integrity.runners.settings import ConfigFile, Run, Setting, Switch
from reviews.checks.integrity.syntax import Unreadable
from reviews.git.change import Change

_MAX_FILES = 100
# Matches filters such as `-m "not slow"`, `--filter Category!=Slow` and `<excludedGroups>slow`.
_EXCLUDED = re.compile(r"(?:\bnot\b|!=)\s*(\w+|\([^)]*)|exclude(?:d?Groups|Tags|Categories)(.*)")


class TagFilters:
    def __init__(self, change: Change) -> None:
        self._change = change

    def leave_out(self, tag: str) -> bool:
        return tag in self._excluded

    @cached_property
    def _excluded(self) -> set[str]:
        settings = list(self._settings())
        filters = [setting.key for setting in settings if isinstance(setting, Switch)]
        filters += [
            limit for setting in settings if isinstance(setting, Run) for limit in setting.limits
        ]
        found = (" ".join(match) for text in filters for match in _EXCLUDED.findall(text))
        return set(re.findall(r"\w+", " ".join(found)))

    def _settings(self) -> Iterator[Setting]:
        clone = self._change.clone
        files = clone.files(self._change.head)
        known = [path for path in files if not language_of(path) and readers_of(path)]
        for path in sorted(known, key=lambda path: path.count("/"))[:_MAX_FILES]:
            if files[path].size <= limits.SOURCE_FILE_BYTES:
                config = ConfigFile(path, clone.content(files[path]).decode(errors="replace"))
                for read in readers_of(path):
                    # If the change broke it, that is reported where changed files are read.
                    with suppress(Unreadable, RecursionError):
                        yield from read(config)
