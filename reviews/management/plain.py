"""A command that needs no database, and so starts without loading the models."""

from argparse import SUPPRESS, ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandParser

from reviews import limits
from reviews.errors import Problem
from reviews.formats.rubric.parts import Reading
from reviews.text import printable


class Command(BaseCommand):
    requires_system_checks = ()
    exit_code_of_problems = 1

    def create_parser(self, prog_name: str, subcommand: str, **options: Any) -> CommandParser:
        return super().create_parser(prog_name, subcommand.replace("_", "-"), **options)

    def add_base_argument(self, parser: ArgumentParser, *names: str, **options: Any) -> None:
        parser.add_argument(*names, **{**options, "help": SUPPRESS})

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            self.prepare()
            return super().execute(*args, **options)
        except Problem as problem:
            self.stderr.write(printable(str(problem)))
            raise SystemExit(getattr(problem, "exit_code", self.exit_code_of_problems)) from None
        except KeyboardInterrupt:
            raise SystemExit(130) from None

    def prepare(self) -> None:
        pass

    def say(self, text: str) -> None:
        self.stdout.write(printable(text))

    def warn(self, text: str) -> None:
        self.stderr.write(printable(text), style_func=self.style.WARNING)


def read_rubric(file: Path) -> Reading:
    from reviews.formats.rubric import reader  # Brings in a Markdown parser.

    try:
        with file.open("rb") as stream:
            return reader.read_rubric(stream.read(limits.RUBRIC_BYTES + 1))
    except OSError as error:
        raise Problem(f"The rubric {file} cannot be read: {error.strerror}.") from None
