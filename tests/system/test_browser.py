"""Real `serve` processes and a real browser."""

import json

import pytest
from playwright.sync_api import expect

from reviews import demo
from tests.support import sample
from tests.support.browser import follow, press
from tests.support.model import Reply, call, report
from tests.support.repo import Repo


def writes(content):
    return call("write", path="wave.py", content=content), call(
        "finish", notes="It waves.\n\nFlag 1: Done."
    )


@pytest.mark.slow
def test_from_a_feature_to_a_merge_commit(install, repo, model, page):
    repo.commit(sample.FILES)
    model.generator.will(Reply("Let me think about", breaks="silent"))
    with install.serving() as server:
        page.goto(server.link)
        follow(page, "Add your first project")
        page.get_by_label("Repository").fill(str(repo.path / "typo"))
        press(page, "Add, and choose its commands")
        expect(page.get_by_role("alert")).to_contain_text("There is no folder")
        page.get_by_label("Repository").fill(str(repo.path))
        press(page, "Add, and choose its commands")
        page.get_by_label("Set-up", exact=True).fill("")
        page.get_by_label("Tests", exact=True).fill(sample.TEST)
        follow(page, "Generator")
        page.get_by_label("Mode", exact=True).select_option("simple")
        follow(page, "Commands")
        press(page, "Save and try on main")
        expect(page.get_by_text("Every command works on main.")).to_be_visible()

        follow(page, "Go on to repo")
        follow(page, "New feature")
        page.get_by_label("Description").fill("Wave at the user")
        press(page, "Save feature")
        press(page, "Build")
        follow(page, "Watch it work")
        expect(page.get_by_text("Let me think about")).to_be_visible()
        press(page, "Stop")
        expect(page.get_by_text("A person stopped it.")).to_be_visible()

        model.generator.will(
            *writes("BROKEN\n"), *writes("print('o/')\n"), *writes("print('hi')\n")
        )
        model.judge.will(report(), report())
        follow(page, "Review")
        press(page, "Have the generator go on")
        expect(page.locator("#verdict")).to_contain_text("pass")
        page.locator(".row.add").hover()
        press(page, "Flag or comment on this line")
        page.get_by_label("Your flag or comment").fill("Use words")
        page.reload()
        expect(page.get_by_label("Your flag or comment")).to_have_value("Use words")
        press(page.locator(".rows"), "Add flag")
        expect(page.locator(".rows .flag")).to_contain_text("Use words")
        press(page, "Request changes (1)")
        press(page.get_by_role("dialog"), "Request changes")

        expect(page.locator(".rows")).to_contain_text("print('hi')")
        assert "wave.py:1: Use words" in model.generator.tasks[-1]
        expect(page.locator("#verdict")).to_contain_text("pass")
        press(page.locator("#diff"), "Resolve")
        expect(page.locator("#diff .flag:not(.settled)")).to_have_count(0)
        page.get_by_role("button", name="Merge", exact=True).dblclick()
        expect(page.get_by_text("Merged into main")).to_be_visible()

    assert repo.git("log", "--merges", "--format=%s") == "Merge: Wave at the user"
    assert (repo.path / "wave.py").read_text() == "print('hi')\n"


@pytest.mark.slow
def test_the_demo_is_judged_on_start_and_a_finding_can_be_waived(install, page):
    with install.serving("--demo") as server:
        install.run("run", "demo")
        features = install.status("demo")
        assert features[demo.LIVE_FEATURE].items() >= {"rounds": 2, "verdict": "pass"}.items()
        page.goto(server.link)
        for branch in demo.BRANCHES:
            page.goto(server.url + features[branch.name]["url"])
            failed = page.locator(".lines > li:has(> .status.fail)").all()
            assert " ".join(line.get_attribute("data-key") for line in failed) == branch.fails

        page.goto(server.url + features["delete-task"]["url"])
        follow(page, "The unit tests pass")
        expect(page.locator("#evidence .log")).to_contain_text("FAILED")
        page.goto(server.url + features["urgent-first"]["url"])
        expect(page.locator(".rows .finding").first).to_contain_text("skipped")
        press(page, "Waive…")
        page.get_by_label("Why is this acceptable?").fill("The order changed on purpose")
        press(page.get_by_role("dialog"), "Waive")
        press(page, "Merge")
        expect(page.get_by_text("Merged into main")).to_be_visible()

    plan = json.loads(Repo(install.home / "demo/taskboard").show("feature_list.json"))
    assert [entry["id"] for entry in plan["features"] if entry["passes"]] == [
        "add-and-move",
        "urgent-first",
    ]
