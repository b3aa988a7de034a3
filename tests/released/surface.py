"""What other people's programs can depend on: names, and the answers that an install gives."""

import json
import re
from argparse import SUPPRESS
from io import StringIO
from pathlib import Path

from django.core.management import call_command, get_commands, load_command_class
from django.test import Client

from reviews.workflow import accounts
from tests.support.pages import routes

HERE = Path(__file__).parent
ROOT = HERE.parent.parent


def names():
    return sorted({*_commands(), *_variables(), *_api(), *(f"route /{r}" for r in routes())})


def _commands():
    for name, app in get_commands().items():
        if app == "reviews":
            parser = load_command_class(app, name).create_parser("harnessweb", name)
            yield from _flags(parser, f"command {name.replace('_', '-')}")


def _flags(parser, command):
    yield command
    for action in parser._actions:
        if action.help == SUPPRESS or action.dest == "help":
            continue
        if isinstance(action.choices, dict):
            for word, inner in action.choices.items():
                yield from _flags(inner, f"{command} {word}")
            continue
        for flag in action.option_strings or [action.dest.upper()]:
            yield f"{command} {flag}"
            yield from (f"{command} {flag} {choice}" for choice in action.choices or ())


def _variables():
    """Those that the manual names and the code knows."""

    def named_in(*globs):
        text = "".join(file.read_text() for glob in globs for file in ROOT.glob(glob))
        return set(re.findall(r"\b(?:HARNESS(?:WEB)?_\w+|DATABASE_URL|REDIS_URL)", text))

    for name in named_in("docs/*.md") & named_in("harnessweb/*.py", "reviews/**/*.py"):
        yield f"variable {name}"


def _api():
    document = Client().get("/api/openapi.json").json()
    for path, methods in document["paths"].items():
        for method, about in methods.items():
            yield (operation := f"api {method.upper()} {path}")
            yield from (
                f"{operation} ?{p['name']}" for p in about["parameters"] if p["in"] == "query"
            )
    for shape, schema in document["components"]["schemas"].items():
        for part in (*schema.get("properties", ()), *schema.get("enum", ())):
            yield f"api {shape}.{part}"


def answers(questions):
    """Each question is a path of the API, or a command that prints JSON."""
    token = accounts.make_token(accounts.owner(), "Answers", "read")
    api = Client(headers={"Authorization": f"Bearer {token}"})

    def answer(question):
        if question.startswith("/"):
            return api.get(question).json()
        call_command(*question.split(), stdout=(printed := StringIO()))
        return json.loads(printed.getvalue())

    return {question: answer(question) for question in questions}
