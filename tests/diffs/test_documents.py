import re

from reviews.diffs.documents import as_html

HOSTILE = """\
# <script>alert(1)</script>

<img src="https://example.com/a.png"> ![<b>logo](https://example.com/b.png) ![r][pixel]
[run](javascript:alert(1)) [in](/sign-out/) [near](//example.com)
[out](https://example.com "x\u202e")

| a |
|--:|
| `<i>` |

```" onclick="x
<u>
```

[pixel]: https://example.com/c.png
"""


def test_a_document_runs_nothing_loads_nothing_and_links_only_outside():
    html = as_html(HOSTILE, set())
    assert set(re.findall(r"<(\w+)", html)) == {
        *("h4", "p", "span", "a", "code", "pre"),
        *("table", "thead", "tbody", "tr", "th", "td"),
    }
    attributes = re.findall(r' (\w+)="', "".join(re.findall("<[^>]*>", html)))
    assert set(attributes) == {"class", "href", "rel", "title"}
    assert re.findall(r'href="(.*?)"', html) == ["https://example.com"]
    assert "[Image: &lt;b&gt;logo (https://example.com/b.png)]" in html


def test_blocks_with_an_added_line_are_marked():
    html = as_html("# Title\n\nold\n\nsome\nnew\n\n- one\n- two\n\n```\ncode\n```\n", {6, 9, 12})
    assert re.findall(r'class="changed">([^<]*)', html) == ["some\nnew", "two", "code\n"]


def test_invisible_characters_are_shown():
    assert as_html("a\u202eb `c\u200b`", set()).count('class="unseen"') == 2
