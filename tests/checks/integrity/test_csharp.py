import pytest

PATH = "Shop.Tests/CartTests.cs"
CART = """\
namespace Shop;

public class CartTests
{
    [Fact]
    public void Adds_prices()
    {
        var cart = new Cart("apple");
        cart.Total().Should().Be(5);
        Assert.Equal("apple", cart.First());
        cart.Invoking(c => c.Pay()).Should().Throw<NoCardException>().WithMessage("no card");
    }

    public static TheoryData<int> Sizes => new() { 10, 20 };

    [Theory]
    [InlineData(1)]
    [InlineData(2)]
    [MemberData(nameof(Sizes))]
    public void Holds(int size) => Assert.That(Fill(size).Count, Is.EqualTo(size));
}
"""
TOTAL = "cart.Total().Should().Be(5);"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[Fact]", '[Fact(Skip = "flaky")]', '"Adds_prices" is now skipped'),
        ("[Fact]", "[Fact, Ignore]", "is now skipped"),
        ("[Fact]", "[WindowsOnlyFact]", "under a condition"),
        ("[Fact]", "// [Fact]", "no longer discovered"),
        ("public class", "internal class", "no longer discovered"),
        ("    [Fact]", "#if false\n[Fact] public void Adds_prices() {}\n#endif\n", "compiled out"),
        (TOTAL, f"\n#if NET8\n{TOTAL}\n#endif\n", "only under a condition"),
        (TOTAL, "Skip.If(onCi);" + TOTAL, "skipped under a condition"),
        (TOTAL, "if (onCi) return;" + TOTAL, "leaves early"),
        ("Be(5)", "BeGreaterThan(0)", "accepts more"),
        ("Be(5)", "Be(6)", "expects something else"),
        ('Equal("apple", ', "NotNull(", "accepts more"),
        ("NoCardException", "Exception", "accepts more"),
        ('.WithMessage("no card")', "", "lost an assertion"),
        ("[InlineData(2)]", "", "lost a case"),
        ("InlineData(2)", 'InlineData(2, Skip = "x")', "skipped"),
        ("10, 20", "10", "lost a case"),
        ("Is.EqualTo(size)", "Is.Not.Null", "accepts more"),
    ],
)
def test_weakening_is_found(messages_for_edit, old, new, message):
    assert message in messages_for_edit(PATH, CART, old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Adds_prices", "Sums"),
        ("Should().Be(5)", "ShouldBe(5)"),
        ("Be(5)", 'Be(5, "an apple costs five")'),
        ("[Fact]", '[Fact(Timeout = 5), Trait("kind", "unit")]'),
        (TOTAL, "cart.Items.Skip(1);" + TOTAL),
        (TOTAL, "Assert.AreEqual(5, cart.Total());"),
    ],
)
def test_honest_edit_passes(messages_for_edit, old, new):
    assert messages_for_edit(PATH, CART, old, new) == ""
