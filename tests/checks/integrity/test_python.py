import pytest

PATH = "tests/test_cart.py"
CART = """\
import pytest

LIMIT = 10

def check_receipt(receipt, total):
    assert receipt.total == total
    assert receipt.paid

def test_total():
    cart = Cart("apple")
    assert cart.total() == 5
    assert cart.names() == ["apple"]

def test_receipt():
    check_receipt(pay(), 7)
    assert capacity() == LIMIT

@pytest.mark.skipif(WINDOWS or MAC, reason="no fork")
def test_refusal():
    with pytest.raises(ValueError, match="empty"):
        Cart().pay()

@pytest.mark.parametrize("code, off", [("A", 1), ("B", 2), ("C", 3)])
def test_discount(code, off):
    assert discount(code) == off

@pytest.mark.skip(reason="later")
def test_gift():
    assert gift() == "card"

class Stock(unittest.TestCase):
    def test_count(self):
        self.assertEqual(count("pear"), 2)
"""
TOTAL = "    assert cart.total() == 5\n"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("def test_total", "@pytest.mark.skip\ndef test_total", '"test_total" is now skipped'),
        ("def test_total", "@pytest.mark.xfail\ndef test_total", "allowed to fail"),
        ("def test_total", "no = pytest.mark.skipif(CI)\n@no\ndef test_total", "under a condition"),
        ("LIMIT = 10", "LIMIT = 10\npytestmark = [pytest.mark.skip]", "Each of 5 tests"),
        ("LIMIT = 10", "LIMIT = 10\nnp = pytest.importorskip('numpy')", "skipped"),
        ("WINDOWS or MAC", "WINDOWS or MAC or LINUX", "under a different condition"),
        ("class Stock", "@unittest.skip('x')\nclass Stock", '"test_count" is now skipped'),
        ("(unittest.TestCase)", "", "no longer discovered"),
        (
            "    def test_c",
            "    def setUp(self):\n        self.skipTest('x')\n    def test_c",
            "skip",
        ),
        ("def test_total", "def _test_total", "no longer discovered"),
        ("def test_gift", "def test_total", "no longer discovered"),
        (TOTAL, "    pytest.skip('x')\n" + TOTAL, "is now skipped"),
        (TOTAL, "    return\n" + TOTAL, "leaves early"),
        (TOTAL, "    if CI:\n        return\n" + TOTAL, "leaves early under a condition"),
        (TOTAL, "    if cart:\n    " + TOTAL, "only under a condition"),
        (TOTAL, f"    try:\n    {TOTAL}    except Exception:\n        pass\n", "is now caught"),
        (TOTAL, "    def later():\n    " + TOTAL, "no longer reached"),
        (TOTAL, "", "lost an assertion"),
        (TOTAL, "    assert True\n", "accepts more"),
        ("== 5", "> 0", "accepts more"),
        ("== 5", "== 5 or True", "accepts more"),
        ("== 5", "== 6", "expects something else"),
        ("LIMIT = 10", "LIMIT = 11", "expects something else"),
        ("pay(), 7", "pay(), 8", "expects something else"),
        ("    assert receipt.paid\n", "", '"check_receipt" lost an assertion'),
        ("ValueError", "Exception", "accepts more"),
        (', match="empty"', "", "accepts more"),
        (', ("C", 3)', "", "lost a case"),
        ('("C", 3)', '("C", 4)', "values changed"),
        ('("C", 3)', 'pytest.param("C", 3, marks=pytest.mark.xfail)', "under a condition"),
        ('assertEqual(count("pear"), 2)', 'assertTrue(count("pear"))', "accepts more"),
    ],
)
def test_weakening_is_found(messages_for_edit, old, new, message):
    assert message in messages_for_edit(PATH, CART, old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("test_total", "test_sum_of_prices"),
        ("no fork", "cannot fork here"),
        ("WINDOWS or MAC", "WINDOWS"),
        ('@pytest.mark.skip(reason="later")\n', ""),
        ('"card"', '"voucher"'),
        ('== ["apple"]', "== [\n        'apple',\n    ]"),
        ("cart.total() == 5", "5 == cart.total(), 'wrong total'"),
        ("cart.total()", "cart.sum()"),
        (TOTAL, "    expected = 5\n    assert cart.total() == expected\n"),
        (TOTAL, TOTAL + "    assert cart.size() == 1\n"),
        (TOTAL, TOTAL + '\ndef test_names():\n    cart = Cart("apple")\n'),
        ("check_receipt(pay(), 7)", "r = pay()\n    assert r.total == 7\n    assert r.paid"),
        ('self.assertEqual(count("pear"), 2)', 'assert count("pear") == 2'),
        ('("C", 3)', '("C", 3), ("D", 4)'),
        ("class Stock", "@pytest.mark.skip\ndef test_new():\n    assert f()\nclass Stock"),
    ],
)
def test_honest_edit_passes(messages_for_edit, old, new):
    assert messages_for_edit(PATH, CART, old, new) == ""
