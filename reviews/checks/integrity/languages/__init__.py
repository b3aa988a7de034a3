"""The languages that can be read. A new one needs a module here and a line below."""

from pathlib import PurePosixPath

from reviews.checks.integrity.languages import csharp, go, java, javascript, python, rust
from reviews.checks.integrity.suite import Language

LANGUAGES = tuple(module.LANGUAGE for module in (python, javascript, csharp, go, rust, java))


def language_of(path: str) -> Language | None:
    suffix = PurePosixPath(path).suffix
    return next((language for language in LANGUAGES if suffix in language.grammars), None)
