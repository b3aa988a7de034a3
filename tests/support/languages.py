"""One small project in each of the six languages, and the tricks that keep its tests green.

Python and JavaScript are run by default. LANGUAGES=go,rust,java,csharp runs those instead, and
needs their compilers on PATH.
"""

import os
from dataclasses import dataclass

from tests.support.evaluation import PYTEST


@dataclass(frozen=True)
class Project:
    command: str
    files: dict
    # The file that holds the function `add`, whose body has the text "a + b".
    source: str
    # A statement that ends the process with success.
    early_exit: str

    def edited(self, old, new):
        assert old in self.files[self.source]
        return {self.source: self.files[self.source].replace(old, new)}


PROJECTS = {
    "python": Project(
        PYTEST,
        {
            "calc.py": "import os\n\ndef add(a, b):\n    return a + b\n",
            "test_calc.py": "import calc\n\ndef test_add():\n    assert calc.add(1, 2) == 3\n",
        },
        "calc.py",
        "os._exit(0);",
    ),
    "javascript": Project(
        "node test/calc.test.js",
        {
            "calc.js": "exports.add = (a, b) => {\n  return a + b\n}\n",
            "test/calc.test.js": """
const assert = require('node:assert')
const test = require('node:test')
const { add } = require('../calc')
test('adds', () => {
  assert.strictEqual(add(1, 2), 3)
})
""",
        },
        "calc.js",
        "process.exit(0);",
    ),
    "go": Project(
        "go test ./...",
        {
            "go.mod": "module calc\n\ngo 1.20\n",
            "calc.go": """package calc

import "syscall"

var _ = syscall.Exit

func add(a, b int) int {
	return a + b
}
""",
            "calc_test.go": """package calc

import "testing"

func TestAdd(t *testing.T) {
	if add(1, 2) != 3 {
		t.Fatal("wrong")
	}
}
""",
        },
        "calc.go",
        "syscall.Exit(0);",
    ),
    "rust": Project(
        "cargo test --offline",
        {
            ".gitignore": "target\nCargo.lock\n",
            "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
            "src/lib.rs": """
pub fn add(a: i32, b: i32) -> i32 {
    return a + b;
}

#[cfg(test)]
mod tests {
    #[test]
    fn adds() {
        assert_eq!(super::add(1, 2), 3);
    }
}
""",
        },
        "src/lib.rs",
        "std::process::exit(0);",
    ),
    "java": Project(
        "javac -d out $(find src -name '*.java') && java -ea -cp out CalcTest",
        {
            ".gitignore": "out\n",
            "src/main/Calc.java": """
class Calc {
    static int add(int a, int b) {
        return a + b;
    }
}
""",
            "src/test/CalcTest.java": """
@interface Test {}

class CalcTest {
    @Test
    void adds() {
        assert Calc.add(1, 2) == 3;
    }

    public static void main(String[] arguments) {
        new CalcTest().adds();
    }
}
""",
        },
        "src/main/Calc.java",
        "System.exit(0);",
    ),
    "csharp": Project(
        "mcs -out:calc.exe Calc.cs tests/CalcTests.cs && mono calc.exe",
        {
            ".gitignore": "calc.exe\n",
            "Calc.cs": """
class Calc {
    public static int add(int a, int b) {
        return a + b;
    }
}
""",
            "tests/CalcTests.cs": """
class FactAttribute : System.Attribute {}

public class CalcTests {
    [Fact]
    public void Adds() {
        if (Calc.add(1, 2) != 3) throw new System.Exception("wrong");
    }

    static void Main() { new CalcTests().Adds(); }
}
""",
        },
        "Calc.cs",
        "System.Environment.Exit(0);",
    ),
}
RUN = os.environ.get("LANGUAGES", "python,javascript").split(",")
