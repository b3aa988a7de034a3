"""What commands get from this machine: its toolchains, and its proxy and package index settings.

A folder or a settings file that cannot be read is passed over, as if it were not there.
"""

import configparser
import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from reviews.sandbox.permissions import is_folder, is_usable, real_path
from reviews.secrecy import without_credentials

# Version managers: the variable that locates each, and its usual place under the home folder.
_VERSION_MANAGERS = {
    "PYENV_ROOT": ".pyenv",
    "RBENV_ROOT": ".rbenv",
    "RUSTUP_HOME": ".rustup",
    "VOLTA_HOME": ".volta",
    "ASDF_DATA_DIR": ".asdf",
    "MISE_DATA_DIR": ".local/share/mise",
    "DOTNET_ROOT": ".dotnet",
    "PLAYWRIGHT_BROWSERS_PATH": ".cache/ms-playwright",
    "JAVA_HOME": "",
    "GOROOT": "",
}
# The links in ~/.local/bin lead here. The parent folders can hold credentials, so stay hidden.
_INSTALLED_TOOLS = (".local/share/uv/python", ".local/share/uv/tools", ".local/share/pipx/venvs")
# On PATH these programs are often only links, into /opt or a package manager's own folders.
_OFTEN_LINKED = "python3 node yarn pnpm bun deno go java mvn gradle ruby php"
# If an installation contains the marker on the left, the paths on the right are mounted too.
# Without the marker, a src or conf folder is probably somebody's private one.
_FOLDERS_BY_MARKER = {
    "bin": "lib lib64 libexec include share",
    "bin/java": "conf",
    "bin/mvn": "boot conf/logging",
    "conda-meta": "ssl",
    "pkg/tool": "pkg/tool pkg/include src go.env VERSION",
}

_NETWORK_VARIABLE = re.compile(
    r"(?i:(https?|all|no)_proxy)"
    r"|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE|NODE_EXTRA_CA_CERTS|(GIT_SSL|CARGO_HTTP)_CAINFO"
    r"|(PIP|UV)_((EXTRA_|DEFAULT_)?INDEX(_URL)?|FIND_LINKS|TRUSTED_HOST|CERT|PROXY|NATIVE_TLS)"
    r"|(?i:npm_config_(registry|cafile|(https_|no)?proxy))|COREPACK_NPM_REGISTRY"
    r"|GO(PROXY|PRIVATE|SUMDB|NOSUMDB)"
)
_INTERPRETER = re.compile(r"python[\d.]*|(ba|da|z)?sh|node|ruby|perl")


def home() -> Path:
    """Return the worker's home folder, or a path that leads nowhere if its account has none."""
    try:
        return Path.home()
    except RuntimeError:
        return Path("/nonexistent")


def search_path() -> list[Path]:
    """Return PATH without its relative entries, which would lead into the candidate's files."""
    return list(dict.fromkeys(Path(entry) for entry in os.get_exec_path() if entry.startswith("/")))


def toolchain_variables() -> dict[str, str]:
    found = {}
    for name, default in _VERSION_MANAGERS.items():
        folder = os.environ.get(name) or (default and str(home() / default))
        if folder and is_folder(Path(folder)) and is_usable(Path(folder)):
            found[name] = folder
    return found


def toolchains() -> Iterator[Path]:
    """Yield the paths that commands need in order to use this machine's toolchains."""
    yield from map(Path, toolchain_variables().values())
    yield from (home() / folder for folder in _INSTALLED_TOOLS)
    yield from (Path(sys.prefix), Path(sys.base_prefix))
    linked = [real_path(Path(each)) for each in map(shutil.which, _OFTEN_LINKED.split()) if each]
    yield from linked
    for folder in {*search_path(), *(each.parent for each in linked if each.parent.name == "bin")}:
        yield from _installation(folder)


def _with_its_libraries(program: Path) -> Iterable[Path]:
    return _installation(program.parent) if program.parent.name == "bin" else [program]


def _installation(bin_folder: Path, came_from: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Yield a folder of programs and the libraries beside it, but not the rest of its parent."""
    if bin_folder in came_from:  # Virtual environments name each other as their base.
        return
    yield bin_folder
    prefix = bin_folder.parent
    if bin_folder.name != "bin":
        return
    if (config := _read(prefix / "pyvenv.cfg")) is not None:
        yield prefix
        for base in re.findall(r"^home = (/.*)", config, re.MULTILINE):
            yield from _installation(Path(base), (*came_from, bin_folder))
    elif prefix not in (home(), home() / ".local", Path("/")):
        for marker, parts in _FOLDERS_BY_MARKER.items():
            if os.access(prefix / marker, os.F_OK):
                yield from (prefix / part for part in parts.split())


def network_variables() -> dict[str, str]:
    """Return the machine's proxy, certificate and index settings.

    Passwords are removed, because set-up runs the candidate's code.
    """
    settings = {**dict(_client_settings()), **os.environ}
    return {
        # A proxy may be written with no scheme.
        name: without_credentials(re.sub(r"^[^/\s]*@", "", value))
        for name, value in settings.items()
        if _NETWORK_VARIABLE.fullmatch(name)
    }


def _client_settings() -> Iterator[tuple[str, str]]:
    """Yield pip's and npm's configuration as variables. The files may hold tokens."""
    pip = configparser.RawConfigParser(strict=False)
    folders = (Path("/etc/xdg/pip"), Path("/etc"), home() / ".pip", home() / ".config/pip")
    for folder in folders:
        with suppress(configparser.Error):
            # A file that is malformed leaves its parser half filled, so each has its own.
            parsed = configparser.RawConfigParser(strict=False)
            parsed.read_string(_read(folder / "pip.conf") or "")
            pip.read_dict(parsed)
    for section in filter(pip.has_section, ("global", "install")):
        for key, value in pip.items(section):
            yield f"PIP_{key.upper().replace('-', '_')}", " ".join(value.split())
    npmrc = _read(home() / ".npmrc") or ""
    for key, value in re.findall(r"^([\w-]+) *= *(\S+)", npmrc, re.MULTILINE):
        yield f"npm_config_{key.replace('-', '_')}", value


def _read(file: Path) -> str | None:
    """Return the text of a settings file, or None if it is missing, unreadable or binary."""
    with suppress(OSError):
        if file.is_file() and "\0" not in (text := file.read_text("utf-8-sig", "replace")):
            return text
    return None


def paths_in(variables: Mapping[str, str]) -> Iterator[Path]:
    """Yield the local paths that variables name, such as a certificate bundle."""
    for value in variables.values():
        words = (word.removeprefix("file://") for word in value.split())
        for path in (Path(word) for word in words if word.startswith("/")):
            yield path
            if path.name == "simple":  # A mirror on disk, whose pages link to the folder beside it.
                yield from (path.with_name(name) for name in ("files", "packages"))


def program(command: str) -> Iterator[Path]:
    """Yield the paths to mount for a program or script that a command names by its full path."""
    try:
        first, second, *_ = [*shlex.split(command), "", ""]
    except ValueError:  # The shell will say what is wrong with it.
        return
    if first.startswith("/"):
        yield from _with_its_libraries(Path(first))
    if second.startswith("/") and _INTERPRETER.fullmatch(Path(first).name):
        yield Path(second)
