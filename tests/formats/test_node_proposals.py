import json
import shutil
import subprocess
from pathlib import Path

import pytest

from reviews.formats.lock_updates import updating
from reviews.formats.reports import parse_reports
from reviews.formats.toolchains import Tree, propose

VITEST = "--reporter=default --reporter=junit --outputFile.junit={report}"
VITE = "--host 127.0.0.1 --port $PORT --strictPort"


def proposal(scripts=None, installed=(), files=None, **manifest):
    versions = installed if isinstance(installed, dict) else dict.fromkeys(installed, "1")
    manifest |= {"scripts": scripts or {}, "devDependencies": versions}
    files = {"package.json": json.dumps(manifest), **(files or {})}
    return propose(Tree(files, lambda path: files.get(path, "")))[0]


def getting(manager, version):
    return f"(command -v {manager} || npm install --global --prefix ~/.local {manager}@{version})"


@pytest.mark.parametrize(
    ("files", "pin", "expected"),
    [
        ({"npm-shrinkwrap.json": ""}, "", "npm ci"),
        ({"yarn.lock": "", "package-lock.json": ""}, "npm@10.1.0", "npm ci"),
        ({}, "pnpm@9.1.0+sha1.a", f"{getting('pnpm', '9.1.0')} && pnpm install"),
        (
            {"pnpm-lock.yaml": "lockfileVersion: '6.0'"},
            "",
            f"{getting('pnpm', 8)} && pnpm install --frozen-lockfile",
        ),
        ({"yarn.lock": ""}, "", f"{getting('yarn', 1)} && yarn install --frozen-lockfile"),
        ({"yarn.lock": ""}, "yarn@4.1.0", "corepack yarn install --immutable"),
        (
            {"yarn.lock": "", ".yarnrc.yml": "yarnPath: .yarn/yarn.cjs"},
            "yarn@4.1.0",
            f"{getting('yarn', 1)} && yarn install --immutable",
        ),
        ({"bun.lock": ""}, "", f"{getting('bun', 1)} && bun install --frozen-lockfile"),
    ],
)
def test_set_up_uses_the_repositorys_package_manager(files, pin, expected):
    assert proposal(files=files, packageManager=pin).setup == expected


def test_the_generator_can_still_update_the_lock_file():
    setup = proposal({"test": "jest"}, files={"pnpm-lock.yaml": ""}).setup
    assert updating(setup) == setup.replace("--frozen-lockfile", "--no-frozen-lockfile")


@pytest.mark.parametrize(
    ("scripts", "expected"),
    [
        ({"test": "vitest"}, f"npm test -- {VITEST}"),
        ({"test": "tsc && cross-env TZ=UTC vitest run"}, f"npm test -- {VITEST}"),
        ({"test": "npm run unit", "unit": "vitest"}, f"npm test -- -- {VITEST}"),
        ({"test": "vitest --watch", "test:ci": "vitest"}, f"npm run test:ci -- {VITEST}"),
        (
            {"test": "npm run unit && tsd", "unit": "vitest"},
            f'PATH="$PWD/node_modules/.bin:$PATH" && npm run unit -- {VITEST}-1.xml && tsd',
        ),
        (
            {"test": "vitest a && vitest b"},
            'PATH="$PWD/node_modules/.bin:$PATH" && '
            f"vitest a {VITEST}-1.xml && vitest b {VITEST}-2.xml",
        ),
    ],
)
def test_the_options_for_a_report_reach_the_runner(scripts, expected):
    assert proposal(scripts).test == expected


@pytest.mark.parametrize(
    "scripts",
    [
        {"test": "ava"},
        {"test": "node --test a && node --test b"},
        {"test": "npm run both", "both": "vitest a && vitest b"},
        {"test": "vitest | tee log"},
        {"test": "vitest --outputFile=out.json"},
        {"test": "vitest && tsd", "pretest": "tsc"},
        {"test": "node --test --test-reporter=dot"},
        {"test": "NODE_OPTIONS=--inspect node --test"},
        {"test": "npm test"},
        {"test": "jest-preview"},
    ],
)
def test_no_report_is_asked_for_where_it_might_not_be_written_whole(scripts):
    assert proposal(scripts).test == "npm test"


@pytest.mark.parametrize(
    "script",
    ["jest", "react-scripts test", "node --experimental-vm-modules node_modules/jest/bin/jest.js"],
)
def test_jests_reporter_is_installed_outside_the_repository(script):
    found = proposal({"test": script})

    assert found.setup == "npm install && npm install --prefix ~/reporters jest-junit@16"
    assert "JEST_JUNIT_OUTPUT_FILE={report}" in found.test
    assert "--reporters=default" in found.test


def test_mocha_is_found_behind_a_coverage_tool():
    test = proposal({"test": "nyc --reporter=lcov --reporter text mocha test/"}).test
    assert test.endswith("--reporter-options output={report}")


@pytest.mark.skipif(not shutil.which("node"), reason="It needs Node.")
def test_nodes_own_runner_prints_its_results_and_writes_a_report(tmp_path):
    script, report = "node --test a.test.js", tmp_path / "report"
    (tmp_path / "a.test.js").write_text("require('node:test')('adds', () => {})")
    command = proposal({"test": script}).test.replace("npm test", script)
    command = command.replace("{report}", str(report))

    printed = subprocess.check_output(["sh", "-c", command], cwd=tmp_path, text=True)

    assert "adds" in printed
    assert [test.name for test in parse_reports({Path(): report.read_bytes()})] == ["adds"]


def test_a_runner_with_no_script_is_called_once_there_are_tests():
    assert proposal(installed=["vitest"]).test == ""
    with_test = proposal(installed=["vitest"], files={"src/a.test.ts": ""})
    assert with_test.test == f"npx vitest run {VITEST}"


@pytest.mark.parametrize(
    ("settings", "rest"),
    [
        ("name: 'firefox'\n // channel: 'msedge'", " && (npx playwright install firefox || true)"),
        ("executablePath: '/usr/bin/chromium'", ""),
    ],
)
def test_playwright_gets_a_report_and_the_browsers_that_it_lacks(settings, rest):
    found = proposal(installed=["@playwright/test"], files={"playwright.config.ts": settings})

    assert found.setup == f"npm install{rest}"
    assert found.e2e == (
        "PLAYWRIGHT_JUNIT_OUTPUT_NAME={report} npx playwright test --reporter=list,junit"
    )


def test_playwright_is_not_run_twice():
    files = {"playwright.config.ts": ""}
    assert proposal({"test": "playwright test"}, ["@playwright/test"], files).e2e == ""


@pytest.mark.parametrize(
    ("scripts", "files", "expected"),
    [
        ({"dev": "vite"}, {"index.html": ""}, f"npm run dev -- {VITE}"),
        ({"dev": "vite --open"}, {"index.html": ""}, f"BROWSER=none npm run dev -- {VITE}"),
        ({"dev": "vite"}, {}, ""),
        ({"dev": "vite build --watch"}, {"index.html": ""}, ""),
        ({"dev": "concurrently vite 'node api'"}, {"index.html": ""}, ""),
        (
            {"dev": "next dev --turbopack", "start": "next start"},
            {"pnpm-lock.yaml": ""},
            "pnpm run dev --hostname 127.0.0.1 --port $PORT",
        ),
        ({"start": "ng serve"}, {}, "npm run start -- --host 127.0.0.1 --port $PORT"),
        ({"start": "react-scripts start"}, {}, "BROWSER=none HOST=127.0.0.1 npm run start"),
        ({"start": "node ./bin/www"}, {"bin/www": "process.env.PORT || 3000"}, "npm run start"),
        ({"start": "PORT=80 node app.js"}, {"app.js": "process.env.PORT"}, ""),
        ({"start": "node cli.js"}, {"cli.js": "console.log(1)"}, ""),
    ],
)
def test_a_start_command_is_proposed_only_where_it_is_certain(scripts, files, expected):
    assert proposal(scripts, files=files).start == expected


def test_a_vite_app_gets_a_build_a_type_check_and_a_linter():
    scripts = {"build": "tsc -b && vite build", "lint": "eslint . --fix"}
    files = {"tsconfig.json": '{"files": [], "references": []}', "eslint.config.js": ""}

    lines = proposal(scripts, ["typescript", "eslint"], files).lines

    assert [line.command for line in lines] == ["npm run build", "npx tsc --build", "npx eslint ."]


@pytest.mark.parametrize(
    ("installed", "scripts", "expected"),
    [
        ({}, {}, "npx tsc --noEmit --skipLibCheck"),
        ({}, {"typecheck": "tsc"}, "npm run typecheck"),
        ({"vue-tsc": "2"}, {}, "npx vue-tsc --noEmit --skipLibCheck"),
        ({"next": "^14.2.0"}, {}, "npx tsc --noEmit --skipLibCheck"),
        ({"next": "16.0.1"}, {}, "npx next typegen && npx tsc --noEmit --skipLibCheck"),
        ({"svelte": "5"}, {"check": "svelte-kit sync && svelte-check"}, "npm run check"),
        ({"svelte": "5"}, {}, None),
    ],
)
def test_the_type_check_suits_the_framework(installed, scripts, expected):
    found = proposal(scripts, {"typescript": "5", **installed}, {"tsconfig.json": "{}"})
    assert found.scripts.get("typecheck") == expected


def test_a_build_that_downloads_fonts_is_not_proposed():
    layout = {"src/app/layout.tsx": 'import { Geist } from "next/font/google"'}

    assert "build" in proposal({"build": "next build"}, ["next"]).scripts
    assert "build" not in proposal({"build": "next build"}, ["next"], layout).scripts
