"""Proposes the commands that build, type-check and lint a Node project."""

import re

from reviews.formats.node_setup import NodePackage
from reviews.formats.scripts import in_package

# Each linter's package, the files that configure it, and the command that only checks.
_LINTERS = (
    ("eslint", "eslint.config.*", "eslint ."),
    ("oxlint", ".oxlintrc.json", "oxlint"),
    ("@biomejs/biome", "biome.json*", "biome lint"),
)
# The files in which a Next.js app usually loads its fonts.
_FONT_FILE = re.compile(r"(^|/)(layout|_app|_document|index|fonts?)\.[jt]sx?$")
_MOST_FONT_FILES = 50


def checks(package: NodePackage) -> dict[str, str]:
    """Return the command for each purpose: a script, or else a tool that is configured."""
    commands = {"typecheck": _type_check(package), "lint": _lint(package)}
    commands |= {key: package.run(name) for key, name in in_package(package.scripts).items()}
    if _build_downloads_fonts(package):
        commands["build"] = ""
    return {purpose: command for purpose, command in commands.items() if command}


def _type_check(package: NodePackage) -> str:
    check = package.scripts.get("check", "")
    if re.search(r"\b(svelte-check|astro check|tsc)\b", check) and in_package({"tsc": check}):
        return package.run("check")
    settings, installed = package.tree.text("tsconfig.json"), package.dependencies.keys()
    # These frameworks have files that tsc cannot read, and types that they first generate.
    if not settings or "typescript" not in installed or installed & {"astro", "nuxt", "svelte"}:
        return ""
    compiler = "vue-tsc" if "vue-tsc" in installed else "tsc"
    # Vite's tsconfig.json only refers to others, so that without --build nothing is checked.
    only_refers = '"references"' in settings and re.search(r'"files"\s*:\s*\[\s*\]', settings)
    options = "--build" if only_refers else "--noEmit --skipLibCheck"
    command = package.execute(f"{compiler} {options}")
    if package.has_at_least("next", (15, 5)):
        return f"{package.execute('next typegen')} && {command}"
    return command


def _lint(package: NodePackage) -> str:
    for dependency, settings, command in _LINTERS:
        if dependency in package.dependencies and package.tree.named(settings):
            return package.execute(command)
    return ""


def _build_downloads_fonts(package: NodePackage) -> bool:
    """Whether it is a Next.js app with Google's fonts, whose build fails without the network."""
    if "next" not in package.dependencies:
        return False
    files = sorted(filter(_FONT_FILE.search, package.tree.paths), key=lambda path: path.count("/"))
    return any("next/font/google" in package.tree.text(path) for path in files[:_MOST_FONT_FILES])
