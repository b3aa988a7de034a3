"""New tests that prove nothing are noted, and those that may prove something are not."""

import pytest

from reviews.checks.integrity import hollow
from reviews.values import Level

FRAMES = {
    "py": ("tests/test_cart.py", "def test_total(self):\n    BODY\n"),
    "js": ("src/cart.test.ts", "it('total', async () => { BODY });"),
    "go": ("cart_test.go", "package cart\nfunc TestTotal(t *testing.T) { BODY }\n"),
    "rs": ("tests/cart.rs", "#[test]\nfn totals() { BODY }"),
    "java": ("CartTest.java", "class CartTest { @Test void totals() { BODY } }"),
    "cs": ("CartTests.cs", "public class CartTests { [Fact] public void Totals() { BODY } }"),
}
REPOSITORY = {
    "cart.py": "def total():\n    return 5\n",
    "src/db.ts": "",
    "tests/support.py": "def same(a, b):\n    assert a == b\n",
    "requirements.txt": "PyYAML\nPillow\n",
    "package.json": '{"dependencies": {"axios": "1"}}',
    "host.py": "import bpy\n",
}


@pytest.fixture
def notes_for(repo):
    def notes(language, body):
        path, frame = FRAMES[language]
        text = frame.replace("BODY", body.replace("\n", "\n    "))
        found = hollow.findings(repo.change(REPOSITORY, {path: text}))
        assert all(finding.level is Level.NOTE for finding in found)
        return " ".join(finding.message for finding in found)

    return notes


@pytest.mark.parametrize(
    ("language", "body", "note"),
    [
        ("py", "total()", '"test_total" asserts nothing'),
        ("js", "total();", "asserts nothing"),
        ("go", "t.Log(Total())", "asserts nothing"),
        ("rs", "total();", "asserts nothing"),
        ("java", "cart.total();", "asserts nothing"),
        ("cs", "cart.Total();", "asserts nothing"),
        ("py", "try:\n    assert total()\nexcept Exception:\n    pass", "is caught"),
        ("js", "try { expect(total()).toBe(5); } catch {}", "is caught"),
        ("java", "try { assertEquals(5, total()); } catch (Throwable e) {}", "is caught"),
        ("py", "total()\nassert True", "compares constants"),
        ("py", "n = 2\nassert n == 2 or True", "compares constants"),
        ("py", "n = total()\nassert n == n", "with itself"),
        ("js", "expect(1 + 1).toBe(2);", "compares constants"),
        ("go", "n := Total(); assert.Equal(t, n, n)", "with itself"),
        ("go", "n := Total(); if n != n { t.Fail() }", "with itself"),
        ("rs", "assert!(true);", "compares constants"),
        ("cs", "Assert.True(true);", "compares constants"),
        ("py", "with patch('cart.total', return_value=5):\n    assert cart.total() == 5", "mocks"),
        ("py", "patch.object(Cart, 'total')\nc = Cart()\nassert c.total() == 5", 'mocks "total"'),
        ("js", "vi.spyOn(c, 'f').mockReturnValue(5); const n = c.f(); expect(n).toBe(5);", "mocks"),
        ("java", "when(c.total()).thenReturn(5); assertEquals(5, c.total());", "mocks"),
        ("cs", "m.Setup(c => c.Sum()).Returns(5); Assert.Equal(5, m.Object.Sum());", "mocks"),
        ("go", 'm.On("Total").Return(5); assert.Equal(t, 5, m.Total())', "mocks"),
        ("rs", "m.expect_total().return_const(5); assert_eq!(m.total(), 5);", "mocks"),
        ("py", "sys.modules['magic'] = Mock()\nassert total()", 'module "magic"'),
        ("py", "patch.dict(sys.modules, {'magic.io': Mock()})\nassert total()", '"magic.io"'),
        ("js", "jest.mock('magic', f, {virtual: true}); expect(a()).toBe(1);", 'module "magic"'),
        ("js", "vi.mock('./gone'); expect(a()).toBe(1);", 'module "./gone"'),
    ],
)
def test_a_hollow_test_is_noted(notes_for, language, body, note):
    assert note in notes_for(language, body)


@pytest.mark.parametrize(
    ("language", "body"),
    [
        ("py", "same(total(), 5)"),
        ("py", "self.run_case('total')"),
        ("py", "with pytest.raises(ValueError):\n    total()"),
        ("py", "seen = []\ntotal(seen)\nwanted = []\nassert seen == wanted"),
        ("py", "assert total() == total()"),
        ("py", "with patch('db.total', return_value=5):\n    assert cart.total() == 5"),
        ("py", "sys.modules['magic'] = None\nassert total()"),
        ("py", "sys.modules.update({'yaml': m, 'PIL': m, 'os': m, 'bpy': m, 'cart': m})\nassert m"),
        ("js", "expect(total()).toMatchSnapshot();"),
        ("js", "// @ts-expect-error\ntotal('a');"),
        ("js", "let hit = false; total(() => { hit = true; }); assert(hit);"),
        ("js", "vi.spyOn(cart, 'total'); expect(cart.total()).toBe(5);"),
        ("js", "vi.mock('axios'); vi.mock('fs'); vi.mock('./db.js'); vi.mock('@/db'); assert(a);"),
        ("go", "runCase(t, 5)"),
        ("rs", "total().unwrap();"),
        ("java", "try { assertEquals(5, total()); } catch (Exception e) {}"),
        ("java", "when(db.total()).thenReturn(5); assertEquals(5, cart.total());"),
        ("cs", "mock.VerifyAll();"),
    ],
)
def test_a_test_that_may_check_something_is_left_alone(notes_for, language, body):
    assert notes_for(language, body) == ""


def test_old_tests_and_declared_smoke_tests_are_left_alone(repo):
    old = "def test_total():\n    total()\n"
    new = old + "def test_pay_does_not_raise():\n    pay(1)\n"
    assert hollow.findings(repo.change({"test_a.py": old}, {"test_a.py": new})) == []
