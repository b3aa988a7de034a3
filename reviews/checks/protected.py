"""Checks for changes to files that no feature should change unnoticed."""

from reviews.checks.base import Check, CheckInput, Option
from reviews.formats import paths
from reviews.values import Finding, Result

DEFAULT_GLOBS = ".github/workflows/, .gitlab-ci.yml, .circleci/, CODEOWNERS, /SPEC.md, /evaluator/"


def _run(subject: CheckInput) -> Result:
    is_protected = paths.matcher(paths.split_globs(subject.options["files"]))
    findings = (
        Finding(f"This file is protected, and was {file.action}.", file.path, digest=file.digest)
        for file in subject.change.files
        if any(map(is_protected, file.paths))
    )
    return Result.of(findings, "None is touched", "change to protected files")


CHECK = Check(
    "protected-paths",
    "No protected file is changed",
    1,
    _run,
    options=(Option("files", "Protected files", DEFAULT_GLOBS, "Globs, separated by commas."),),
)
