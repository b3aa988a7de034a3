from dataclasses import make_dataclass, replace

from reviews.values import FeatureText, Kind, Line, stable_key


def test_a_key_survives_the_renaming_of_a_class_and_its_fields():
    before = make_dataclass("Desk", ["wish", "data"])("text", b"\xff")
    after = make_dataclass("Context", ["request", "content"])("text", b"\xff")

    assert stable_key(before) == stable_key(after)


def test_a_key_changes_with_any_value_and_with_their_order():
    texts = [FeatureText("a", "b"), FeatureText("b", "a"), FeatureText("a", "b", steps=("c",))]

    assert len({stable_key(text) for text in texts}) == len(texts)


def test_a_line_that_decides_keeps_the_key_that_stored_calibrations_have():
    line = Line("kind", "It is kind", Kind.JUDGE)
    stored = ["kind", "It is kind", "judge", "", "", 1, 3, {}, [], True, False, True]

    assert stable_key(line) == stable_key(stored)
    assert stable_key(replace(line, only_notes=True)) != stable_key(stored)
