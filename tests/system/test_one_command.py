"""`harnessweb review` and `harnessweb mcp` in a checkout that harnessweb has never seen."""

import os
import re

import anyio
import httpx2
import psutil
from mcp import Client, StdioServerParameters

from tests.support.cli import COMMAND

TOOLS = {"check", "submit", "wait", "findings", "threads", "reply", "comment"}


def test_review_adds_the_project_starts_the_server_and_signs_in(install, repo, monkeypatch):
    repo.commit({"package.json": '{"scripts": {"test": "! grep BROKEN *.txt"}}', "a.txt": "one\n"})
    repo.write({"b.txt": "BROKEN\n"})
    monkeypatch.chdir(repo.path)
    monkeypatch.setenv("BROWSER", "echo")  # It prints the link that a browser would open.
    done = install.run("review")
    server = psutil.Process(int(re.search(r"kill (\d+)", done.stderr)[1]))
    try:
        assert "Tests: npm test" in done.stderr
        link = re.search(r"http\S+sign-in\S+", done.stdout)[0]
        unopened = install.run("review", "--no-browser")
        assert "/sign-in/" not in unopened.stdout + unopened.stderr
        with httpx2.Client(follow_redirects=True, trust_env=False) as browser:
            page = browser.get(link)
        assert str(page.url) == done.stdout.splitlines()[1]
        assert "Uncommitted changes on main" in page.text

        async def as_an_agent():
            started = StdioServerParameters(
                command=COMMAND[0], args=["mcp"], env=os.environ | install.env
            )
            async with Client(started) as client:
                assert {tool.name for tool in (await client.list_tools()).tools} == TOOLS
                refused = await client.call_tool("reply", {"thread": 9, "text": "Hello"})
                assert "has no such" in refused.content[0].text
                return (await client.call_tool("check", {})).content[0].text

        assert "Round 1 of work-on-" in anyio.run(as_an_agent)
        assert repo.git("status", "--short") == "?? b.txt"
    finally:
        server.terminate()
        psutil.wait_procs([server], 30)
