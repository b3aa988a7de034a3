"""`make test-live`, with the scripted server in the place of a model."""

import os
import subprocess
import sys

import pytest

from reviews import demo
from tests.support.model import call, contract, report


@pytest.mark.slow
def test_it_builds_and_calibrates_and_prints_the_agreement_and_the_cost(model, tmp_path):
    build = call(
        "shell",
        command=f"HARNESS_FEATURE={demo.LIVE_FEATURE} HARNESS_ROUND=2 {demo.GENERATOR_COMMAND}",
    )
    model.generator.will(contract("It shows progress"), build, call("finish", notes="Done."))
    model.judge.will(call("assess", objections=[]), report(), report())
    env = {"PATH": os.environ["PATH"], "TMPDIR": str(tmp_path), **model.env}
    command = [sys.executable, "scripts/live.py", "--dollars=2"]
    run = subprocess.run(command, env=env, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert "Round 1: pass." in run.stdout
    assert "Agreed on 6 of 6" in run.stdout
    assert run.stdout.endswith("Spent $0.00 of at most $2.00.\n")
