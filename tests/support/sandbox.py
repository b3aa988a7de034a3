"""Things to try from inside a sandbox."""

import shlex
import sys

_FETCH = """
import contextlib, sys, urllib.request
for url in sys.argv[1:]:
    with contextlib.suppress(OSError):
        urllib.request.urlopen(url, timeout=30)
"""


def put(path, text="private\n"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


def python(source, *args):
    return shlex.join([sys.executable, "-S", "-c", source, *map(str, args)])


def fetch(*servers, path="/"):
    """A command that asks each for a page: through the sandbox's proxy, if it has one."""
    urls = (f"http://{server.address}{path}" for server in servers)
    return f"no_proxy= NO_PROXY= {python(_FETCH, *urls)}"
