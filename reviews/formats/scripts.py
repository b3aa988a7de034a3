"""Finds the build, type-check and lint scripts in a package.json or a Makefile.

A script is found only if neither it nor anything that it calls rewrites the sources, publishes or
waits for changes.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from fnmatch import fnmatchcase

# What a script is for, and the names that it goes by.
_PURPOSES = {
    "build": r"build|compile",
    "typecheck": r"type[-_:]?check|(check|test|lint)[-_:]types?|types?|tsc|mypy",
    "lint": r"lint([-_:]check)?|eslint|vet",
}
_UNSAFE = re.compile(
    r"--(fix|write|apply|in-place|watch|update)(?![\w-]*(=false|dry-run))"
    r"|\b(prettier|gofmt|goimports|tsc|webpack|rollup)\b.*\s-w\b|\bsed\s+-i|\b(go|cargo) fix\b"
    r"|\b(publish|deploy|push|upload|sudo|docker|podman|ssh|curl|wget|install|tidy|pre-commit"
    r"|lint-staged|nodemon)\b(?![./-])"
)
_FORMATTER = re.compile(r"(?<![\w.=-])(format|fmt|black|isort|rustfmt)(?![\w./:-])")
_ONLY_CHECKS = re.compile(r"--(check|diff|dry-run|verify-no-changes)\b")
_MAKE_RULE = re.compile(r"^([\w.%/ -]+):(?!:?=)(.*)((?:\n(?:\t.*|#.*|[ \t]*$))*)", re.MULTILINE)
_MAKE_VARIABLE = re.compile(r"^(?:export +)?(\w+) *[:?+]*= *(.*)", re.MULTILINE)


def in_package(scripts: Mapping[str, object]) -> dict[str, str]:
    """Return the name of the script for each purpose, from the `scripts` of a package.json."""
    bodies = {str(name): body for name, body in scripts.items() if isinstance(body, str)}

    def called_by(name: str) -> Iterable[str]:
        patterns = [f"pre{name}", f"post{name}"]
        for command in re.split(r"[;&|]", bodies[name]):
            if re.search(r"\b(npm|pnpm|yarn|bun|run-[sp]|npm-run-all|concurrently)\b", command):
                patterns += re.findall(r"(?:(?:npm|pnpm|yarn):)?([\w:*.-]+)", command)
        return (other for other in bodies if any(fnmatchcase(other, p) for p in patterns))

    def text_of(name: str) -> str:
        return "\n".join(bodies[each] for each in _reached(name, called_by))

    return _by_purpose(bodies, text_of)


def in_makefile(makefile: str, lacks_program: Callable[[str], bool]) -> dict[str, str]:
    """Return the target for each purpose. `lacks_program` rules one out by all that it runs."""
    makefile = makefile.replace("\r\n", "\n").replace("\\\n", " ")
    bodies: dict[str, str] = {}
    for targets, prerequisites, recipe in _MAKE_RULE.findall(makefile):
        for target in targets.split():
            bodies[target] = f"{bodies.get(target, '')}\nmake {prerequisites}{recipe}"
    for name, value in _MAKE_VARIABLE.findall(makefile):
        bodies[f"${name}"] = f"{bodies.get(f'${name}', '')} {value}"

    def called_by(name: str) -> Iterable[str]:
        calls = " ".join(re.findall(r"(?:\bmake|\$[({]MAKE[)}])\s(.*)", bodies[name]))
        variables = (f"${each}" for each in re.findall(r"\$[({](\w+)", bodies[name]))
        return (other for other in (*calls.split(), *variables) if other in bodies)

    def text_of(name: str) -> str:
        return "\n".join(bodies[each] for each in _reached(name, called_by))

    # What another Makefile does cannot be seen from here.
    elsewhere = re.compile(r"(\bmake|MAKE[)}])\s.*(-C|-f|--directory)\b|\bcd\s.*(\bmake|MAKE)\b")
    usable = (
        name
        for name in bodies
        if _purpose(name) and not (elsewhere.search(text := text_of(name)) or lacks_program(text))
    )
    return _by_purpose(usable, text_of)


def _purpose(name: str) -> str:
    return next((key for key, names in _PURPOSES.items() if re.fullmatch(names, name)), "")


def _by_purpose(names: Iterable[str], text_of: Callable[[str], str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for name in sorted(names, key=lambda name: name not in _PURPOSES):
        if (purpose := _purpose(name)) and _is_safe(text_of(name)):
            found.setdefault(purpose, name)
    return found


def _is_safe(text: str) -> bool:
    commands = re.split(r"[\n;&|]", text)
    formats = any(_FORMATTER.search(each) and not _ONLY_CHECKS.search(each) for each in commands)
    return bool(text.strip()) and not (formats or any(map(_UNSAFE.search, commands)))


def _reached(start: str, called_by: Callable[[str], Iterable[str]]) -> list[str]:
    """Return a script and all those that it calls, however indirectly."""
    reached = [start]
    for name in reached:
        reached += [other for other in dict.fromkeys(called_by(name)) if other not in reached]
    return reached
