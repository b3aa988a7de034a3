"""What a rendered page offers a person, as the requests that their browser would send."""

from dataclasses import dataclass

from bs4 import BeautifulSoup


@dataclass(frozen=True)
class Offer:
    label: str
    url: str
    fields: dict[str, str]
    # Whether a dialog asks for some text first.
    takes_text: bool = False

    @property
    def verb(self):
        return self.url.rstrip("/").rpartition("/")[2]


def offers_on(response):
    """Return the page's buttons: those that post at once, and those that open a dialog's form."""
    page = BeautifulSoup(response.text, "html.parser")
    found = []
    for button in page.select("main button:not([disabled])"):
        if button.find_parent(["dialog", "template"]):
            continue
        if url := button.get("data-post"):
            found.append(Offer(button.get_text(strip=True), url, {}))
        opens = button.get("data-open")
        form = page.select_one(f"dialog#{opens} form") if opens else button.find_parent("form")
        if form is None:
            continue
        inputs = form.select("input[type=hidden][value]")
        fields = {each["name"]: each["value"] for each in inputs}
        for name, value in button.attrs.items():
            if name.startswith("data-set-"):
                fields[name.removeprefix("data-set-")] = value
        if button.get("name"):
            fields[button["name"]] = button.get("value", "")
        found.append(Offer(button.get_text(strip=True), form["action"], fields, bool(opens)))
    return found


def offer(response, label):
    (found,) = (each for each in offers_on(response) if each.label == label)
    return found


def press(browser, chosen, **typed):
    return browser.post(chosen.url, chosen.fields | typed, headers={"HX-Request": "true"})


def text_of(response, selector="main"):
    """Return the words in a part of the page, leaving out its dialogs."""
    part = BeautifulSoup(response.text, "html.parser").select_one(selector)
    for hidden in part.select("dialog, template"):
        hidden.decompose()
    return " ".join(part.get_text().split())
