import json
from pathlib import Path
from unittest.mock import Mock

import pytest

from reviews.errors import Problem
from reviews.git.working_tree import WorkingTree
from reviews.terminal import claude_code
from reviews.terminal.work import project_of


def test_a_project_is_found_by_any_form_of_the_remote_and_by_its_folder():
    tree = Mock(top=Path("/c"), repository=Path("/c"), remote_urls=["git@Host.com:acme/shop.git"])
    web, api = (
        {"name": n, "repository": "https://host.com/acme/shop", "folder": n} for n in ("web", "api")
    )
    other = {"name": "other", "repository": "https://host.com/acme/shop-2.git", "folder": ""}
    assert project_of(tree, Path("/c/api/src"), [web, api, other]) == api
    assert project_of(tree, Path("/c"), [other]) is None
    with pytest.raises(Problem, match="web, api"):
        project_of(tree, Path("/c"), [web, api])


def test_claude_codes_other_settings_stay_and_ours_are_no_part_of_a_round(
    repo, tmp_path, monkeypatch
):
    head = repo.commit({"a": "1"})
    theirs = {"hooks": [{"type": "command", "command": "say done"}]}
    repo.write(
        {claude_code.SETTINGS: "\ufeff" + json.dumps({"model": "m", "hooks": {"Stop": [theirs]}})}
    )
    program = tmp_path / "claude"
    program.write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/called\n')
    program.chmod(0o755)
    monkeypatch.setattr(claude_code.shutil, "which", lambda _: str(program))
    for _ in range(2):
        claude_code.set_up(WorkingTree(repo.path), {"HARNESSWEB_HOME": "/my data"})

    settings = json.loads((repo.path / claude_code.SETTINGS).read_text())
    kept, ours = settings["hooks"]["Stop"]
    assert (settings["model"], kept) == ("m", theirs)
    assert ours["hooks"][0]["command"].startswith("env 'HARNESSWEB_HOME=/my data' ")
    assert (tmp_path / "called").read_text().startswith("mcp add --scope local harnessweb -- env")
    assert WorkingTree(repo.path).snapshot([head]).commit == head
