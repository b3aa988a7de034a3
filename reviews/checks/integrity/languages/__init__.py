"""The languages that can be read. A new one needs a module here and a line below."""

from pathlib import PurePosixPath

from reviews.checks.integrity.languages import csharp, go, java, javascript, python, rust
from reviews.checks.integrity.suite import Language

LANGUAGES = tuple(module.LANGUAGE for module in (python, javascript, csharp, go, rust, java))
_CODE = frozenset(
    """
    bash bats c cc clj cljc cljs coffee cpp cr cs cxx d dart elm erl ex exs feature fs go groovy hs
    java jl js kt kts lua m ml mm nim php pl ps1 py r rb robot rs scala sh sol svelte swift t ts vb
    vue zig
    """.split()  # noqa: SIM905
)


def language_of(path: str) -> Language | None:
    suffix = PurePosixPath(path).suffix
    return next((language for language in LANGUAGES if suffix in language.grammars), None)


def is_code(path: str) -> bool:
    """Whether the file is a program in any language, as opposed to data or prose."""
    return PurePosixPath(path).suffix.lower()[1:] in _CODE
