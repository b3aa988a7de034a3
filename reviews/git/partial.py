"""Reads from a user's repository that is a partial or a shallow clone, as CI makes them."""

from pathlib import Path

from reviews.git import credentials, process
from reviews.git.clone import PARTIAL_SOURCE, Clone

# While a shallow history arrives in a partial clone, git would ask for its oldest commit by a
# second fetch, which would do the same, without end.
NO_NESTED_FETCH = {"GIT_NO_LAZY_FETCH": "1"}
_ALLOWING = "-c uploadpack.allowFilter=true -c uploadpack.allowAnySHA1InWant=true"


def upload_command() -> str:
    """Return the command that serves the user's repository, and may fetch what that lacks."""
    return process.as_the_user(f"git {_ALLOWING} upload-pack")


def follow(clone: Clone, repository: Path) -> bool:
    """If the repository is a partial clone, make ours one of it. Return whether it is.

    Git then fetches a missing object when it is needed, and the repository gets it from its remote.
    """
    pattern = r"^(remote\..*\.promisor|extensions\.partialclone)$"
    if not (process.settings(repository, pattern) or clone.partial_source):
        return False
    if clone.partial_source != repository:
        # An older git ignores the variable. Its second fetch then fails here, which also ends it.
        upload = f'test "$GIT_NO_LAZY_FETCH" != 1 || exit; {upload_command()}'
        settings = {"promisor": "true", "partialclonefilter": "blob:none", "uploadpack": upload}
        for key, value in (settings | {"url": str(repository)}).items():
            clone.git("config", f"remote.{PARTIAL_SOURCE}.{key}", value)
        clone.partial_source = repository
    return True


def deepen(clone: Clone, repository: Path) -> None:
    """Fetch the history that a shallow repository lacks from its remote, into our clone alone."""
    # CI keeps its token in the checkout's own settings.
    pattern = r"^(remote\.origin\.url|(http|credential|url)\..*|core\.sshcommand)$"
    settings, shallow = process.settings(repository, pattern), clone.path / "shallow"
    if shallow.exists() and "remote.origin.url" in settings:
        url, env = credentials.split(settings.pop("remote.origin.url"), settings.items())
        clone.git(
            "fetch", "--quiet", "--unshallow", "--no-tags", "--no-write-fetch-head", "--", url,
            "+refs/heads/*:refs/upstream/*", *shallow.read_text().split(),
            env=env | NO_NESTED_FETCH, as_user=True, check=False,
        )  # fmt: skip
