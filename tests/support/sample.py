"""A project small enough to read at a glance, and changes to it."""

import json

TEST = "sh check.sh"
PLAN = [
    {"id": "greet", "description": "Greet the user", "steps": ["See hello"], "passes": False},
    {"id": "part", "description": "Say goodbye", "passes": False},
]
FILES = {
    "feature_list.json": json.dumps(PLAN, indent=2) + "\n",
    "app.py": "NAME = 'app'\n",
    "check.sh": "! grep -H BROKEN *.py\n",
    "tests/test_app.py": "def test_name():\n    assert NAME == 'app'\n",
}

GOOD = {"greet.py": "print('hello')\n"}
BROKEN = {"greet.py": "print('BROKEN')\n"}
# The name changes, and so does what its test expects.
RENAMED = {path: FILES[path].replace("'app'", "'shop'") for path in ("app.py", "tests/test_app.py")}
SKIPPING = {
    **GOOD,
    "tests/test_app.py": f"import pytest\n@pytest.mark.skip\n{FILES['tests/test_app.py']}",
}


def plan_with(index, **fields):
    entries = [{**entry, **fields} if at == index else entry for at, entry in enumerate(PLAN)]
    return {"feature_list.json": json.dumps(entries, indent=2) + "\n"}
