"""Where a workspace's files come from."""

from collections.abc import Mapping
from dataclasses import dataclass

from reviews.git.clone import Clone, Entry
from reviews.git.origin import Origin


@dataclass(frozen=True)
class Source:
    clone: Clone
    # The user's repository, which has what git objects do not: LFS files, submodules and filters.
    origin: Origin | None = None
    # The commit that is trusted, which is the target's tip.
    target: str = ""

    @property
    def target_files(self) -> Mapping[str, Entry]:
        return self.clone.files(self.target) if self.target else {}
