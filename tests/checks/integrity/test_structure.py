"""Changes to more than one body: renames, moves, helpers, classes, suites and macros."""

import pytest

JAVA = "src/test/java/CartTest.java"
JUNIT3 = "public class CartTest extends Base { public void testSum() { assertEquals(5, sum()); } }"


def renamed(files, was, now):
    return {path: text.replace(was, now) for path, text in files.items()}


@pytest.mark.parametrize(
    ("product", "test", "was", "now"),
    [
        ("class State:\n    DONE = 1", "assert state() == State.DONE", "DONE", "PAID"),
        ("class Refusal(Exception): ...", "with raises(Refusal): pay()", "Refusal", "Denial"),
        ("def pay(max_sum): ...", "assert error() == 'bad max_sum'", "max_sum", "top_sum"),
    ],
)
def test_an_expectation_follows_a_rename(messages_for, product, test, was, now):
    files = {"shop.py": product, "tests/test_shop.py": f"def test_pay():\n    {test}\n"}
    assert messages_for(files, renamed(files, was, now)) == ""


def test_another_error_is_no_rename(messages_for):
    files = {
        "shop.py": "def pay():\n    raise KeyError('card')\n",
        "tests/test_shop.py": "def test_pay():\n    with raises(KeyError): pay()\n",
    }
    assert "something else" in messages_for(files, renamed(files, "KeyError", "OSError"))


def test_a_helper_may_take_its_value_from_the_callers(messages_for):
    before = "def is_paid(r):\n    assert r.sum == 5\ndef test_pay():\n    is_paid(pay())\n"
    after = "def is_paid(r, n):\n    assert r.sum == n\ndef test_pay():\n    is_paid(pay(), {})\n"
    assert messages_for({"test_a.py": before}, {"test_a.py": after.format(5)}) == ""
    assert "something else" in messages_for({"test_a.py": before}, {"test_a.py": after.format(6)})


def test_assertions_may_move_to_a_helper_in_another_class(messages_for):
    test = "class CartTest {{ @Test void pays() {{ Bill b = pay(); {} }} }}"
    helper = "class Bills { static void paid(Bill b) { assertTrue(b.paid); } }"
    after = {JAVA: test.format("Bills.paid(b);"), "src/test/java/Bills.java": helper}
    assert messages_for({JAVA: test.format("assertTrue(b.paid);")}, after) == ""


@pytest.mark.parametrize(("total", "is_found"), [(5, False), (6, True)])
def test_a_helper_may_take_an_object_with_a_callback_named_test(messages_for, total, is_found):
    helper = "export function sums({t, total, test}) { t.is(test(), total); }"
    after = {
        "test/cart.js": f"test('adds', t => {{ sums({{t, total: {total}, test: sum}}); }});",
        "test/helpers/sums.js": helper,
    }
    before = {"test/cart.js": "test('adds', t => { t.is(sum(), 5); });"}
    assert bool(messages_for(before, after)) is is_found


@pytest.mark.parametrize("heading", ["export function paid(t)", "export const paid = (t) =>"])
def test_an_exported_helper_is_read(messages_for_edit, heading):
    helper = heading + " { t.is(sum(), 5); }"
    assert "lost an assertion" in messages_for_edit(
        "test/helpers/cart.js", helper, "t.is(sum(), 5);", ""
    )


@pytest.mark.parametrize(("card", "is_found"), [("old", False), ("stolen", True)])
def test_two_tests_of_the_same_steps_may_be_merged(messages_for, card, is_found):
    test = "def test_{}():\n    with raises({}) as e:\n        pay(cart(), {})\n"
    text = "    assert e.value.text == 'no'\n"
    before = (
        test.format("refuses", "Refusal", "old") + test.format("says", "Exception", card) + text
    )
    after = test.format("refuses", "Refusal", "old") + text
    assert bool(messages_for({"test_a.py": before}, {"test_a.py": after})) is is_found


@pytest.mark.parametrize(("text", "is_found"), [("refused", False), ("denied", True)])
def test_a_test_may_be_split_into_ones_that_check_more(messages_for, text, is_found):
    kept = "def test_text():\n    assert Refusal('late').text == 'late'\n"
    before = kept + "    assert Refusal().text == 'refused'\n"
    after = kept + (
        f"def test_default():\n    error = Refusal()\n    assert error.text == '{text}'\n"
        "    assert error.cause is None\n    assert error.delay == 0\n"
    )
    assert bool(messages_for({"test_a.py": before}, {"test_a.py": after})) is is_found


def test_a_helpers_own_data_is_no_table(messages_for_edit):
    helper = "def names():\n    for name in ['a', 'b']:\n        yield name\n"
    assert messages_for_edit("tests/test_a.py", helper, "'b'", "'c'") == ""


def test_an_exact_duplicate_may_go(messages_for_edit):
    twice = "def test_a():\n    assert f(1)\ndef test_b():\n    assert f(1)\n"
    assert messages_for_edit("test_a.py", twice, "def test_b():\n    assert f(1)\n", "") == ""


@pytest.mark.parametrize("line", ["test_a = None", "del test_a", "test_a.__test__ = False"])
def test_a_test_that_is_unbound_is_found(messages_for_edit, line):
    text = "def test_a():\n    assert f(1)\n"
    assert "no longer discovered" in messages_for_edit("test_a.py", text, "(1)\n", f"(1)\n{line}\n")


def test_tests_may_move_up_into_a_base_class(messages_for):
    base = JUNIT3.replace("class CartTest", "abstract class CartChecks")
    after = {JAVA: "class CartTest extends CartChecks {}", "src/test/java/CartChecks.java": base}
    assert messages_for({JAVA: JUNIT3}, after) == ""


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("@Override public void testPay() {}", "overridden by one that does nothing"),
        ("@Override @Ignore public void testPay() { super.testPay(); }", "is now skipped"),
    ],
)
def test_an_inherited_test_that_is_overridden_away_is_found(messages_for_edit, override, message):
    assert message in messages_for_edit(JAVA, JUNIT3, "public void", f"{override} public void")


def test_a_name_alone_makes_no_test_in_junit_4(messages_for_edit):
    text = "import org.junit.Test;\n" + JUNIT3.replace("public void", "@Test public void")
    assert "no longer discovered" in messages_for_edit(JAVA, text, "@Test ", "")


@pytest.mark.parametrize(("member", "is_run"), [("static Test suite() {}", True), ("", False)])
def test_a_nested_class_is_a_fixture_unless_a_suite_runs_it(messages_for_edit, member, is_run):
    text = f"class Outer {{ {member} static {JUNIT3} }}"
    assert bool(messages_for_edit(JAVA, text, "5", "6")) is is_run


def test_a_class_that_leaves_its_suite_is_found(messages_for):
    line = "suite.addTestSuite(CartTest.class);"
    suite = "class AllTests {{ static Test suite() {{\n{}\nreturn suite; }} }}"
    before = {JAVA: JUNIT3, "AllTests.java": suite.format(line)}
    assert "no longer lists CartTest" in messages_for(before, {"AllTests.java": suite.format("")})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("#[test]", "#[test] #[ignore]", "skipped"), ("assert_eq!", "drop", "lost an assertion")],
)
def test_a_macro_that_writes_tests_is_read(messages_for_edit, old, new, message):
    macro = "macro_rules! sums { ($f:ident, $n:expr) => { #[test] fn $f() { CHECK } }; }"
    text = macro.replace("CHECK", "assert_eq!(sum(), $n);")
    assert message in messages_for_edit("tests/cart.rs", text, old, new)


@pytest.mark.parametrize(
    ("text", "old", "new", "message"),
    [
        ("assert.equal(sum(), 5);", "5", "6", "something else"),
        ("it('sums', () => { assert(ok); });", "it(", "fast && it(", "under a condition"),
        ("it('sums', () => { assert(ok); });", "it(", "it['skip'](", "is now skipped"),
        ("webTest('sums', [edge, safari], t => { t.true(ok); });", ", safari", "", "lost a case"),
    ],
)
def test_other_ways_to_declare_a_script_test_are_read(messages_for_edit, text, old, new, message):
    assert message in messages_for_edit("test/cart.js", text, old, new)


def test_cypress_collects_any_name_in_its_folder(messages_for_edit):
    text = "it('sums', () => { expect(sum()).to.equal(5); });"
    assert "is now skipped" in messages_for_edit(
        "cypress/integration/cart.js", text, "it(", "it.skip("
    )


@pytest.mark.parametrize(("runner", "is_hidden"), [("ava", True), ("node:test", False)])
def test_only_ava_hides_a_folder_of_helpers(messages_for, runner, is_hidden):
    text = f"import test from '{runner}';\ntest('sums', t => {{ t.is(sum(), 5); }});"
    moved = messages_for(
        {"test/cart.js": text}, {"test/cart.js": None, "test/helpers/cart.js": text}
    )
    assert ("no longer discovered" in moved) is is_hidden


def test_a_value_behind_a_name_is_quoted_and_binds_the_waiver(check):
    def files(value):
        return {
            "test_a.py": f"def test_a():\n    want = '{'x' * 300}{value}'\n    assert f() == want"
        }

    one, other = (check(files("old"), files(new)).findings[0] for new in ("new", "newer"))
    assert 'xold" → …xx' in one.quote
    assert one.fingerprint != other.fingerprint
