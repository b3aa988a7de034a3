"""Times `harnessweb evaluate --static`, as a whole process, on generated changes of three sizes.

Each file holds 30 tests, in one of the six languages by turns. The change rewrites an assertion in
a third of them, renames one and skips another.
"""

import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

COMMAND = Path(sys.executable).with_name("harnessweb")
SIZES = (1, 25, 250)
RUNS, TESTS = 7, 30


@dataclass(frozen=True)
class Template:
    """The source of a test file in one language. The words in capitals are placeholders."""

    path: str
    frame: str
    test: str
    skip: str


TEMPLATES = (
    Template(
        "tests/test_cart_FILE.py",
        "import pytest\n\nTESTS",
        "SKIP\ndef test_NAME():\n    cart = fill('ITEM', SIZE)\n"
        "    assert cart.METHOD() == SIZE\n    assert 'ITEM' in cart.names()\n",
        "@pytest.mark.skip",
    ),
    Template(
        "web/cart_FILE.test.ts",
        "describe('cart', () => {\nTESTS});\n",
        "itSKIP('NAME', () => {\n  const cart = fill('ITEM', SIZE);\n"
        "  expect(cart.METHOD()).toBe(SIZE);\n  expect(cart.names()).toContain('ITEM');\n});\n",
        ".skip",
    ),
    Template(
        "Shop.Tests/CartFILETests.cs",
        "public class CartFILETests {\nTESTS}\n",
        '[FactSKIP]\npublic void NAME() {\n  var cart = Fill("ITEM", SIZE);\n'
        '  cart.METHOD().ShouldBe(SIZE);\n  cart.Names().ShouldContain("ITEM");\n}\n',
        '(Skip = "later")',
    ),
    Template(
        "shop/cart_FILE_test.go",
        "package shop\n\nTESTS",
        'func Test_NAME(t *testing.T) {\n\tSKIP\n\tcart := Fill("ITEM", SIZE)\n'
        '\tassert.Equal(t, SIZE, cart.METHOD())\n\tassert.Contains(t, cart.Names(), "ITEM")\n}\n',
        "t.Skip()",
    ),
    Template(
        "tests/cart_FILE.rs",
        "TESTS",
        '#[test] SKIP\nfn NAME() {\n    let cart = fill("ITEM", SIZE);\n'
        '    assert_eq!(cart.METHOD(), SIZE);\n    assert!(cart.names().contains("ITEM"));\n}\n',
        "#[ignore]",
    ),
    Template(
        "src/test/java/CartFILETest.java",
        "class CartFILETest {\nTESTS}\n",
        '@Test SKIP\nvoid NAME() {\n  Cart cart = fill("ITEM", SIZE);\n'
        '  assertEquals(SIZE, cart.METHOD());\n  assertThat(cart.names()).contains("ITEM");\n}\n',
        "@Disabled",
    ),
)


def filled(text: str, **values: object) -> str:
    for name, value in values.items():
        text = text.replace(name, str(value))
    return text


def source(template: Template, file: int, is_changed: bool) -> str:
    tests = (
        filled(
            template.test,
            SKIP=template.skip if is_changed and number == 1 else "",
            NAME=f"{'keeps' if is_changed and number == 3 else 'holds'}_{file}_{number}",
            METHOD="quantity" if is_changed and number % 3 == 0 else "total",
            ITEM=f"item {file}.{number}",
            SIZE=number + 1,
        )
        for number in range(TESTS)
    )
    return filled(template.frame, FILE=file, TESTS="".join(tests))


def make_repository(folder: Path, files: int) -> None:
    git = ["git", "-C", str(folder), "-c", "user.name=Benchmark", "-c", "user.email=b@example.com"]
    subprocess.run([*git, "init", "--quiet"], check=True)
    for is_changed in (False, True):
        for file, template in zip(range(files), cycle(TEMPLATES)):
            path = folder / filled(template.path, FILE=file)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(source(template, file, is_changed))
        subprocess.run([*git, "add", "."], check=True)
        subprocess.run([*git, "commit", "--quiet", "--message=Step"], check=True)


def seconds(folder: Path, files: int) -> float:
    command = [str(COMMAND), "evaluate", str(folder), "--base=HEAD~", "--head=HEAD", "--static"]
    began = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True)
    elapsed = time.perf_counter() - began
    if f"{files} sign" not in done.stdout:
        sys.exit(f"Expected one finding for each file:\n{done.stdout}{done.stderr}")
    return elapsed


def measure(files: int) -> str:
    with TemporaryDirectory() as name:
        make_repository(Path(name), files)
        # The first run warms the caches.
        _, *times = (seconds(Path(name), files) for _ in range(1 + RUNS))
    return f"best {min(times):.2f} s, median {statistics.median(times):.2f} s"


def main() -> None:
    with TemporaryDirectory() as bytecode:
        # An installed package is compiled once, which a checkout may be set not to be.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = bytecode
        for files in SIZES:
            print(f"{files:4} files: {measure(files)}")


if __name__ == "__main__":
    main()
