"""The languages that can be read. A new one needs a module here and a line below."""

from pathlib import PurePosixPath

from reviews.checks.integrity.languages import python
from reviews.checks.integrity.suite import Language

LANGUAGES = (python.LANGUAGE,)


def language_of(path: str) -> Language | None:
    suffix = PurePosixPath(path).suffix
    return next((language for language in LANGUAGES if suffix in language.grammars), None)
