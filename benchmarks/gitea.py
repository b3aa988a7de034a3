"""A throwaway Gitea on loopback, as the peer for review_page.py."""

import base64
import html
import json
import os
import re
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.request import Request, urlopen

USER, PASSWORD = "bench", "only-for-this-run"
SETTINGS = """
RUN_MODE = prod
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
DISABLE_GIT_HOOKS = true
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
"""


@contextmanager
def serving(program: str, folder: Path, repository: Path) -> Iterator[str]:
    """Gives the address of a copy of the repository."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    folder.mkdir()
    (folder / "app.ini").write_text(SETTINGS.format(folder=folder, port=port))
    how: dict[str, Any] = {"env": {"HOME": str(folder), "PATH": "/usr/bin:/bin"}, "cwd": folder}
    if os.getuid() == 0:  # Gitea refuses to run as root.
        how |= {"user": "nobody", "env": {**how["env"], "USER": "nobody"}}
        folder.parent.chmod(0o755)
        for path in (folder, folder / "app.ini"):
            shutil.chown(path, "nobody")
    command = [program, "--config", str(folder / "app.ini")]
    account = f"--username={USER} --password={PASSWORD} --email=a@localhost.localdomain"
    for step in ("migrate", f"admin user create --must-change-password=false {account}"):
        subprocess.run([*command, *step.split()], check=True, stdout=subprocess.DEVNULL, **how)
    with subprocess.Popen([*command, "web"], stdout=subprocess.DEVNULL, **how) as server:
        try:
            _create(f"127.0.0.1:{port}", repository)
            yield f"http://127.0.0.1:{port}/{USER}/repo"
        finally:
            server.terminate()


def _create(host: str, repository: Path) -> None:
    secret = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
    headers = {"Authorization": f"Basic {secret}", "Content-Type": "application/json"}
    request = Request(
        f"http://{host}/api/v1/user/repos", json.dumps({"name": "repo"}).encode(), headers
    )
    for _ in range(120):
        with suppress(OSError), urlopen(request):
            break
        time.sleep(0.5)
    url = f"http://{USER}:{PASSWORD}@{host}/{USER}/repo.git"
    subprocess.run(
        ["git", "-C", repository, "push", "--quiet", "--all", url], check=True, capture_output=True
    )


def fetch_whole_diff(url: str) -> None:
    """Its page, and then each page of further files. Files that it finds too long stay out."""
    address = url
    while True:
        with urlopen(address) as response:
            page = response.read().decode(errors="replace")
        if not (more := re.search(r'id="diff-show-more-files"[^>]*data-href="([^"]*)"', page)):
            return
        address = url + html.unescape(more[1])
