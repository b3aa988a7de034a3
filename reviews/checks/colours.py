"""Checks that colours are defined only in the token file, and used by name everywhere else."""

import re
from collections.abc import Iterator

from reviews.checks.added_lines import LineMatch, masked_quote, search_added
from reviews.checks.base import Check, CheckInput, Option
from reviews.formats import paths
from reviews.values import Result

_has_styles = paths.matcher(["*.{css,scss,sass,less,html,jinja,js,jsx,ts,tsx,vue,svelte,astro}"])
_PROPERTY = r"(?:color|background|border|outline|fill|stroke|shadow)[\w-]{0,30}"
_HEX = r"#(?:[0-9a-f]{8}|[0-9a-f]{6}|[0-9a-f]{3,4})(?![\w-])"
_NAMES = (
    "white|black|red|green|blue|yellow|orange|purple|pink|brown|gr[ae]y|silver|navy|teal|gold"
    "|crimson|maroon|olive|lime|aqua|cyan|magenta|violet|indigo|coral|salmon|tomato|beige|ivory"
)
_COLOURS = re.compile(
    "|".join(
        (
            r"\b((?:rgb|hsl|hwb|(?:ok)?l(?:ab|ch))a?\(\s*[\d.][^()]*\))",
            # A short hex colour counts only in a style. Elsewhere it may be an anchor or a ticket
            # number.
            rf"(?:{_PROPERTY}['\"]?\s*[:=][^;{{}}]{{0,200}}?"
            rf"|[-$@][\w-]{{1,60}}\s*:\s*|\dpx |-\[)({_HEX})",
            r"""(?<!href=)['"`](#[0-9a-f]{6})['"`]""",
            rf"(?:{_PROPERTY}\s*:[^;{{}}]{{0,200}}?|--[\w-]{{1,60}}:\s*|(?:fill|stroke)=.)"
            rf"(?<![\w$@./-])((?:dark|light)?(?:{_NAMES}))(?![\w.-])",
        )
    ),
    re.IGNORECASE,
)


def _scan(path: str, line: str) -> Iterator[LineMatch]:
    for found in _COLOURS.finditer(re.sub(r"/\*.*?(\*/|$)", "", line)):
        colour = next(filter(None, found.groups())).lower()
        yield LineMatch(
            colour, f"The colour {colour} does not come from a token.", masked_quote(line)
        )


def _run(subject: CheckInput) -> Result:
    holds_tokens = paths.matcher(paths.split_globs(subject.options["tokens"]))
    files = (
        file
        for file in subject.change.files
        if _has_styles(file.path)
        and not (
            holds_tokens(file.path) or paths.is_test(file.path) or paths.is_generated(file.path)
        )
    )
    return search_added(subject.change, files, _scan, "colour outside the token file")


CHECK = Check(
    "colour-tokens",
    "Colours come only from the token file",
    1,
    _run,
    options=(
        Option(
            "tokens", "Token file", "*tokens.*, theme.*, tailwind.config.*", "One glob or several."
        ),
    ),
)
