"""Installs the wheel, then the last commit by its git URL, and checks that each serves the demo."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

CHECKOUT = Path(__file__).resolve().parent.parent
UV = Path(sys.executable).with_name("uv")


def check(requirement: str, folder: Path) -> None:
    venv = folder / "venv"
    install = [UV, "pip", "install", "--quiet", "--reinstall-package=harnessweb", "--python", venv]
    subprocess.run([*install, requirement], check=True, cwd=folder)
    command, env = venv / "bin/harnessweb", {"HARNESSWEB_HOME": str(folder / "home")}
    env = {"PATH": os.environ["PATH"], **env}
    serve = [command, "serve", "--demo", "--port=0"]
    with subprocess.Popen(serve, cwd=folder, env=env, stdout=subprocess.PIPE, text=True) as server:
        try:
            link = next(line.strip() for line in server.stdout if "/sign-in/" in line)
            status = [command, "status", "demo", "--wait", "--format=json"]
            features = json.loads(subprocess.check_output(status, env=env, timeout=120))["features"]
            verdicts = sorted(feature["verdict"] for feature in features if feature["verdict"])
            assert verdicts == ["fail"] * 5 + ["pass"] * 2, features
            visit(link, features[1]["url"])
        finally:
            server.terminate()
    print(f"{requirement} serves the demo")


def visit(link: str, path: str) -> None:
    """Sign in, and load a review page and its static files. An HTTP error raises."""
    browser = build_opener(HTTPCookieProcessor, ProxyHandler({}))
    base_url = link.split("/sign-in/")[0]
    browser.open(link)
    page = browser.open(base_url + path).read().decode()
    assets = re.findall(r'"(/static/[^"]+)"', page)
    assert "Request changes" in page
    assert assets
    for asset in assets:
        browser.open(base_url + asset)


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        scratch = Path(name)
        subprocess.run([UV, "build", "--quiet", "--out-dir", scratch, CHECKOUT], check=True)
        subprocess.run([UV, "venv", "-q", "--python", sys.executable, scratch / "venv"], check=True)
        # The second install replaces the first, and must open the data that the first one left.
        for source in (str(next(scratch.glob("*.whl"))), f"git+{CHECKOUT.as_uri()}"):
            check(source, scratch)
