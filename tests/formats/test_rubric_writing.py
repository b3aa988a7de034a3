from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reviews.evaluator.presets import READY_MADE
from reviews.formats.rubric.reader import read_rubric
from reviews.formats.rubric.writing import write_rubric
from reviews.values import Kind, Line, RubricText

PIECES = [
    *'ab1 \n\t`*_|#>-+:"\\<&[].•é\xa0',
    "```",
    "- ",
    "1. ",
    "run: x",
    "trajectory",
    "pass at 9",
    "\u2013 ",
    "o\t",
    "**",
    "Reject if",
]
words = st.lists(st.sampled_from(PIECES), max_size=8).map("".join).map(str.strip)
said = words.filter(bool)
number = st.floats(1, 5).map(lambda value: round(value, 2))
kinds = st.one_of(
    st.sampled_from([line for line in READY_MADE.values() if line.check != "held-out"]),
    st.builds(Line, st.just(""), said, st.sampled_from([Kind.JUDGE, Kind.PERSON, Kind.TEST])),
    st.builds(Line, st.just(""), said, st.just(Kind.COMMAND), command=said),
    st.builds(Line, st.just(""), said, st.just(Kind.SCORED), weight=number, threshold=number),
    st.builds(
        lambda paths: replace(READY_MADE["protected-paths"], options={"protected": paths}), said
    ),
)
lines = st.builds(
    replace,
    kinds,
    enabled=st.booleans(),
    only_notes=st.booleans(),
    paths=st.sampled_from([(), ("src/**", "*.{js,ts}"), ("a b/",)]),
)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(lines, min_size=1, max_size=4), words, st.sampled_from(["", "claude-x"]))
def test_what_is_written_is_read_back_whole(chosen, instructions, model):
    keyed = tuple(replace(line, key=f"k{at}") for at, line in enumerate(chosen))
    rubric = RubricText(keyed, instructions, model)
    assert read_rubric(write_rubric(rubric).encode()).text == rubric


def test_an_export_s_lines_are_taken_at_their_word():
    texts = [
        "Good: it has docs",
        "Poor: it has none",
        "Accept",
        "Total",
        "It must not:",
        "Pass at 4",
    ]
    rubric = RubricText(tuple(Line(f"k{at}", text, Kind.JUDGE) for at, text in enumerate(texts)))
    assert read_rubric(write_rubric(rubric).encode()).text == rubric


@pytest.mark.parametrize("name", ["bullets", "scored", "vague"])
def test_so_is_what_people_bring(name):
    rubric = read_rubric(
        (Path(__file__).parents[1] / f"samples/rubrics/{name}.md").read_bytes()
    ).text
    assert (
        read_rubric(write_rubric(rubric).replace("\n", "\r\n").encode("utf-8-sig")).text == rubric
    )
