"""Just enough of a browser to read a page, follow its links and submit its forms."""

from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.error import HTTPError
from urllib.parse import urlencode, urljoin
from urllib.request import ProxyHandler, build_opener


class Failure(Exception):
    """Something that a user would call broken."""


@dataclass
class Control:
    """A link or a form."""

    kind: str
    method: str
    target: str
    label: str = ""
    card: str = ""
    fields: dict[str, str] = field(default_factory=dict)

    def __str__(self):
        return f'the "{self.label.strip()}" {self.kind} ({self.method} {self.target})'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.controls = []
        self.columns = {}  # by card title
        self.tag = self.column = self.card = ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tag, attrs = tag, dict(attrs)
        if tag == "section":
            self.column = attrs.get("id", "")
        elif tag in ("a", "link"):
            self.controls.append(Control("link", "GET", attrs["href"], attrs.get("rel", "")))
        elif tag == "form":
            method = attrs.get("method", "get").upper()
            self.controls.append(Control("button", method, attrs["action"], card=self.card))
        elif tag == "input" and "name" in attrs:
            self.controls[-1].fields[attrs["name"]] = attrs.get("value") or "Anything"

    def handle_endtag(self, tag):
        self.tag = ""
        if tag == "article":
            self.card = ""

    def handle_data(self, text):
        if self.tag == "h3":
            self.card = text.strip()
            self.columns[self.card] = self.column
        elif self.tag in ("a", "button"):
            self.controls[-1].label += text

    def button(self, label, card=""):
        for control in self.controls:
            if (control.label.strip(), control.card) == (label, card):
                return control
        raise Failure(f'There is no "{label}" button on {card or "the page"}.')


class Browser:
    def __init__(self, url):
        self.url = url
        self.opener = build_opener(ProxyHandler({}))  # a proxy could not reach our loopback

    def home(self):
        return self.use(Control("page", "GET", "/", "Task board"))

    def use(self, control, **typed):
        url, data = urljoin(self.url, control.target), urlencode(control.fields | typed)
        if control.method == "GET" and data:
            url = f"{url}?{data}"
        try:
            with self.opener.open(
                url, data.encode() if control.method == "POST" else None, 10
            ) as got:
                is_html = got.headers.get_content_type() == "text/html"
                return Page(got.read().decode() if is_html else "")
        except HTTPError as error:
            raise Failure(f"{control} leads nowhere: {error.code} {error.reason}") from None
        except OSError as error:
            raise Failure(f"{control} got no answer: {error}") from None
