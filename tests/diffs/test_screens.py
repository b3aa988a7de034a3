from io import BytesIO

import pytest
from PIL import Image

from reviews.diffs.screens import (
    Area,
    ComparedPage,
    Screenshot,
    Visit,
    changed_areas,
    paths_to_open,
)


def png(*dots, size=(400, 400), **options):
    image = Image.new("RGB", size, "white")
    for dot in dots:
        image.putpixel(dot, (255, 255, 254))
    image.save(file := BytesIO(), "PNG", **options)
    return file.getvalue()


PNGS = {"blank": png(), "dotted": png((9, 9))}


def visit(key, status=200):
    return Visit(status, (Screenshot(key, 400, 400),))


def test_pixels_are_compared_and_not_bytes():
    assert changed_areas(png(), png(compress_level=0)) == ()


def test_changes_that_are_close_share_an_area_and_others_do_not():
    assert changed_areas(png(), png((100, 100), (120, 110), (300, 105), (0, 399))) == (
        Area(94, 94, 33, 23),
        Area(294, 99, 13, 13),
        Area(0, 393, 7, 7),
    )


def test_the_end_of_a_longer_page_is_a_change_even_if_it_is_blank():
    assert changed_areas(png(), png(size=(400, 500))) == (Area(0, 394, 400, 106),)


def test_very_many_changes_get_one_area():
    dots = [(x, y) for x in range(10, 400, 50) for y in range(10, 400, 50)]
    assert changed_areas(png(), png(*dots)) == (Area(4, 4, 363, 363),)


def test_links_that_one_side_has_come_before_the_others_and_alike_ones_count_once():
    before = ["/", "/about", "/tasks/1", "/old", "/find?q=a"]
    after = ["/about", "/tasks/2", "/tasks/3", "/find?q=b", "/new"]
    expected = ["/", "/named", "/new", "/old", "/about", "/tasks/2", "/find?q=b"]
    assert paths_to_open(["/", "/named"], before, after) == expected


@pytest.mark.parametrize(
    ("before", "after", "change"),
    [
        (visit("blank"), visit("blank"), "same"),
        (visit("blank"), visit("dotted"), "different"),
        (visit("blank"), visit("blank", 500), "different"),
        (visit("blank"), Visit(fault="It hangs."), "different"),
        (visit("blank"), Visit(is_download=True), "different"),
        (visit("blank", 404), visit("dotted"), "added"),
        (visit("blank"), visit("dotted", 404), "removed"),
        (visit("blank", 404), Visit(is_download=True), "not_compared"),
        (Visit(fault="It hangs."), Visit(fault="It hangs."), "not_compared"),
        (None, visit("blank"), "not_compared"),
    ],
)
def test_how_a_page_has_changed(before, after, change):
    assert ComparedPage.of("/", before, after, PNGS.get).change == change
