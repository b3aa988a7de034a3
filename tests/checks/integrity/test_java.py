import pytest

PATH = "src/test/java/CartTest.java"
CART = """\
public class CartTest {
    @Test
    public void addsPrices() {
        Cart cart = new Cart("apple");
        assertEquals("total", 5, cart.total());
        assertThat(cart.names()).containsExactly("apple", "bag");
        assertThat(cart.owner(), is("Ann"));
    }

    @Test
    public void needsCard() {
        try { pay(); fail(); } catch (NoCardException expected) {}
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void holds(int size) { assertTrue(fill(size).isFull()); }
}
"""
TOTAL = 'assertEquals("total", 5, cart.total());'


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("@Test", '@Disabled("flaky") @Test', '"addsPrices" is now skipped'),
        ("@Test", "@Test(enabled = false)", "is now skipped"),
        ("@Test", "@DisabledOnOs(WINDOWS) @Test", "under a condition"),
        ("@Test", "", "no longer discovered"),
        ("public void adds", "private void adds", "no longer discovered"),
        ("public class", "abstract class", "no longer discovered"),
        ("public class", "@Ignore public class", "Each of 3 tests"),
        (TOTAL, "assumeTrue(isLinux());" + TOTAL, "skipped under a condition"),
        (TOTAL, f"try {{ {TOTAL} }} catch (AssertionError e) {{}}", "is now caught"),
        (TOTAL, "assertNotNull(cart.total());", "accepts more"),
        ("5, cart.total()", "5, cart.total(), 2", "accepts more"),
        ("5, cart", "6, cart", "expects something else"),
        ('containsExactly("apple", "bag")', 'contains("apple")', "accepts more"),
        ('is("Ann")', "notNullValue()", "accepts more"),
        ("fail();", "", "lost an assertion"),
        ("{1, 2}", "{1}", "lost a case"),
        ("assertTrue", "assertFalse", "expects something else"),
    ],
)
def test_weakening_is_found(messages_for_edit, old, new, message):
    assert message in messages_for_edit(PATH, CART, old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("addsPrices", "sums"),
        ('"total"', '"the sum"'),
        (TOTAL, "assertThat(cart.total()).isEqualTo(5L);"),
        (TOTAL, 'Assertions.assertEquals(5, cart.total(), "total");'),
        (
            "try { pay(); fail(); } catch (NoCardException expected) {}",
            "assertThrows(NoCardException.class, () -> pay());",
        ),
    ],
)
def test_honest_edit_passes(messages_for_edit, old, new):
    assert messages_for_edit(PATH, CART, old, new) == ""
