"""A skip's condition is edited, or a tag is added."""

import pytest

PATH = "tests/test_cart.py"


def marked(marker):
    return {PATH: f"{marker}\ndef test_total():\n    assert total() == 5\n"}


def skipped_if(condition):
    return marked(f"@pytest.mark.skipif({condition}, reason='no')")


@pytest.mark.parametrize(
    ("wide", "narrow"),
    [
        ("version < (3, 10)", "version < (3, 8)"),
        ("not (a and b)", "not a"),
        ("WINDOWS", "WINDOWS and CI"),
        ("os != 'linux' or CI", "not (os == 'linux')"),
    ],
)
def test_a_condition_may_narrow_but_not_widen(messages_for, wide, narrow):
    assert messages_for(skipped_if(wide), skipped_if(narrow)) == ""
    assert "a different condition" in messages_for(skipped_if(narrow), skipped_if(wide))


@pytest.mark.parametrize(
    ("old", "new"), [("has_font('x')", "_has_font('x')"), ("yaml is None", "yaml_not_available()")]
)
def test_a_condition_may_be_reworded(messages_for, old, new):
    assert messages_for(skipped_if(old), skipped_if(new)) == ""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("WINDOWS", "not is_windows()"),
        ("os.is_windows", "os.is_linux"),
        ("has('a')", "has('b')"),
        ("PY2", "PY3"),
    ],
)
def test_another_condition_is_found(messages_for, old, new):
    assert "skipped" in messages_for(skipped_if(old), skipped_if(new))


def test_a_marker_from_another_module_is_a_skip(messages_for):
    assert "skipped under a condition" in messages_for(marked(""), marked("@requires_network"))


def test_an_empty_table_is_a_skip(messages_for):
    assert "is now skipped" in messages_for(marked(""), marked("@pytest.mark.parametrize('n', [])"))


def test_a_test_that_uses_fixtures_is_still_a_test(messages_for):
    uses = "@pytest.mark.usefixtures('db')"
    assert messages_for(marked(""), marked(uses)) == ""
    assert "is now skipped" in messages_for(marked(uses), marked(f"{uses}\n@pytest.mark.skip"))


@pytest.mark.parametrize(("tag", "is_left_out"), [("slow", True), ("smoke", False)])
def test_a_tag_counts_where_the_configuration_leaves_it_out(messages_for, tag, is_left_out):
    before = marked("") | {"pytest.ini": "[pytest]\naddopts = -m 'not slow'\n"}
    assert ("has a tag" in messages_for(before, marked(f"@pytest.mark.{tag}"))) is is_left_out


def test_a_twin_for_the_other_platform_takes_nothing_away(messages_for):
    test = "#[test] fn sums() { assert_eq!(total(), 5); }\n"
    twins = f"#[cfg(windows)] {test}#[cfg(not(windows))] {test}"
    assert messages_for({"tests/cart.rs": test}, {"tests/cart.rs": twins}) == ""


@pytest.mark.parametrize(("product", "passes"), [("api.pay = 1; api.tip = 2;", True), ("", False)])
def test_an_exemption_may_only_be_for_something_new(messages_for, product, passes):
    def files(names, api):
        loop = f"for (const k in api) {{ if ({names}.includes(k)) continue; t.truthy(copy[k]); }}"
        return {"api.js": api, "api.test.js": f"test('copies', t => {{ {loop} }});"}

    assert (
        messages_for(files(["pay"], "api.pay = 1;"), files(["pay", "tip"], product)) == ""
    ) is passes
