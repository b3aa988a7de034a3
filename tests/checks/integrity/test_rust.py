import pytest

PATH = "src/cart.rs"
CART = """\
pub fn total() -> u32 { assert!(ready()); 5 }

#[cfg(test)]
mod tests {
    #[test]
    fn adds_prices() {
        let cart = Cart::new("apple");
        assert_eq!(cart.total(), 5);
    }

    #[test]
    #[should_panic(expected = "no card")]
    fn needs_a_card() { pay(); }

    parses!(one_pear, "1 pear", 1);
    shell_test!(lists, |shop: Shop| { eqnice!("apple", shop.list()); });
}
"""
TOTAL = "assert_eq!(cart.total(), 5);"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("#[test]", "#[test] #[ignore]", '"adds_prices" is now skipped'),
        ("#[test]", "#[test] #[cfg_attr(windows, ignore)]", "skipped under a condition"),
        ("#[test]", "#[test] #[should_panic]", "only if it panics"),
        ("#[test]", "", "no longer discovered"),
        ("cfg(test)", "cfg(all(test, unix))", "compiled out under a condition"),
        ("cfg(test)", "cfg(any())", "Each of 4 tests"),
        (TOTAL, "if cfg!(windows) { return; }" + TOTAL, "leaves early"),
        (TOTAL, "assert!(cart.total() > 0);", "accepts more"),
        ("(), 5)", "(), 6)", "expects something else"),
        ('(expected = "no card")', "", "accepts more"),
        ("parses!", "// parses!", '"one_pear" was commented out'),
        ('pear", 1', 'pear", 2', "expects something else"),
        ('eqnice!("apple"', 'eqnice!("pear"', "expects something else"),
    ],
)
def test_weakening_is_found(messages_for_edit, old, new, message):
    assert message in messages_for_edit(PATH, CART, old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("assert!(ready()); ", ""),
        ("adds_prices", "sums"),
        ("#[test]", "#[tokio::test]"),
        (TOTAL, 'assert!(cart.total() == 5, "wrong total");'),
        ("mod tests", "mod cart_tests"),
    ],
)
def test_honest_edit_passes(messages_for_edit, old, new):
    assert messages_for_edit(PATH, CART, old, new) == ""
