"""What other people's programs can depend on: names, and the answers that an install gives."""

import json
import re
from argparse import SUPPRESS
from contextlib import suppress
from io import StringIO
from pathlib import Path

from django.core.management import call_command, get_commands, load_command_class
from django.test import Client

from reviews.models import Project
from reviews.workflow.people import accounts
from reviews.workflow.rounds import evaluate
from tests.support.harness import Harness
from tests.support.pages import routes
from tests.support.people import browser_of

HERE = Path(__file__).parent
ROOT = HERE.parent.parent


# The addresses that the manual gives to programs. Those of pages are free to change.
_FOR_PROGRAMS = r"api/.*|health/|projects/<name>/insights\.(csv|json)"


def names():
    promised = (f"route /{route}" for route in routes() if re.fullmatch(_FOR_PROGRAMS, route))
    return sorted({*_commands(), *_variables(), *_api(), *promised})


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
    """Yield the environment variables that the manual names and the code knows."""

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
            # `seen` is opaque, and depends on where the repository is.
            return {key: value for key, value in api.get(question).json().items() if key != "seen"}
        return _printed(*question.split())

    return {question: answer(question) for question in questions}


def keys(repository, receiver):
    """Return the keys of the JSON whose values differ each time. This starts work in “app”."""
    project, owner = Project.objects.get(), accounts.owner()
    Project.objects.update(webhook_url=receiver.url)
    evaluate.again(project.features.get(ident="waiting"), 1, owner)
    Harness.work()
    pair = ("--base=greet~2", "--head=greet")
    documents = {
        "webhook": json.loads(receiver.posts[-1][1]),
        "insights": browser_of(owner).get("/projects/app/insights.json?days=all").json(),
        "calibrate": _printed("calibrate", "app", "--format=json"),
        "evaluate": _printed("evaluate", repository, *pair, "--static", "--format=json"),
    }
    return sorted(set(_paths(documents)))


def _paths(value):
    for each in value if isinstance(value, list) else ():
        yield from _paths(each)
    for key, each in value.items() if isinstance(value, dict) else ():
        yield from (key, *(f"{key}.{path}" for path in _paths(each)))


def _printed(*command):
    with suppress(SystemExit):  # It is the verdict.
        call_command(*command, stdout=(printed := StringIO()))
    return json.loads(printed.getvalue())
