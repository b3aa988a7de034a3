"""Submits changes of 200,000 lines, opens each, and reports time and memory.

python benchmarks/large_change.py
"""

import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing
from http.cookiejar import CookieJar
from pathlib import Path
from urllib.request import HTTPCookieProcessor, build_opener

import psutil
from review_page import Ours

LINES = 200_000


def python(count: int, word: str) -> str:
    return "".join(f"value_{n} = {word}({n}, 'some text')  # and a comment\n" for n in range(count))


# Each file before and after.
CASES = {
    "many-files": {f"src/m{n}.py": (python(100, "old"), python(100, "new")) for n in range(1000)},
    "one-file": {"big.py": (python(LINES // 2, "old"), python(LINES // 2, "new"))},
    # Each file takes the lines of the next, so all of the change is moved code.
    "moved": {
        f"src/m{n}.py": (python(100, f"call_{n}"), python(100, f"call_{(n + 1) % 500}"))
        for n in range(500)
    },
    # Small enough to be lexed, and written to stall the lexer.
    "slow-lexer": {"slow.js": ("if /* <a\n" * 50_000, "if /* <b\n" * 50_000)},
}


def commit(repository: Path, branch: str, files: dict[str, str]) -> None:
    for name, text in files.items():
        (repository / name).parent.mkdir(exist_ok=True)
        (repository / name).write_text(text)
    for step in (f"switch -qc {branch}", "add -A", "commit -qm change"):
        identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@localhost"]
        subprocess.run(["git", *identity, *step.split()], cwd=repository, check=True)


def peak_megabytes() -> float:
    """The highest that any one of the server's processes has reached."""
    files = (Path(f"/proc/{each.pid}/status") for each in psutil.Process().children(recursive=True))
    lines = (line for file in files for line in file.read_text().splitlines())
    return max(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) / 1024


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        ours = Ours(Path(name, "home"))
        with ours.serving() as link:
            browser = build_opener(HTTPCookieProcessor(CookieJar()))
            browser.open(link).close()
            for case, files in CASES.items():
                subprocess.run(["git", "init", "-q", repository := Path(name, case)], check=True)
                for side, branch in enumerate((f"{case}-base", case)):
                    commit(repository, branch, {path: texts[side] for path, texts in files.items()})
                url = ours.submit(repository, case)
                with closing(sqlite3.connect(ours.home / "harnessweb.sqlite3")) as db:
                    (seconds,) = db.execute(
                        "SELECT (julianday(finished_at) - julianday(started_at)) * 86400"
                        " FROM reviews_job WHERE step = 'render' ORDER BY -id"
                    ).fetchone()
                began = time.perf_counter()
                with browser.open(url) as page:
                    assert b'class="file' in page.read()
                opened = (time.perf_counter() - began) * 1000
                print(f"{case}: rendered in {seconds:.1f} s, opened in {opened:.0f} ms")
            print(f"The largest process reached {peak_megabytes():.0f} MB.")


if __name__ == "__main__":
    main()
