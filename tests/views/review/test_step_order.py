import html
import random
import re

import pytest

from reviews.diffs import rows
from reviews.diffs.files import ShownFile
from reviews.evidence import Citation, StepEvidence
from reviews.git.change import Edit
from reviews.views.review.file_order import Item
from reviews.views.review.step_order import by_step
from tests.support.diffs import trace_steps

NUMBERS = "".join(f"line {number}\n" for number in range(1, 101))
EDITED = re.sub(r"line (10|50|90)\n", r"edit \1\n", NUMBERS)


def random_rows(chance):
    edits, old, new = [], 0, 0
    for _ in range(chance.randrange(6)):
        same, removed, added = (chance.randrange(most) for most in (20, 3, 3))
        old, new = old + same, new + same
        edits.append(Edit(range(old, old + removed), range(new, new + added)))
        old, new = old + removed, new + added
    return list(rows.outline(edits, old + chance.randrange(1, 20)))


def test_whatever_the_judge_cites_every_row_is_shown_exactly_once():
    divided = 0
    for seed in range(300):
        chance = random.Random(seed)
        files = {name: random_rows(chance) for name in "abcd"}
        items = [
            Item(ShownFile(n, "modified", n, n, "", "", False, False), (), 0, False) for n in files
        ]

        def citations(chance=chance):
            places = range(chance.randrange(4))
            return tuple(Citation(chance.choice("abcdz"), chance.randrange(60), "") for _ in places)

        steps = [StepEvidence("A step", citations(), citations()) for _ in range(4)]
        # The hunks of d are unknown, as those of a very long file are.
        hunks = {name: rows.hunks(files[name]) for name in "abc"}

        parts = [part for chapter in by_step(steps, items, hunks) for part in chapter.parts]

        for name, all_rows in files.items():
            own = [part for part in parts if part.item.file.path == name]
            spans = sorted((part.span.start, part.span.stop or None) for part in own)
            assert [row for span in spans for row in all_rows[slice(*span)]] == all_rows, seed
            assert [(p.number, p.count) for p in own] == [
                (n + 1, len(own)) for n in range(len(own))
            ]
            divided += len(own) > 1
    assert divided > 100


@pytest.mark.parametrize("options", ["", "&view=split&w=1"])
def test_each_step_is_followed_by_its_hunks_and_the_rest_comes_last(client, harness, options):
    harness.repo.commit({"a.txt": NUMBERS})
    feature = harness.submit({"a.txt": EDITED, "b.txt": "edit 1\n", "c.txt": "edit 2\n"})
    url = f"{feature.get_absolute_url()}?order=steps{options}"
    assert ">By step<" not in client.get(url).text
    trace_steps(
        feature, {"<Pay>": ["a.txt:90", "c.txt:1"], "Ship": ["a.txt:10", "a.txt:91"], "Go": []}
    )

    page = client.get(url).text

    text = html.unescape(re.sub(r"(<[^>]*>|\s)+", " ", page.partition('id="diff"')[2]))
    assert re.findall(r"Step \d \S+|edit \d+|no step claims|See also|a.txt:91|no code", text) == [
        *("Step 1 <Pay>", "edit 90", "edit 2"),
        *("Step 2 Ship", "See also", "a.txt:91", "edit 10"),
        *("Step 3 Go", "no code"),
        *("no step claims", "edit 50", "edit 1"),
    ]
