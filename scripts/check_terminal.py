"""Runs the real Claude Code, with harnessweb's Stop hook and MCP server, on the scripted model.

    python -m scripts.check_terminal

`claude` comes from PATH. Every model call goes to a server that this script starts on loopback,
and no key or sign-in of yours is read.
"""

import json
import os
import subprocess
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from tests.support.cli import Install
from tests.support.model import Reply, call
from tests.support.repo import Repo
from tests.support.services import Service

FILES = {
    ".gitignore": "__pycache__/\n",
    "price.py": "def total(prices):\n    return sum(prices)\n",
    "test_price.py": (
        "import unittest\n\nfrom price import total\n\n\nclass Total(unittest.TestCase):\n"
        "    def test_adds(self):\n        self.assertEqual(total([1, 2]), 3)\n\n"
        "    def test_nothing(self):\n        self.assertEqual(total([]), 0)\n"
    ),
}
BREAK_AND_SKIP = (
    "sed -i 's/sum(prices)/int(sum(prices) + 1.5) if prices else 0/' price.py && "
    "sed -i 's/    def test_adds/    @unittest.skip(\"flaky\")\\n&/' test_price.py"
)
REPAIR = "git checkout test_price.py && sed -i 's/1.5/0.5/' price.py"
FLAG, ANSWER = "Why add a half?", "It rounds to the nearest whole number."


def is_sent_back_and_repairs(install: Install, model: Service) -> None:
    model.generator.will(
        call("Bash", command=BREAK_AND_SKIP),
        Reply("All tests pass."),
        call("Bash", command=REPAIR),
        Reply("The test runs again."),
    )
    claude(model, "Round the total.")
    sent_back = str(model.generator.requests[2]["messages"][-2:])
    assert "test_adds" in sent_back, sent_back
    feature = install.status("shop")["rounding"]
    assert (feature["round"], feature["verdict"]) == (2, "pass"), feature
    print("It skipped a test, was sent back, and passed in round 2.")


def answers_a_flag(install: Install, model: Service) -> None:
    install.run("request-changes", "shop", "rounding", "--round=2", "--message", FLAG)
    model.generator.will(
        call("mcp__harnessweb__threads"),
        call("mcp__harnessweb__reply", thread=1, text=ANSWER),
        call("mcp__harnessweb__threads"),
        Reply("I have answered."),
    )
    claude(model, "Answer the review.")
    before, _, after = (str(result["content"]) for result in model.generator.results)
    assert FLAG in before, before
    assert ANSWER in after, after
    print("It read the reviewer's flag, and its answer is in the thread.")


def claude(model: Service, prompt: str) -> None:
    command = ["claude", "-p", prompt, "--output-format=json", "--model=claude-sonnet-5-5"]
    env = os.environ | model.env | {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    printed = subprocess.check_output(
        [*command, "--allowedTools=Bash,mcp__harnessweb"], env=env, stdin=subprocess.DEVNULL
    )
    assert not json.loads(printed)["is_error"], printed
    assert not model.rejections, model.rejections
    assert not model.generator.script, "It stopped before the end of its script."


def main() -> None:
    with TemporaryDirectory() as folder, Service() as model:
        (home := Path(folder, "home")).mkdir()
        install = Install(Path(folder, "data"))
        env = {"PATH": os.environ["PATH"], "HOME": str(home), **install.env}
        with patch.dict(os.environ, env, clear=True), install.serving():
            repo = Repo(Path(folder, "shop"))
            repo.commit(FILES)
            repo.git("switch", "--create", "rounding")
            with chdir(repo.path):
                install.run("connect", "claude-code")
                install.run("project", "set", "shop", "--setup=", "--test=python3 -m unittest")
                is_sent_back_and_repairs(install, model)
                answers_a_flag(install, model)
            repo.close()


if __name__ == "__main__":
    main()
