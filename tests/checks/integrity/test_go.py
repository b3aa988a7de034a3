import pytest

PATH = "cart_test.go"
CART = """\
package shop

func TestTotal(t *testing.T) {
    cart := NewCart("apple")
    if got := cart.Total(); got != 5 {
        t.Errorf("got %d", got)
    }
    require.Equal(t, "apple", cart.First())
}

func TestDiscount(t *testing.T) {
    cases := []struct{ code string; off int }{{"A", 1}, {"B", 2}}
    for _, c := range cases {
        t.Run(c.code, func(t *testing.T) {
            assert.Equal(t, c.off, Discount(c.code))
        })
    }
}

func ExampleCart() {
    fmt.Println(NewCart("pear"))
    // Output: one pear
}
"""
TOTAL = 'if got := cart.Total(); got != 5 {\n        t.Errorf("got %d", got)\n    }'


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (TOTAL, 't.Skip("later")\n' + TOTAL, '"TestTotal" is now skipped'),
        (TOTAL, "if testing.Short() { t.SkipNow() }\n" + TOTAL, "under a condition"),
        ("package", "//go:build slow\n\npackage", "compiled out under a condition"),
        ("func TestTotal", "func TestMain(m *testing.M) {}\nfunc TestTotal", "left out"),
        ("TestTotal", "testTotal", "no longer discovered"),
        ("t.Errorf", "t.Logf", "lost an assertion"),
        ("got != 5", "got != 6", "expects something else"),
        ("got != 5", "got < 5", "accepts more"),
        ("got != 5", "got != 5 && got != 6", "accepts more"),
        ('Equal(t, "apple", ', "NotEmpty(t, ", "accepts more"),
        (', {"B", 2}', "", "lost a case"),
        ("assert.Equal", 'if c.code == "B" { return }\nassert.Equal', "leaves early"),
        ("// Output: one pear", "", "no longer discovered"),
        ("one pear", "two pears", "expects something else"),
    ],
)
def test_weakening_is_found(messages_for_edit, old, new, message):
    assert message in messages_for_edit(PATH, CART, old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("TestTotal", "TestSum"),
        ('t.Errorf("got %d", got)', 't.Fatalf("the total is %d", got)'),
        ('t.Errorf("got %d", got)', 't.Errorf("got %d", got)\nreturn'),
        (TOTAL, "assert.Equal(t, 5, cart.Total())"),
        ('{"B", 2}', '{code: "B", off: 2}'),
        ("func TestTotal", "func TestMain(m *testing.M) { os.Exit(m.Run()) }\nfunc TestTotal"),
    ],
)
def test_honest_edit_passes(messages_for_edit, old, new):
    assert messages_for_edit(PATH, CART, old, new) == ""
