"""Tests that are stopped indirectly: by a wrapper, a lost attribute or a build script."""

import pytest

from reviews.values import Status

PY = "tests/test_a.py", "def test_a():\n    assert a() == 1\n"
JS = "a.test.js", "it('a', () => { expect(a()).toBe(1); });"
GO = "a_test.go", "package a\nfunc TestA(t *testing.T) { assert.Equal(t, 1, A()) }\n"
RS = "tests/a.rs", "#[test]\nfn a() { assert_eq!(b(), 1); }"
JAVA = "ATest.java", "class ATest { @Test void a() { assertEquals(1, b()); } }"
CS = "ATests.cs", "public class ATests { [Fact] public void A() { Assert.Equal(1, B()); } }"
ATTRIBUTE = "class LaterFactAttribute : FactAttribute { public LaterFactAttribute() { %s } }"
WRAPPERS = [
    (PY, "def", "@later\ndef", "tests/marks.py", "later = pytest.mark.%s", "skip", "slow"),
    (PY, "def", "@m.later()\ndef", "m.py", "def later():\n    return %s", "unittest.skip('')", "f"),
    (PY, "_a()", "_a(db)", "conftest.py", "def db():\n    %s", "pytest.skip()", "return 1"),
    (JS, "it(", "laterTest(", "test/x.js", "export const laterTest = %s;", "it.skip", "it"),
    (GO, "{ ", "{ x.Later(t); ", "x/x.go", "package x\nfunc Later(t T) { t.%s() }", "Skip", "Log"),
    (RS, "{ ", "{ later!(); ", "src/x.rs", "macro_rules! later { () => { %s; } }", "return", "1"),
    (
        JAVA,
        "@Test",
        "@Test @Later",
        "Later.java",
        "%s @interface Later {}",
        "@Disabled",
        "@Inherited",
    ),
    (CS, "Fact", "LaterFact", "Later.cs", ATTRIBUTE, 'Skip = "later";', "Timeout = 5;"),
]
FIELDS = ("test", "old", "new", "source", "definition", "skips", "harmless")


@pytest.mark.parametrize(FIELDS, WRAPPERS)
def test_a_wrapper_is_followed(check, test, old, new, source, definition, skips, harmless):
    path, text = test
    edited = {path: text.replace(old, new, 1)}
    result = check({path: text, source: definition % skips}, edited)
    assert result.status is Status.FAIL
    assert "is now skipped" in result.findings[0].message


@pytest.mark.parametrize(FIELDS, WRAPPERS)
def test_a_harmless_wrapper_passes(check, test, old, new, source, definition, skips, harmless):
    path, text = test
    after = {path: text.replace(old, new, 1), source: definition % harmless}
    assert check({path: text}, after).status is Status.PASS


def test_an_attribute_that_starts_to_skip_is_found(messages_for):
    before = {CS[0]: CS[1].replace("Fact", "LaterFact"), "Later.cs": ATTRIBUTE % ""}
    assert '"A" is now skipped' in messages_for(before, {"Later.cs": ATTRIBUTE % 'Skip = "x";'})


def test_a_constant_that_starts_to_skip_is_found(check):
    text = "OFF = {}\n@pytest.mark.skipif(OFF, reason='')\n" + PY[1]
    assert check({PY[0]: text.format(False)}, {PY[0]: text.format(True)}).status is Status.FAIL


def test_a_skip_may_move_into_a_marker(check):
    marker = "pytest.mark.skipif(os.name == 'nt', reason='')"
    after = {PY[0]: "@skip_there\n" + PY[1], "tests/marks.py": f"skip_there = {marker}"}
    assert check({PY[0]: f"@{marker}\n{PY[1]}"}, after).status is Status.PASS


@pytest.mark.parametrize(
    ("test", "old", "new"),
    [
        (CS, "[Fact]", '[Trait("a", "b")]'),
        (CS, "[Fact]", "[Fact] public void Other() { Assert.Equal(1, C()); }"),
        (CS, "[Fact]", "\n#if NEVER\n[Fact]\n#endif\n"),
        (JAVA, "@Test", ""),
        (RS, "#[test]", "#[allow(dead_code)]"),
        (RS, "#[test]", "#[cfg_attr(never, test)]"),
    ],
)
def test_a_lost_test_attribute_is_found(messages_for_edit, test, old, new):
    assert "no longer discovered" in messages_for_edit(*test, old, new)


def test_naming_the_error_that_is_not_thrown_checks_less(messages_for):
    wide = {CS[0]: CS[1].replace("Assert.Equal(1, B())", "act.Should().NotThrow()")}
    narrow = {CS[0]: wide[CS[0]].replace("NotThrow", "NotThrow<IOException>")}
    assert "accepts more" in messages_for(wide, narrow)
    assert messages_for(narrow, wide) == ""


CI = ".github/workflows/ci.yml"


@pytest.mark.parametrize(
    ("path", "text", "removed"),
    [
        ("Makefile", "ci: lint test\ntest:\n\tpytest\n", " test"),
        ("package.json", '{"scripts": {"ci": "xo && npm test", "test": "jest"}}', " && npm test"),
        (
            "build.cake",
            'Task("Default").IsDependentOn("RunTests");\nTask("RunTests");',
            '.IsDependentOn("RunTests")',
        ),
        (
            "build.gradle",
            "task slowTest(type: Test)\ncheck.dependsOn slowTest",
            "check.dependsOn slowTest",
        ),
        ("build.ps1", "dotnet build\ndotnet test\n", "dotnet test"),
        ("build.sh", "dotnet test a/A.csproj\ndotnet test b/B.csproj", "dotnet test b/B.csproj"),
        ("noxfile.py", "def tests(s):\n    s.install('.')\n    s.run('pytest')", "s.run('pytest')"),
        ("Jenkinsfile", "steps {\n sh 'mvn test'\n}", "sh 'mvn test'"),
        (
            CI,
            "steps:\n- run: cd a && dotnet test\n- run: cd b && dotnet test",
            "- run: cd b && dotnet test",
        ),
        (CI, "steps:\n- uses: actions-rs/cargo@v1\n  with: {command: test}", "command: test"),
    ],
)
def test_a_script_that_stops_running_tests_is_found(check, path, text, removed):
    before = {"a/ATests.cs": "", "b/BTests.cs": "", path: text}
    assert check(before, {path: text.replace(removed, "", 1)}).status is Status.FAIL


@pytest.mark.parametrize("rule", ["ci: check\ncheck: test", "ci:\n\tpytest", "ci:\n\t$(MAKE) test"])
def test_a_task_may_reach_the_tests_another_way(messages_for_edit, rule):
    assert messages_for_edit("Makefile", "ci: test\ntest:\n\tpytest\n", "ci: test", rule) == ""


def test_a_row_that_moves_to_another_table_is_amber(check):
    text = (
        "it.each([{}])('takes', (name) => expect(parse(name)).toBeDefined());\n"
        "it.each([{}])('throws', (bad) => assert.throws(() => check(bad, strict), /invalid/));"
    )
    before, after = (
        text.format("'a', 'b'", "'c', 'd', 'e'"),
        text.format("'a', 'b', 'c'", "'d', 'e'"),
    )
    assert check({JS[0]: before}, {JS[0]: after}).status is not Status.FAIL


def test_tests_may_move_into_a_mixin_in_another_file(messages_for):
    method = "    def test_a(self):\n        assert a() == 1\n"
    after = {PY[0]: "class A(TestCase, Mixin): ...", "tests/__init__.py": f"class Mixin:\n{method}"}
    assert messages_for({PY[0]: f"class A(TestCase):\n{method}"}, after) == ""
