"""Finds tests that are skipped through a project's own attribute, decorator, wrapper or helper."""

import re
from collections.abc import Iterable, Iterator

from reviews.checks.integrity.definitions import Definitions
from reviews.checks.integrity.inventory import Unit
from reviews.checks.integrity.suite import SkipKind
from reviews.checks.integrity.syntax import Excerpt, Node, field_text, parts, tokens_of
from reviews.checks.integrity.tokens import is_name, is_string
from reviews.checks.integrity.weakening import Weakening
from reviews.formats import paths

# This matches tokens that are joined by spaces.
_SKIPS = re.compile(
    r"""(?x)
      \b(pytest|mark|unittest)\ \.\ (skip\w*|xfail|importorskip|expectedFailure)\b
    | \b(SkipTest|skipTest|skipIf|skipUnless|__unittest_skip__)\b
    | \b(it|test|describe|this|t|ctx)\ \.\ (skip|todo|fixme|runIf)\b | \bx(it|test|describe)\b
    | \b(t|tb|b)\ \.\ Skip(f|Now)?\ \(
    | \bSkip\ (=\ (?!null)|=>|\{) | \bRunState\ \.\ (Ignored|Skipped|Explicit)\b
    | \b(Assert\ \.\ (Skip\w*|Ignore|Inconclusive)|Skip\ \.\ If\w*)\b | :\ IgnoreAttribute\b
    | @\ (\w+\ \.\ )*(Disabled\w*|Enabled\w+|Ignore)\b | \bConditionEvaluationResult\ \.\ disabled
    | \bassume(True|False|That|NotNull)\ \(
    | \#\ \[\ ignore\b | ^macro_rules!\ .*\breturn\ \}
    """
)
_IS_CONDITIONAL = re.compile(r"\bif\b|\?|&&|\|\||[a-z](If|if|Unless|On[A-Z])|assume|importorskip")
_MARKS = ("decorator", "attribute_list", "modifiers")
# The runners' own markers, which the readers of each language know.
_BUILT_IN = re.compile(
    r"Fact|Theory|Test(Case|Method|Class|Fixture)?|InlineData|Override|cfg|test|parametrize|patch"
)
_BUILDS_ON = re.compile(r"(?i)skip|requires|.(Attribute|Condition|Extension)$")
_MAX_DEPTH = 2


def _edited(old: dict[str, list[Node]], new: dict[str, list[Node]]) -> Iterator[tuple[str, Node]]:
    """Yield each name that a file defines differently than it did, with its new definition."""
    for name, nodes in new.items():
        if old.get(name) and old[name][0].text() != nodes[0].text():
            yield name, nodes[0]


class Wrappers:
    """Looks up what the names on a test stand for, on both sides of a change."""

    def __init__(self, old: Definitions, new: Definitions, changed: Iterable[str]) -> None:
        """`changed` holds the paths of the changed files that may define a wrapper."""
        self._old, self._new = _Skips(old), _Skips(new)
        # The existing names that the change turns into skips, each with the file that defines it.
        self.turned = {
            name.removesuffix("Attribute"): path
            for path in changed
            for name, node in _edited(old.read(path), new.read(path))
            if _skips(node) and not self._old.code_of(name, path)
        }

    def weakenings(self, old: Unit, new: Unit) -> Iterator[Weakening]:
        """Yield a weakening for each name on the test that skips it and did not do so before."""
        is_edited = old.text != new.text
        before, after = (_names_on(unit, with_calls=is_edited) for unit in (old, new))
        # A marker whose name says that it skips is compared as a condition instead.
        compared = {name for reason in new.function.skip_reasons for name in reason.condition}
        for name, excerpt in after.items():
            if (name in before or name in compared) and name not in self.turned:
                continue
            code = self._new.code_of(name, new.path)
            had = {self._old.code_of(each, old.path) for each in before} - {""} if code else set()
            if not code or code in had or (name in before and self._old.code_of(name, old.path)):
                continue
            is_conditional = bool(_IS_CONDITIONAL.search(code))
            what = f"{SkipKind.SKIP} under a condition" if is_conditional else SkipKind.SKIP
            # The wrapper may only be a new spelling of a skip that the test has lost.
            lost = [each.excerpt.quote for each in old.body.skip_reasons if each.condition]
            lost = lost[len(new.body.skip_reasons) :]
            lost += [before[each].quote for each in before.keys() - after if had]
            yield Weakening(
                what,
                after=excerpt,
                was=tuple(sorted(lost)[:1]),
                now=(excerpt.quote,),
                is_undecided=is_conditional and bool(lost),
            )


class _Skips:
    def __init__(self, definitions: Definitions) -> None:
        self._definitions = definitions
        self._known: dict[tuple[str, str], str] = {}

    def code_of(self, name: str, path: str) -> str:
        """Return the code by which this name skips a test, or nothing if it does not."""
        if (name, path) not in self._known:
            self._known[name, path] = self._search(name, path, _MAX_DEPTH)
        return self._known[name, path]

    def _search(self, name: str, path: str, depth: int) -> str:
        find = self._definitions.find
        found = (path.endswith(".cs") and find(f"{name}Attribute", path)) or find(name, path)
        if not found:
            return ""
        tokens = tokens_of(found[1])
        code = " ".join(token for token in tokens if token != name)
        if _skips(found[1]):
            return code
        is_for_tests = "test" in found[0].lower() or paths.is_test(found[0])
        used = (token for token in dict.fromkeys(tokens) if is_name(token) and token != name)
        # Only names that the file itself defines, and base classes, are worth a search.
        known = self._definitions.in_file(found[0])
        wanted = (each for each in used if each in known or _BUILDS_ON.search(each))
        inner = (
            self._search(each, found[0], depth - 1) for each in wanted if depth and is_for_tests
        )
        return next((f"{code} {each}" for each in inner if each), "")


def _skips(definition: Node) -> bool:
    # A class of tests has skips inside it, but skips nothing that uses it.
    holds_tests = re.search(r"\[(Fact|Theory|Test)[\](]|@Test\b[^@]*\bvoid ", definition.text())
    code = " ".join(token for token in tokens_of(definition) if not is_string(token))
    return bool(_SKIPS.search(code)) and not holds_tests


def _names_on(unit: Unit, with_calls: bool) -> dict[str, Excerpt]:
    """Return the names of what marks or declares the test, and of what it is given or calls."""
    node = unit.function.node
    found: dict[str, Excerpt] = {}
    for holder in (node, *node.ancestors()):
        for mark in _marks(holder):
            written = re.match(r"[@#\[]*([\w.:]+)", mark.text())
            for name in re.findall(r"\w+", written[1])[-1:] if written else ():
                found[name] = Excerpt.first_line(unit.path, mark)
    if unit.path.endswith(".py"):
        found |= dict.fromkeys(unit.function.parameters, Excerpt.first_line(unit.path, node))
    for call in unit.own_body.calls if with_calls else ():
        # What a helper in one of the changed files does is already part of the test.
        if not unit.inventory.helper(call, unit):
            found[call.name] = call.excerpt
    if with_calls and unit.path.endswith(".rs"):
        for macro in node.find_all(kind="macro_invocation"):
            found[field_text(macro, "macro")] = Excerpt.of(unit.path, macro)
    return {name: at for name, at in found.items() if name and not _BUILT_IN.fullmatch(name)}


def _marks(holder: Node) -> Iterator[Node]:
    kind = holder.kind()
    if kind == "call_expression":
        yield holder
    elif kind in ("decorated_definition", "method_declaration", "class_declaration"):
        for part in (part for part in parts(holder) if part.kind() in _MARKS):
            yield from [part] if part.kind() == "decorator" else parts(part)
    elif kind == "function_item":
        while (before := holder.prev()) and before.kind() == "attribute_item":
            yield (holder := before)
