"""Moves a branch in a repository that its owner works in, without harming their files."""

from pathlib import Path
from tempfile import TemporaryDirectory

from reviews.git import process
from reviews.git.clone import Clone
from reviews.git.process import GitError, TargetMoved, decode
from reviews.text import listed


def is_worked_in(repository: Path, ref: str) -> bool:
    """Return whether there may be files to update. If not, a push lets its hooks refuse."""
    is_bare = _git(repository, "rev-parse", "--is-bare-repository").text == "true"
    return not is_bare or _checkout_of(repository, ref) is not None


def advance(repository: Path, clone: Clone, ref: str, tip: str, commit: str) -> process.Output:
    """Move the branch from `tip` to `commit`, with its files if it is checked out."""
    _git(
        repository, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head",
        "--no-recurse-submodules", "--", str(clone.path), clone.keep(commit),
    )  # fmt: skip
    checkout = _checkout_of(repository, ref)
    if checkout is None:
        return _git(
            repository, "update-ref", "-m", "harnessweb: merge", ref, commit, tip, check=False
        )
    # Check the tip first. A fast-forward would also succeed from an older tip, and so bring
    # back commits that the owner has removed.
    if _git(repository, "rev-parse", "--verify", "--quiet", ref, check=False).text != tip:
        raise TargetMoved(f"{ref} moved during the merge.")
    # Git refuses to overwrite an edited file, but would restore one that the owner deleted.
    deleted = process.run(checkout, "ls-files", "--deleted", "-z", as_user=True).records
    modified = ("diff-tree", "-r", "--name-only", "--diff-filter=MT")
    changed = clone.listing(modified, tip, commit) if deleted and tip else []
    if both := sorted(map(decode, set(deleted) & set(changed))):
        raise GitError(overlap_message(both, str(checkout)))
    written = clone.git(
        "diff-tree", "-r", "-z", "--name-only", "--diff-filter=d",
        tip or clone.empty_commit(), commit,
    )  # fmt: skip
    _try_writing(checkout, commit, written.data)
    return process.run(
        checkout, "merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash",
        "--no-overwrite-ignore", commit,
        as_user=True, check=False,
    )  # fmt: skip


def _checkout_of(repository: Path, ref: str) -> Path | None:
    """Return the work tree that has the branch checked out. Its files must be updated too."""
    # Try our own path first. If the git folder is kept apart from its work tree, `worktree
    # list` names the git folder instead.
    here = _git(
        repository, "rev-parse", "--is-inside-work-tree", "--symbolic-full-name", "HEAD",
        check=False,
    )  # fmt: skip
    if here.text.split() == ["true", ref]:
        return repository
    listing = _git(repository, "worktree", "list", "--porcelain", "-z").data
    for block in filter(None, listing.split(b"\0\0")):
        first, *facts = block.decode(errors="surrogateescape").split("\0")
        folder = Path(first.removeprefix("worktree "))
        if folder.is_dir() and f"branch {ref}" in facts:
            return folder
        if folder.is_dir() and "detached" in facts and _is_rebasing(folder, ref):
            raise GitError(f"A rebase of {ref} is under way in {folder}. Finish it first.")
    return None


def _try_writing(checkout: Path, commit: str, names: bytes) -> None:
    """Write a commit's files to a temporary folder, as the checkout's own filters would.

    If a filter failed during the merge itself, git would leave the checkout half updated.
    """
    with TemporaryDirectory() as folder:
        env = {"GIT_INDEX_FILE": f"{folder}/index"}
        process.run(checkout, "read-tree", "--no-sparse-checkout", commit, env=env, as_user=True)
        written = process.run(
            checkout, "checkout-index", f"--prefix={folder}/files/", "-z", "--stdin",
            stdin=names, env=env, as_user=True, check=False,
        )  # fmt: skip
    if written.status:
        raise GitError(
            f"Git cannot write the merged files in {checkout}, so nothing there was changed.\n"
            + written.error
        )


def _is_rebasing(folder: Path, ref: str) -> bool:
    state = Path(process.run(folder, "rev-parse", "--absolute-git-dir", as_user=True).text)
    return any(name.read_text().strip() == ref for name in state.glob("rebase-*/head-name"))


def overlap_message(files: list[str], target: str) -> str:
    return (
        f"Uncommitted edits to {listed(files)} overlap this merge into {target}. "
        "They were left alone. Commit them or move them aside, then try the merge again."
    )


def _git(repository: Path, *args: str, check: bool = True) -> process.Output:
    return process.run(repository, *args, as_user=True, check=check)
