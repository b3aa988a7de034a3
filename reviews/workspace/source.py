"""Where a workspace's files come from."""

from dataclasses import dataclass

from reviews.git.clone import Clone
from reviews.git.origin import Origin


@dataclass(frozen=True)
class Source:
    clone: Clone
    # The user's repository, which has what git objects do not: LFS files, submodules and filters.
    origin: Origin | None = None
    # The commit that is trusted, which is the target's tip.
    target: str = ""

    def trusted_commits(self, commit: str) -> list[str]:
        """Return the target and the commit's base on it. The change did not make what they hold."""
        base = self.target and self.clone.merge_base(commit, self.target)
        return list(filter(None, (self.target, base)))
