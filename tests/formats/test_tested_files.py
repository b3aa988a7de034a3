import pytest

from reviews.formats.tested_files import sources_of


@pytest.mark.parametrize(
    ("test", "source", "decoy"),
    [
        ("tests/test_cart.py", "shop/cart.py", "static/cart.js"),
        ("tests/api/test_views.py", "src/shop/api/views.py", "src/shop/admin/views.py"),
        ("shop/cart_test.py", "shop/cart.py", "cart.py"),
        ("tests/test_cart.py", "shop/cart/__init__.py", "shop/__init__.py"),
        ("src/Cart.test.tsx", "src/Cart.tsx", "src/Cart.css"),
        ("src/__tests__/cart.js", "src/cart.ts", "docs/cart.js"),
        ("test/price-list.spec.js", "lib/priceList/index.js", "lib/index.js"),
        ("cart/store_test.go", "cart/store.go", "user/store.go"),
        ("tests/cart.rs", "src/cart/mod.rs", "src/user/mod.rs"),
        ("src/cart/tests.rs", "src/cart.rs", "src/lib.rs"),
        ("src/test/java/shop/CartTest.java", "src/main/java/shop/Cart.java", "old/Cart.java"),
        ("src/test/java/CartIT.java", "src/main/java/Cart.java", "src/main/java/Car.java"),
        ("Shop.UnitTests/CartTests.cs", "Shop/Cart.cs", "Admin/Cart.cs"),
    ],
)
def test_a_test_is_matched_with_its_source(test, source, decoy):
    assert sources_of([test], [decoy, source]) == {test: source}
    assert sources_of([test], [source, decoy]) == {test: source}


def test_a_test_of_no_changed_file_has_no_source():
    assert sources_of(["tests/test_cart.py", "tests/data"], ["carts.py", "Makefile"]) == {}
