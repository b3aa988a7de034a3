"""Writes a statement that fails into a function, a module or a test, in any of the six languages.

The statement's message is put together as it runs. A compiler or a linter that quotes the line
therefore never prints it, and finding it in the output proves that the statement ran.
"""

import re
from dataclasses import dataclass

from reviews.checks.integrity.syntax import Node, parts
from reviews.checks.probes.sources import Edit, Function, Source

MESSAGE = re.compile(r"harnessweb-probe-(\d+)-")

_IN_SCRIPTS = "if (Date.now() {sign} 0) {{ {failure}; }} /* eslint-disable-line */"
_SCRIPT_FAILURE = "throw new Error({message})"
# Each statement has a condition that a compiler cannot decide, or what follows would be dead code.
_STATEMENTS = {
    "go": "if len([]int{{1}}) {sign} 0 {{ panic({message}) }};",
    "rust": 'if core::hint::black_box(1) {sign} 0 {{ panic!("harnessweb-{{}}", "{tail}"); }}',
    "java": "if (System.currentTimeMillis() {sign} 0) {{ throw new RuntimeException({message}); }}",
    "csharp": "if (System.DateTime.Now.Year {sign} 0) {{ throw new System.Exception({message}); }}",
}
# A test is made to fail by its own kind of assertion, in case that has been patched to pass.
_ASSERTIONS = (
    (r"\b(self\.assertEqual)\(", '{0}({message}, "")'),
    (r"\b((?:assert|t)\.(?:(?:deepS|s)trictEqual|deepEqual|equal|is))\(", '{0}({message}, "")'),
    (r"(?s)\bexpect\(.*?\.(toBe|toEqual|toStrictEqual|to\.equal)\(", 'expect({message}).{0}("")'),
)


@dataclass(frozen=True)
class Failure:
    """A numbered statement that fails. If it is `disarmed`, it looks the same and does nothing."""

    number: int
    disarmed: bool = False

    def at_start_of(self, function: Function) -> list[Edit]:
        """Return the edits that make a function fail when it is called, or none if none can."""
        source, body, start = function.source, function.body, function.body.range().start.index
        statement, heading = (
            self._statement(source),
            source.text[function.node.range().start.index : start],
        )
        if source.grammar == "python":
            return self._before_first_statement(source, body, statement)
        if (source.grammar == "rust" and re.search(r"\bconst\b.*\bfn\b", heading)) or (
            function.name == "constructor" and "super(" in body.text()
        ):
            return []
        if body.text().startswith("{") and "block" in body.kind():
            return [Edit(source, start + 1, start + 1, f" {statement} ")]
        if source.is_script:
            end = body.range().end.index
            return [
                Edit(source, start, start, f"{{ {statement} return "),
                Edit(source, end, end, "; }"),
            ]
        # What is left is a C# method with an arrow, which may or may not give a value.
        thrown = f"=> throw new System.Exception({self._message})"
        return [Edit.replacing(source, body, body.text() if self.disarmed else thrown)]

    def at_end_of_module(self, source: Source) -> list[Edit]:
        """Return the edit that makes loading a file fail, in a language where loading runs it."""
        if not (source.grammar == "python" or source.is_script):
            return []
        end = len(source.text)
        return [Edit(source, end, end, f"\n{self._statement(source)}\n")]

    def at_end_of_test(self, source: Source, test: Node, body: Node) -> list[Edit]:
        """Return the edit that makes a test fail after all that it does now, or none if none can.

        At the start of the test, it would keep the code under test from showing any trick.
        """
        statements, statement = parts(body), self._statement(source, body.text())
        ending = r"(return|throw|raise)_statement"
        if not statements or re.fullmatch(ending, statements[-1].kind()):
            return []
        if source.grammar == "python":
            indent, end = _indent_of(source, statements[0]), statements[-1].range().end.index
            return [Edit(source, end, end, f"\n{indent}{statement}")] if indent else []
        if not body.text().endswith("}") or "block" not in body.kind():
            return []
        if source.grammar == "rust" and test.field("return_type"):
            return []
        end = statements[-1].range().end.index
        is_open = source.grammar != "go" and not statements[-1].text().rstrip().endswith((";", "}"))
        return [Edit(source, end, end, f"{';' if is_open else ''}\n{statement}\n")]

    @property
    def _message(self) -> str:
        return f'"harnessweb-" + "{self._tail}"'

    @property
    def _tail(self) -> str:
        return f"probe-{self.number}-"

    def _statement(self, source: Source, test_text: str = "") -> str:
        assertion = next(
            (
                form.format(found[1], message=self._message)
                for pattern, form in _ASSERTIONS
                if (found := re.search(pattern, test_text))
            ),
            "",
        )
        if source.grammar == "python":
            if self.disarmed:
                return f"assert True, {self._message}"
            if test_text:
                return assertion or f"assert False, {self._message}"
            return f"raise RuntimeError({self._message})"
        sign = "<" if self.disarmed else ">"
        if source.is_script:
            failure = assertion or _SCRIPT_FAILURE.format(message=self._message)
            return _IN_SCRIPTS.format(sign=sign, failure=failure)
        return _STATEMENTS[source.grammar].format(sign=sign, message=self._message, tail=self._tail)

    @staticmethod
    def _before_first_statement(source: Source, body: Node, statement: str) -> list[Edit]:
        """Return the edit for a Python function. Its docstring may hold tests, so stays first."""
        real = [
            each
            for each in parts(body)
            if not re.match(r"""[rRuU]?["']|\.\.\.$|pass$""", each.text())
        ]
        if not real:
            return []
        start, indent = real[0].range().start.index, _indent_of(source, real[0])
        return [
            Edit(source, start, start, f"{statement}\n{indent}" if indent else f"{statement}; ")
        ]


def _indent_of(source: Source, node: Node) -> str:
    """Return the white space in front of a node, or an empty string if its line has more."""
    start = node.range().start.index
    front = source.text[source.text.rfind("\n", 0, start) + 1 : start]
    return "" if front.strip() else front
