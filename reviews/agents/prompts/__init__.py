"""Loads prompts from the Markdown files in this folder."""

from importlib.resources import files
from string import Template

from reviews.values import FeatureText


def prompt(name: str, **values: object) -> str:
    return Template((files(__name__) / f"{name}.md").read_text("utf-8")).substitute(values).strip()


def describe(feature: FeatureText) -> str:
    parts = [feature.title, feature.description]
    if feature.steps:
        steps = (f"{number}. {step}" for number, step in enumerate(feature.steps, 1))
        parts.append("\n".join(["It is done when these steps work:", *steps]))
    if feature.details:
        parts.append(f"The plan also says this about it:\n{feature.details}")
    if feature.background:
        caution = "As background, it has these labels and notes. They are no proof that it works:"
        parts.append(f"{caution}\n{feature.background}")
    return "\n\n".join(filter(None, parts))
