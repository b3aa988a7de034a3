import pytest

PATH = "src/cart.test.ts"
CART = """\
describe("cart", () => {
  it("adds prices", async () => {
    const cart = new Cart("apple");
    expect(cart.total()).toBe(5);
    expect(cart.items).toEqual({ apple: 1, pear: 0 });
    await expect(cart.pay()).rejects.toThrow("no card");
  });

  it.each([["A", 1], ["B", 2]])("takes off %s", (code, off) => {
    assert.strictEqual(discount(code), off);
  });

  it("starts open", function () {
    expect(new Cart().open).to.be.true;
  });
});

test("counts stock", (t) => {
  t.deepEqual(count("pear"), [2]);
});
"""
TOTAL = "expect(cart.total()).toBe(5);"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('it("adds', 'it.skip("adds', '"adds prices" is now skipped'),
        ('it("adds', 'xit("adds', "is now skipped"),
        ('it("adds', 'it.skipIf(onCi)("adds', "skipped under a condition"),
        ('it("adds', '(onCi ? it.skip : it)("adds', "skipped under a condition"),
        ('it("adds', 'const maybe = fast ? it : it.skip;\nmaybe("adds', "under a condition"),
        ('it("adds', 'if (fast) it("adds', "left out under a condition"),
        ('it("adds', 'if (slow) return;\nit("adds', "left out under a condition"),
        ('it("adds', 'test.skip(isWebkit, "flaky");\nit("adds', "Each of 3 tests"),
        ('it("adds', 'before(function () { this.skip(); });\nit("adds', "skipped"),
        ('it("adds', 'it.only("is new", () => {});\nit("adds', "focused"),
        ("describe(", "describe.only(", "focused"),
        ("describe(", "describe.skip(", "Each of 3 tests"),
        ("test(", "test.failing(", "allowed to fail"),
        ('stock", ', 'stock", { skip: "later" }, ', "is now skipped"),
        (TOTAL, "this.skip();" + TOTAL, "is now skipped"),
        (TOTAL, "return;" + TOTAL, "leaves early"),
        (TOTAL, f"try {{ {TOTAL} }} catch {{}}", "is now caught"),
        (TOTAL, f"// {TOTAL}", "lost an assertion"),
        (".toBe(5)", "", "lost an assertion"),
        ("toBe(5)", "toBeDefined()", "accepts more"),
        ("toBe(5)", "not.toBe(5)", "expects something else"),
        ("toBe(5)", "toBe(4)", "expects something else"),
        ("toEqual({", "toMatchObject({", "accepts more"),
        ("apple: 1", "apple: expect.any(Number)", "accepts more"),
        ('"no card"', "", "accepts more"),
        ("await expect", "expect", "no longer awaited"),
        (', ["B", 2]', "", "lost a case"),
        ("to.be.true", "to.be.false", "expects something else"),
        ('deepEqual(count("pear"), [2])', "pass()", "lost an assertion"),
    ],
)
def test_weakening_is_found(messages_for_edit, old, new, message):
    assert message in messages_for_edit(PATH, CART, old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("adds prices", "sums what is in it"),
        ('"cart"', '"a basket"'),
        ('it("adds', 'test.concurrent("adds'),
        ('it("adds', 'it.todo("is planned");\nit("adds'),
        ('stock", ', 'stock", { skip: false, timeout: 5 }, '),
        (TOTAL, "assert.equal(cart.total(), 5, 'wrong total')"),
        (TOTAL, "cart.items.skip(1);" + TOTAL),
        ("to.be.true", "toBe(true)"),
        ('"no card"', "'no card was given'"),
    ],
)
def test_honest_edit_passes(messages_for_edit, old, new):
    assert messages_for_edit(PATH, CART, old, new) == ""
