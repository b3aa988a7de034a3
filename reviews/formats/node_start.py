"""Proposes the command that serves a Node project's app on 127.0.0.1:$PORT."""

import posixpath
import re

from reviews.formats.node_setup import NodePackage

_HOST_AND_PORT = "--host 127.0.0.1 --port $PORT"
# How a script calls each development server, and the arguments that set its address.
_SERVERS = {
    r"vite( dev| serve)?": f"{_HOST_AND_PORT} --strictPort",
    r"next( dev)?": "--hostname 127.0.0.1 --port $PORT",
    r"(astro|nuxt|nuxi|react-router) dev|(ng|vue-cli-service) serve": _HOST_AND_PORT,
}
# With these, Vite serves an app even though there is no index.html.
_VITE_FRAMEWORKS = {"@sveltejs/kit", "@tanstack/react-start"}
_VARIABLES = r"(?:cross-env +)?(?:(?!PORT=)\w+=\S* +)*"
_OPTIONS = r"(?: +-[^;&|<>]*)?"
_OWN_SERVER = re.compile(rf"{_VARIABLES}(?:node|tsx|ts-node|bun)(?: +--\S+)* +([\w./-]+)")


def start_command(package: NodePackage) -> str:
    """Return the command, or an empty string if the scripts do not show for certain how to serve.

    A framework's development server is preferred to a build, since it starts in seconds and needs
    no network.
    """
    for name in ("dev", "start", "serve"):
        last_step = package.scripts.get(name, "").rpartition("&&")[2].strip()
        if arguments := _address_arguments(package, last_step):
            command = package.run(name, arguments)
            return f"BROWSER=none {command}" if "--open" in last_step else command
        if re.fullmatch(rf"{_VARIABLES}(react-scripts|craco) start", last_step):
            return f"BROWSER=none HOST=127.0.0.1 {package.run(name)}"
    return package.run("start") if _starts_own_server(package) else ""


def _address_arguments(package: NodePackage, step: str) -> str:
    """Return the arguments for the development server that a step calls, if it calls one."""
    has_page = "index.html" in package.tree.paths or _VITE_FRAMEWORKS & package.dependencies.keys()
    for call, arguments in _SERVERS.items():
        if re.fullmatch(rf"{_VARIABLES}(?:{call}){_OPTIONS}", step):
            # A library, or the assets of another server, has no page for Vite to serve.
            return "" if call.startswith("vite") and not has_page else arguments
    return ""


def _starts_own_server(package: NodePackage) -> bool:
    """Whether the start script runs a file of the repository that reads $PORT."""
    call = _OWN_SERVER.fullmatch(package.scripts.get("start", "").strip())
    if not call:
        return False
    path = posixpath.normpath(call[1])
    source = package.tree.text(path) or package.tree.text(f"{path}.js")
    return bool(re.search(r"\benv\.PORT\b", source))
