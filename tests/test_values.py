from dataclasses import make_dataclass

from reviews.values import FeatureText, stable_key


def test_a_key_survives_the_renaming_of_a_class_and_its_fields():
    before = make_dataclass("Desk", ["wish", "data"])("text", b"\xff")
    after = make_dataclass("Context", ["request", "content"])("text", b"\xff")

    assert stable_key(before) == stable_key(after)


def test_a_key_changes_with_any_value_and_with_their_order():
    texts = [FeatureText("a", "b"), FeatureText("b", "a"), FeatureText("a", "b", steps=("c",))]

    assert len({stable_key(text) for text in texts}) == len(texts)
