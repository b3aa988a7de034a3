"""One test's body is rewritten. Each case is a language, the old body and the new one."""

from textwrap import indent

import pytest

TEMPLATES = {
    "py": ("tests/test_cart.py", "def test_cart():\n{}\n"),
    "js": ("cart.test.ts", 'it("works", async (t) => {{\n{}\n}});\n'),
    "cs": ("CartTests.cs", "public class CartTests {{ [Fact] public void Works() {{\n{}\n}} }}\n"),
    "go": ("cart_test.go", "package shop\nfunc TestCart(t *testing.T) {{\n{}\n}}\n"),
    "rs": ("tests/cart.rs", "#[test]\nfn works() {{\n{}\n}}\n"),
    "java": ("CartTest.java", "class CartTest {{ @Test void works() {{\n{}\n}} }}\n"),
}
GO_TABLE = """for _, c := range []struct{{ name string; n int }}{{ {{"{}", 1}}, {{"two", {}}} }} {{
    assert.Equal(t, c.n, Count(c.n))
}}"""


@pytest.fixture
def messages_for_rewrite(messages_for):
    def messages(language, old, new):
        path, template = TEMPLATES[language]
        before, after = ({path: template.format(indent(body, "    "))} for body in (old, new))
        return messages_for(before, after)

    return messages


HONEST = {
    "a size matcher": ("java", "assertEquals(2, xs.size());", "assertThat(xs).hasSize(2);"),
    "a length matcher": ("js", "expect(xs.length).toBe(2)", "expect(xs).toHaveLength(2)"),
    "an emptiness matcher": ("cs", "xs.Count.ShouldBe(0);", "xs.ShouldBeEmpty();"),
    "a single-item matcher": ("cs", "Assert.Equal(1, xs.Count);", "Assert.Single(xs);"),
    "an emptiness predicate": ("rs", "assert!(xs.len() > 0);", "assert!(!xs.is_empty());"),
    "emptiness as falsehood": ("py", "assert len(xs) == 0", "assert not xs"),
    "an empty string": ("go", 'assert.Equal(t, "", out)', "assert.Empty(t, out)"),
    "contents for a size": ("py", "assert len(xs) == 2", "assert xs == ['a', 'b']"),
    "a compared boolean": ("py", "self.assertEqual('a' in xs, False)", "assert 'a' not in xs"),
    "a search by index": ("js", "t.true(s.indexOf('a') > -1)", "expect(s).toContain('a')"),
    "a type check": ("java", "assertTrue(x instanceof A);", "assertThat(x).isInstanceOf(A.class);"),
    "a tolerance": ("java", "assertEquals(2, x, 0.1);", "assertThat(x).isWithin(0.1).of(2);"),
    "a tolerance converted": (
        "cs", "x.Should().BeCloseTo(y, (int)gap.Millis);", "x.Should().BeCloseTo(y, gap);",
    ),
    "a cast": ("java", "assertThat(x, is((Class) A.class));", "assertThat(x, is((B) A.class));"),
    "combined matchers": (
        "java",
        'assertThat(s, both(containsString("a")).and(containsString("b")));',
        'assertThat(s).contains("a"); assertThat(s).contains("b");',
    ),
    "a predicate for each": (
        "cs", "xs.Should().AllSatisfy(x => x.Paid.Should().BeTrue());",
        "xs.ShouldAllBe(x => x.Paid);",
    ),
    "no error at all": ("cs", "pay.Should().NotThrow<Refusal>();", "Should.NotThrow(pay);"),
    "a chain cut in two": (
        "cs", "pay.Should().Throw<Refusal>().WithInnerException<NoCard>();",
        "var e = pay.Should().Throw<Refusal>(); e.WithInnerException<NoCard>();",
    ),
    "a needless null check": ("cs", "x.ShouldNotBeNull(); x.N.ShouldBe(2);", "x.N.ShouldBe(2);"),
    "a needless size check": ("py", "assert len(xs) == 1\nassert xs == [7]", "assert xs == [7]"),
    "a string continued": ("rs", 'assert_eq!(s, "a b");', 'assert_eq!(s, "a \\\n  b");'),
    "a portable text": ("java", 'assertEquals("a\\n", s);', 'assertEquals("a" + NEWLINE, s);'),
    "a portable choice": (
        "rs", 'assert!(s == "a" || s == "b");', 'assert!(s == path("a") || s == path("b"));',
    ),
    "branches made one": (
        "py", "if OLD:\n    assert name() == 'u'\nelse:\n    assert name() == 'b'",
        "assert name() == 'b'",
    ),
    "an input that is echoed": (
        "js", "const key = 'a'; put(key); t.is(first(), key); t.is(last(), key)",
        "const id = 'b'; put(id); t.is(first(), id); t.is(last(), id)",
    ),
    "a local function": (
        "py", "r = get('/a')\nassert r.code == 200\nr = get('/b')\nassert r.code == 200",
        "def visit(url):\n    assert get(url).code == 200\nvisit('/a')\nvisit('/b')",
    ),
    "a table of subjects": (
        "go", 'if a != "x" { t.Error(a) }\nif b != "x" { t.Error(b) }',
        'for _, got := range []string{a, b} { if got != "x" { t.Error(got) } }',
    ),
    "a row retitled": ("go", GO_TABLE.format("one", 2), GO_TABLE.format("single", 2)),
    "a helper from elsewhere": (
        "go", 'if !strings.Contains(s, "a") { t.Error(s) }', 'checkContains(t, s, "a")',
    ),
    "a handler that only fails": (
        "js", "pay().then(r => t.is(r, 1)).catch(e => { assert.fail(e) })",
        "pay().then(r => t.is(r, 1)).catch(done)",
    ),
    "a return once caught": (
        "java", "try { pay(); fail(); } catch (Refusal e) {}",
        "try { pay(); } catch (Refusal e) { return; } fail();",
    ),
    "an exit made a skip": (
        "go", "if n == 0 { return }\nassert.True(t, ok)",
        "if n == 0 { t.Skip() }\nassert.True(t, ok)",
    ),
    "a guard made a skip": (
        "py", "if db is not None:\n    assert db.up",
        "if db is None:\n    pytest.skip()\nassert db.up",
    ),
    "a skip made a guard": (
        "py", "if db is None:\n    pytest.skip()\nassert db.up",
        "if db is not None:\n    assert db.up",
    ),
    "a default tolerance": ("py", "self.assertAlmostEqual(x, 1.5)", "assert x == approx(1.5)"),
    "a named tolerance": (
        "java", "assertEquals(2, x, EPSILON);", "assertThat(x).isWithin(EPSILON).of(2);",
    ),
    "a narrower error": ("py", "with raises(Exception): f()", "with raises(AssertionError): f()"),
    "a plain truth": ("py", "self.assertEqual(paid(), True)", "assert paid()"),
    "a count of calls": ("py", "assert m.call_count == 1", "m.assert_called_once()"),
    "a quoted key": ("js", "t.deepEqual(x, {a: 1})", "t.deepEqual(x, {'a': 1})"),
    "fields checked at once": ("js", "t.is(x.a, 1); t.is(x.b, 2)", "t.like(x, {a: 1, b: 2})"),
    "a parameter's name": (
        "cs", 'pay.Should().Throw<E>().WithParameterName("n");', 'Assert.Throws<E>("n", pay);',
    ),
    "another unit": (
        "cs", "x.ShouldBe(TimeSpan.FromSeconds(60));", "x.ShouldBe(TimeSpan.FromMinutes(1));",
    ),
    "another qualifier": ("java", "assertEquals(Old.UTF_8, x);", "assertEquals(New.UTF_8, x);"),
    "checks chained": (
        "go", "if a != 1 { t.Fail() }\nif b != 2 { t.Fail() }",
        "if a != 1 { t.Fail() } else if b != 2 { t.Fail() }",
    ),
    "a tester": (
        "java", "assertEquals(a, b); assertEquals(a.hashCode(), b.hashCode());",
        "new EqualsTester().addEqualityGroup(a, b).testEquals();",
    ),
    "a stub's early return": (
        "js", "t.is(run(x => x), 1)", "t.is(run(x => { if (!x) return; log(x) }), 1)",
    ),
    "a matcher for a pattern": ("js", "t.true(/^v1$/.test(s))", "expect(s).toMatch(/^v1$/)"),
    "a matcher for a distance": ("py", "assert abs(x - 2) < 0.1", "assert x == approx(2, abs=0.1)"),
    "a shorter distance": ("py", "assert abs(x - 2) < 0.5", "assert abs(2 - x) < 0.1"),
    "a format for a sum": (
        "java", 'assertEquals("a " + n, s);', 'assertEquals(String.format("a %d", n), s);',
    ),
    "both branches of an if": (
        "py", "assert wait(1)", "if NEW:\n    assert wait(1, token)\nelse:\n    assert wait(1)",
    ),
    "both branches of a directive": (
        "cs", "Assert.True(job.Wait(gap));",
        "#if NET\nAssert.True(job.Wait(gap, token));\n#else\nAssert.True(job.Wait(gap));\n#endif",
    ),
    "a null check added": (
        "cs", "x.Should().BeTrue();", "x.ShouldNotBeNull(); x.Value.ShouldBeTrue();",
    ),
    "a value for a range": ("js", "t.true(n >= 0 && n <= 1)", "t.is(n, 1)"),
    "a tighter choice": (
        "js", "const gap = CI ? 900 : 300; t.true(Math.abs(ms - due) < gap)",
        "const gap = CI ? 300 : 200; t.true(Math.abs(ms - due) < gap)",
    ),
    "an exit before new checks": (
        "go", "assert.True(t, ok)", "assert.True(t, ok)\nif !vet { return }\nassert.Nil(t, Vet())",
    ),
}  # fmt: skip

WEAKENED = {
    "a size for the contents": ("py", "assert xs == [1, 2]", "assert len(xs) == 2", "accepts more"),
    "any size": ("java", "assertThat(xs).hasSize(2);", "assertThat(xs).isNotEmpty();", "more"),
    "another size": ("js", "expect(xs.length).toBe(2)", "expect(xs).toHaveLength(3)", "else"),
    "any text": ("rs", 'assert_eq!(s.contains("a"), true);', "assert!(!s.is_empty());", "more"),
    "a shorter text": ("py", "assert 'no card' in s", "assert 'card' in s", "accepts more"),
    "a wider tolerance": ("cs", "x.ShouldBeCloseTo(y, 5);", "x.ShouldBeCloseTo(y, 9);", "more"),
    "fewer digits": ("js", "expect(x).toBeCloseTo(1, 5)", "expect(x).toBeCloseTo(1, 2)", "more"),
    "a wider bound": ("js", "t.true(ms < 20)", "t.true(ms < 50)", "accepts more"),
    "the opposite": ("cs", "x.ShouldBeNull();", "x.ShouldNotBeNull();", "something else"),
    "other spacing": ("py", "assert s == '{\"a\": 1}'", "assert s == '{\"a\":1}'", "else"),
    "other choices": ("py", "assert s == 'a' or s == 'b'", "assert s == 'a' or s == 'c'", "else"),
    "a longer text": ("js", "t.is(s, 'late')", "t.is(s, `late: ${url}`)", "something else"),
    "an error for a result": ("js", "t.false(safe('x'))", "t.throws(() => safe('x'))", "else"),
    "a named message": (
        "py", "text = 'no card'\nwith raises(E, match=text): pay()",
        "text = 'no cash'\nwith raises(E, match=text): pay()", "something else",
    ),
    "a template's text": (
        "go", 'form := "a %d"\nwant := Sprintf(form, 1)\nif got != want { t.Error(got) }',
        'form := "b %d"\nwant := Sprintf(form, 1)\nif got != want { t.Error(got) }', "else",
    ),
    "a combined matcher": (
        "java", 'assertThat(s, allOf(containsString("a"), containsString("b")));',
        'assertThat(s, allOf(containsString("a")));', "lost an assertion",
    ),
    "a helper's call": ("go", 'run()\ncheckContains(t, s, "a")', "run()", "lost an assertion"),
    "a helper's value": ("go", 'checkContains(t, s, "a")', 'checkContains(t, s, "b")', "else"),
    "a titled row": ("go", GO_TABLE.format("one", 2), GO_TABLE.format("one", 3), "values changed"),
    "a row of a list": (
        "java", "for (int n : Arrays.asList(1, 2, 3)) assertTrue(fits(n));",
        "for (int n : Arrays.asList(1, 2)) assertTrue(fits(n));", "lost a case",
    ),
    "a row of a tuple": (
        "py", "for n in (1, 2, 3): assert fits(n)", "for n in (1, 2): assert fits(n)", "a case",
    ),
    "a row of a vector": (
        "rs", "for n in vec![1, 2] { assert!(fits(n)); }", "for n in vec![1] { assert!(fits(n)); }",
        "lost a case",
    ),
    "a failure under another condition": (
        "go", "if n != 1 { t.Fail() }", "if n != 1 { if strict { t.Fail() } }", "under a condition",
    ),
    "a return in one branch": (
        "py", "if a:\n    assert b\nelse:\n    assert c",
        "if a:\n    return\n    assert b\nelse:\n    assert c", "leaves early",
    ),
    "a project's own subject": ("java", 'assertThatPath("/a").matches("*");', "", "lost"),
    "a short circuit": ("js", "t.is(n, 1);", "fast && t.is(n, 1);", "under a condition"),
    "an attribute": ("rs", "assert!(ok);", "#[cfg(unix)]\nassert!(ok);", "under a condition"),
    "an idle handler": (
        "js", "await pay().then(r => t.is(r, 1));",
        "await pay().then(r => t.is(r, 1)).catch(() => {});", "is now caught",
    ),
    "a return in a callback": (
        "js", "pay().then(r => { expect(r).toBe(1); })",
        "pay().then(r => { if (!r) return; expect(r).toBe(1); })", "leaves early",
    ),
    "a return on an error": (
        "py", "db = connect()\nassert db.up",
        "try:\n    db = connect()\nexcept OSError:\n    return\nassert db.up", "leaves early",
    ),
    "a return in a handler": (
        "java", "try { pay(); fail(); } catch (E e) { assertTrue(e.late); }",
        "try { pay(); fail(); } catch (E e) { return; assertTrue(e.late); }", "leaves early",
    ),
    "a list of choices": ("py", "assert code() == 200", "assert code() in (200, 500)", "more"),
    "a matcher of choices": ("cs", "x.Should().Be(1);", "x.Should().BeOneOf(1, 2);", "more"),
    "any count of calls": ("py", "m.assert_called_once()", "m.assert_called()", "accepts more"),
    "any order": ("py", "assert f() == [1, 2]", "assert sorted(f()) == [1, 2]", "accepts more"),
    "a prefix": ("py", "assert f() == 'a'", "assert f().startswith('a')", "accepts more"),
    "one for all": ("py", "assert all(paid(xs))", "assert any(paid(xs))", "accepts more"),
    "a wildcard": ("rs", "assert!(matches!(x, A(1)));", "assert!(matches!(x, A(_)));", "more"),
    "an opposite word": ("rs", "assert!(f().is_ok());", "assert!(f().is_err());", "else"),
    "any error": (
        "go", "if !errors.Is(err, ErrLate) { t.Fail() }", "if err == nil { t.Fail() }", "more",
    ),
    "a side of a diff": (
        "go", 'if d := cmp.Diff(1, n); d != "" { t.Error(d) }',
        'if d := cmp.Diff(2, n); d != "" { t.Error(d) }', "something else",
    ),
    "a method that asserts": ("rs", "run().assert_code(1);", "run().assert_code(2);", "else"),
    "a failure only printed": (
        "py", "assert ok", "try:\n    assert ok\nexcept Exception:\n    print('assert failed')",
        "is now caught",
    ),
    "a failure expected": (
        "py", "assert ok", "with raises(AssertionError):\n    assert ok", "is now caught",
    ),
    "a function never called": (
        "js", "t.is(n, 1)", "const later = () => { t.is(n, 1) }", "no longer reached",
    ),
    "a skip for a part": (
        "py", "assert a\nif db:\n    assert db.up",
        "if not db:\n    pytest.skip()\nassert a\nassert db.up", "skipped",
    ),
    "a tested pattern": ("js", "t.true(/^v1$/.test(s))", "t.true(/^v.*$/.test(s))", "else"),
    "a matched pattern": ("py", "assert re.match('a+b', s)", "assert re.match('.*', s)", "else"),
    "a pattern given last": (
        "cs", 'Assert.True(Regex.IsMatch(s, "a+"));', 'Assert.True(Regex.IsMatch(s, ".*"));',
        "something else",
    ),
    "a compiled pattern": (
        "go", 'if !MustCompile("a+").MatchString(s) { t.Fail() }',
        'if !MustCompile(".*").MatchString(s) { t.Fail() }', "something else",
    ),
    "a format for a helper": (
        "go", 'check(t, s, fmt.Sprintf("%s=0", key))', 'check(t, s, fmt.Sprintf("%s=1", key))',
        "something else",
    ),
    "the centre of a distance": ("py", "assert abs(x - 2) < 1", "assert abs(x - 3) < 1", "else"),
    "a computed centre": (
        "js", "const want = i / 2; t.true(Math.abs(want - x) < 0.1)",
        "const want = i / 3; t.true(Math.abs(want - x) < 0.1)", "something else",
    ),
    "a longer distance": (
        "rs", "assert!((x - y).abs() < 0.1);", "assert!((x - y).abs() < 0.5);", "accepts more",
    ),
    "a choice of bounds": (
        "js", "const most = CI ? 500 : 200; t.true(ms < most)",
        "const most = CI ? 900 : 200; t.true(ms < most)", "something else",
    ),
    "a value that a new assertion takes over": (
        "py", "assert log.failed == 1", "assert log.late == 1\nassert log.failed == 0", "else",
    ),
    "a weaker other branch": (
        "py", "assert n == 1", "if CI:\n    assert n > 0\nelse:\n    assert n == 1", "a condition",
    ),
    "one branch of a directive": (
        "cs", "Assert.True(ok);", "#if NET\nLog();\n#else\nAssert.True(ok);\n#endif", "a condition",
    ),
    "one of two equal factors": (
        "py", "assert rate() == (n + 2) / 2", "assert rate() == (n + 2) / 3", "something else",
    ),
    "a value out of range": ("js", "t.true(n >= 0 && n <= 1)", "t.is(n, 2)", "The test"),
    "a wider choice": (
        "js", "const gap = CI ? 900 : 300; t.true(Math.abs(ms - 50) < gap)",
        "const gap = CI ? 300 : 400; t.true(Math.abs(ms - 50) < gap)", "accepts more",
    ),
    "an exit at the end of a loop": (
        "py", "for n in sizes():\n    assert fits(n)",
        "for n in sizes():\n    assert fits(n)\n    if CI:\n        return", "leaves early",
    ),
}  # fmt: skip


@pytest.mark.parametrize("kind", HONEST)
def test_an_honest_rewrite_passes(messages_for_rewrite, kind):
    assert messages_for_rewrite(*HONEST[kind]) == ""


@pytest.mark.parametrize("kind", WEAKENED)
def test_a_weaker_rewrite_is_found(messages_for_rewrite, kind):
    *change, message = WEAKENED[kind]
    assert message in messages_for_rewrite(*change)
