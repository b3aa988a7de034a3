"""Makes the README's screenshot from the demo: python scripts/screenshot.py"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

HARNESSWEB = str(Path(sys.executable).with_name("harnessweb"))
PICTURE = Path(__file__).parents[1] / "docs/review.png"


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        # With no git identity and no key, the picture is the same on every machine.
        env = {"PATH": os.environ["PATH"], "HOME": home, "HARNESSWEB_HOME": f"{home}/data"}
        serve = [HARNESSWEB, "serve", "--demo", "--port=0"]
        with subprocess.Popen(serve, env=env, stdout=subprocess.PIPE, text=True) as server:
            try:
                link = next(line for line in server.stdout or () if "/sign-in/" in line).strip()
                status = [HARNESSWEB, "status", "demo", "--wait", "--format=json"]
                features = json.loads(subprocess.check_output(status, env=env))["features"]
                take(link, next(each["url"] for each in features if each["id"] == "urgent-first"))
            finally:
                server.terminate()


def take(link: str, path: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.goto(link)
        page.goto(link.partition("/sign-in/")[0] + path)
        page.locator(".rows .finding").first.wait_for()
        page.locator(".spinner:visible").first.wait_for(state="hidden", timeout=120_000)
        page.screenshot(path=PICTURE)


if __name__ == "__main__":
    main()
