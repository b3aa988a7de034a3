import gzip
import html
import re
import subprocess

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from pytest_django.asserts import assertContains, assertNotContains

from reviews import limits
from reviews.diffs.files import key_of
from reviews.workflow import decide
from tests.support.sample import GOOD, SKIPPING, plan_with

NUMBERS = "".join(f"line {number}\n" for number in range(1, 101))


def files_on(page):
    return re.findall(r'class="file( folded)?" id="[\w-]+" data-path="([^"]*)"', page.text)


def paths_on(page):
    return [path for _, path in files_on(page)]


def more(client, page):
    return client.get(html.unescape(re.search(r'class="more" href="([^"]*)"', page.text)[1]))


def test_the_riskiest_files_come_first_and_generated_ones_last_and_folded(client, harness):
    harness.repo.commit(plan_with(0, files=["*.py"]))
    files = {
        **SKIPPING,
        "big.py": NUMBERS,
        "uv.lock": "x\n",
        "SPEC.md": "y\n",
        "tests/test_new.py": "pass\n" * 200,
    }
    page = client.get(harness.submit(files).get_absolute_url())
    assert files_on(page) == [
        ("", "SPEC.md"),
        ("", "tests/test_app.py"),
        ("", "big.py"),
        ("", "greet.py"),
        ("", "tests/test_new.py"),
        (" folded", "uv.lock"),
    ]
    for badge, count in (("protected", 1), ("unexpected", 1), ("test", 2), ("generated", 1)):
        assertContains(page, f'class="badge {badge}"', count=2 * count)


def test_a_source_file_and_its_tests_stand_together_where_the_riskier_belongs(client, harness):
    files = {
        **SKIPPING,
        "app.py": "NAME = 'app'\nMORE = 1\n",
        "big.py": NUMBERS * 2,
        "shop/cart.py": NUMBERS,
        "tests/test_cart.py": "pass\n",
    }
    assert paths_on(client.get(harness.submit(files).get_absolute_url())) == [
        *("tests/test_app.py", "app.py"),
        *("big.py", "shop/cart.py", "tests/test_cart.py", "greet.py"),
    ]


def test_a_file_that_is_listed_beside_one_in_another_folder_names_its_own(client, harness):
    files = {"shop/cart.py": NUMBERS, "shop/cart_test.py": "", "tests/test_cart.py": "pass\n"}
    page = client.get(harness.submit(files).get_absolute_url())
    assertContains(page, '<span>test_cart.py <small class="muted">tests/</small></span>')
    assertContains(page, "<span>cart_test.py</span>")


def test_the_rows_of_many_files_load_in_one_request(client, harness, monkeypatch):
    monkeypatch.setattr(limits, "FIRST_PAGE_ROWS", 1)
    monkeypatch.setattr(limits, "BATCH_FILES", 3)
    url = harness.submit({f"{n}.txt": f"file {n}\n" for n in range(5)}).current.get_absolute_url()
    batches, spans = zip(
        *re.findall(r'data-batch="(\d)" data-span="(.*?)"', client.get(url).text), strict=True
    )
    assert batches == ("0", "0", "0", "1")

    def load(*wanted):
        return client.get(f"{url}files/", {"spans": ",".join(wanted)})

    assert re.findall(r"file \d", load(*spans[:3]).text) == ["file 1", "file 2", "file 3"]
    assertContains(load(*spans), "too many rows", status_code=400)
    assert load("unknown-0-0").status_code == load(key_of("1.txt")).status_code == 404


def test_a_move_is_found_between_rounds_and_forgotten_when_its_other_end_goes(client, harness):
    block = "".join(f"a line that moves, number {n}\n" for n in range(3))
    harness.repo.commit({"a.txt": NUMBERS + block})
    first = harness.submit({"a.txt": NUMBERS, "b.txt": f"{'b' * 999}\n{block}"})
    assertContains(client.get(first.get_absolute_url()), "Moved to b.txt:2-4")
    decide.request_changes(first, 1, harness.user, "Elsewhere")
    url = harness.submit({"b.txt": "b" * 999, "c.txt": block}).get_absolute_url()
    assertContains(client.get(f"{url}?since=1"), "Moved from b.txt:2-4")
    assertContains(client.get(f"{url}?since=0"), "Moved to c.txt:1-3")


def test_a_branchs_latest_commits_are_listed_as_text(client, harness, monkeypatch):
    monkeypatch.setattr(limits, "COMMITS_SHOWN", 2)
    ids = [harness.repo.branch("greet", {"a.txt": name}, name) for name in ("One", "<b>Two")]
    round = harness.submit(GOOD, message="Three\n\nIts body").current
    page = client.get(round.get_absolute_url())
    assert re.findall(r"<li><code [^>]*>(\w+)</code> <bdi>(.*?)</bdi>", page.text) == [
        (ids[1][:8], "&lt;b&gt;Two"),
        (round.head[:8], "Three"),
    ]
    assertContains(page, "3 commits")
    assertContains(page, "Only the latest 2")


def test_markdown_up_to_a_size_can_be_seen_rendered(client, harness, monkeypatch):
    monkeypatch.setattr(limits, "RENDERED_MARKDOWN_BYTES", 20)
    url = harness.submit({"a.md": "*Hello*\n", "long.md": NUMBERS}).current.get_absolute_url()
    assertContains(client.get(url), ">Rendered<", count=1)
    assertContains(client.get(f"{url}files/{key_of('a.md')}/rendered/"), "<em>Hello</em>")
    assert client.get(f"{url}files/{key_of('long.md')}/rendered/").status_code == 404


def test_several_gaps_open_in_one_request_as_far_as_the_limit(client, harness, monkeypatch):
    harness.repo.commit({"a.txt": NUMBERS})
    url = harness.submit({"a.txt": NUMBERS.replace("line 50", "x")}).current.get_absolute_url()
    monkeypatch.setattr(limits, "ROWS_AT_ONCE", 50)
    gaps = {"gap": ["1-1-46", "54-54-47"], "show": ["1-46", "54-47"]}
    opened = client.get(f"{url}files/{key_of('a.txt')}/context/", gaps).text
    assert list(map(int, re.findall(r"line (\d+)", opened))) == [*range(1, 47), *range(54, 58)]
    assert re.findall(r'data-gap="(.*?)"', opened) == ["58-58-43"]


def test_a_long_file_loads_piece_by_piece(client, harness, monkeypatch):
    monkeypatch.setattr(limits, "FIRST_PAGE_ROWS", 20)
    monkeypatch.setattr(limits, "ROWS_AT_ONCE", 20)
    monkeypatch.setattr(limits, "BATCH_ROWS", 50)
    page = client.get(harness.submit({"long.txt": NUMBERS}).get_absolute_url())
    assertNotContains(page, "line 1<")
    first = more(client, page)
    second = more(client, first)
    last = more(client, second)
    lines = NUMBERS.splitlines()
    assert re.findall(r"line \d+", first.text) == lines[:20]
    assert re.findall(r"line \d+", second.text) == lines[20:70]
    assert re.findall(r"line \d+", last.text) == lines[70:]
    assertNotContains(last, 'class="more"')


@pytest.mark.parametrize(("rows_kept", "reads"), [(100, 0), (99, 1)])
def test_a_later_piece_reads_its_file_again_only_if_that_is_too_long_to_keep(
    client, harness, monkeypatch, rows_kept, reads
):
    monkeypatch.setattr(limits, "ROWS_KEPT_IN_MEMORY", rows_kept)
    url = f"{harness.submit({'a.txt': NUMBERS}).current.get_absolute_url()}files/{key_of('a.txt')}/"
    client.get(url, {"from": 20})

    with CaptureQueriesContext(connection) as queries:
        assertContains(client.get(url, {"from": 99}), "line 100<")

    assert sum("reviews_blob" in query["sql"] for query in queries) == reads


def test_rows_are_compressed_for_a_browser_that_accepts_it(client, harness):
    round = harness.submit({"a.txt": NUMBERS}).current
    url = f"{round.get_absolute_url()}files/{key_of('a.txt')}/"
    packed = client.get(url, headers={"Accept-Encoding": "gzip"})

    assert gzip.decompress(packed.content) == client.get(url).content


def test_two_long_files_that_are_read_in_turn_each_show_their_own_rows(
    client, harness, monkeypatch
):
    monkeypatch.setattr(limits, "ROWS_AT_ONCE", 20)
    files = {"a.txt": NUMBERS, "b.txt": NUMBERS.replace("line", "row")}
    url = harness.submit(files).current.get_absolute_url()

    for path in ("a.txt", "b.txt", "a.txt"):
        piece = client.get(f"{url}files/{key_of(path)}/", {"from": 20})
        assert re.findall(r"(?:line|row) \d+", piece.text) == files[path].splitlines()[20:]


def test_past_a_limit_the_page_says_so_and_gives_the_git_command(client, harness, monkeypatch):
    monkeypatch.setattr(limits, "DIFF_FILES", 1)
    monkeypatch.setattr(limits, "DIFF_FILE_BYTES", 5)
    round = harness.submit({"a b.txt": NUMBERS, "c.txt": ""}).current
    page = client.get(round.get_absolute_url())
    command = f"git diff {round.base[:12]} {round.head[:12]}"
    assertContains(page, "Only the first 1 file of 2")
    assertContains(page, html.escape(f"{command} -- 'a b.txt'"))


def test_a_gap_opens_in_part_and_leaves_gaps_for_the_rest(client, harness):
    harness.repo.commit({"a.txt": NUMBERS})
    url = harness.submit({"a.txt": f"top\n{NUMBERS}"}).current.get_absolute_url()
    assertContains(client.get(url), 'data-gap="4-5-97"')
    opened = client.get(f"{url}files/{key_of('a.txt')}/context/?gap=4-5-97&show=11-2").text
    assert re.findall(r'data-gap="([\d-]+)"|(line \d+)', opened) == [
        ("4-5-6", ""),
        ("", "line 10"),
        ("", "line 11"),
        ("12-13-89", ""),
    ]


def test_white_space_is_ignored_on_request_and_the_layout_is_remembered(client, harness):
    url = harness.submit({"app.py": "NAME  =  'app'\n"}).get_absolute_url()
    assertContains(client.get(f"{url}?w=1"), "Only white space has changed")
    assertContains(client.get(f"{url}?view=split"), 'class="pair"')
    assertContains(client.get(url), 'class="pair"')


def test_an_image_is_shown_before_and_after_and_can_run_no_script(client, harness):
    harness.repo.commit({"a.svg": "<svg/>"})
    page = client.get(harness.submit({"a.svg": "<svg><script/></svg>"}).get_absolute_url())
    urls = re.findall(r'<img src="(/projects[^"]*)"', page.text)
    before, after = (client.get(html.unescape(url)) for url in urls)
    assert (before.content, after["Content-Type"]) == (b"<svg/>", "image/svg+xml")
    assert after["Content-Security-Policy"].startswith("sandbox;")


def test_a_viewed_mark_lasts_while_the_file_stays_the_same(client, harness):
    round = harness.submit({"a.txt": "1\n", "b.txt": "2\n"}).current
    for name in ("a.txt", "b.txt"):
        client.post(f"{round.get_absolute_url()}files/{key_of(name)}/viewed/", {"viewed": "true"})
    url = harness.submit({"b.txt": "3\n"}).get_absolute_url()
    assert files_on(client.get(f"{url}?since=0")) == [(" folded", "a.txt"), ("", "b.txt")]


def test_a_later_round_shows_what_is_new_since_my_review_but_not_the_newer_base(client, harness):
    feature = harness.submit({"a.txt": "1\n"})
    decide.request_changes(feature, 1, harness.user, "More")
    harness.repo.commit({"from-main.txt": ""})
    harness.repo.git("rebase", "main", "greet")
    harness.repo.git("switch", "main")
    url = harness.submit({"b.txt": "2\n"}).get_absolute_url()
    assertContains(page := client.get(url), "which you last reviewed")
    assert paths_on(page) == ["b.txt"]
    assert paths_on(client.get(f"{url}?since=0")) == ["a.txt", "b.txt"]


def test_any_two_rounds_are_compared_on_request(client, harness):
    first = harness.submit({"a.txt": "1\n"}).current
    harness.submit({"b.txt": "2\n"})
    assertContains(client.get(f"{first.get_absolute_url()}?since=2"), "Making the diff")
    harness.work()
    assert paths_on(client.get(f"{first.get_absolute_url()}?since=2")) == ["b.txt"]
    assert client.get(f"{first.get_absolute_url()}?since=9").status_code == 404


def test_queries_do_not_grow_with_files_or_flags(client, harness):
    def queries(count):
        feature = harness.submit({f"{n}.txt": f"{n} of {count}\n" for n in range(count)})
        for number in range(count):
            harness.flag("No", f"{number}.txt", 1)
        with CaptureQueriesContext(connection) as made:
            client.get(f"{feature.get_absolute_url()}?since=0")
        return len(made)

    client.get("/")  # The first page of a session writes to it.
    assert queries(1) == queries(30)


@pytest.mark.parametrize("name", ["a\n<b>.txt", "\u202egpj.exe"])
def test_an_odd_name_shows_what_it_hides(client, harness, name):
    page = client.get(harness.submit({name: "x\n"}).get_absolute_url())
    assert re.search(r'<h3><a [^>]*>a?<span class="unseen" data-char="(LF|U\+202E)"', page.text)
    assertNotContains(page, "<b>.txt")


def test_one_command_checks_the_round_out(client, harness, live_server, tmp_path):
    round = harness.build("echo hello > greet.py").current
    host = live_server.url.removeprefix("http://")
    command = client.get(round.get_absolute_url(), HTTP_HOST=host).context["checkout_command"]
    subprocess.run(["sh", "-c", command], cwd=harness.repo.path, check=True, capture_output=True)
    assert (tmp_path / "app-greet-1/greet.py").read_text() == "hello\n"
    assert Client().get("/bundles/forged/").status_code == 403


def test_the_title_counts_what_waits_and_next_goes_round_the_inbox(client, harness):
    greet, part = harness.submit(GOOD), harness.submit({"part.py": ""}, "part")
    assertContains(client.get("/"), "<title>(2) Inbox")
    assert client.get(f"/next/?after={greet.pk}").url == part.get_absolute_url()
    assert client.get(f"/next/?after={part.pk}").url == greet.get_absolute_url()
    harness.merge("part")
    assert client.get(f"/next/?after={greet.pk}").url == "/"
