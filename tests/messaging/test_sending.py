import email
import email.policy
import io
import json
import socket
from pkgutil import resolve_name
from socketserver import StreamRequestHandler, TCPServer
from threading import Thread

import pytest
import requests
from apprise.utils.parse import parse_list

from reviews import limits
from reviews.errors import Problem
from reviews.messaging import apprise_script
from reviews.messaging.sending import Letter, Unavailable, send
from reviews.messaging.services import SERVICES, require_usable, service_of

LOUD = "@everyone <!channel> <at>Bob</at> [here](https://example.com) <b>now</b>"
LETTER = Letter(f"app: {LOUD}\nBcc: eve@example.com", (LOUD,), "https://example.org/a_b/#thread-1")
CHATS = {
    "Slack": "slack://T1JJ3T3L2/A1BRTD4JD/hunter2hunter2hunter2hun",
    "Discord": "discord://4174216298/hunter2",
    "Telegram": "tgram://123456789:hunter2/42",
    "Microsoft Teams": "workflows://example.com/abc123/hunter2",
    "Mattermost": "mmosts://example.com/hunter2",
}


@pytest.mark.parametrize(
    ("url", "why"),
    [
        ("dbus://", "not allowed"),
        ("syslog://hunter2", "not allowed"),
        ("https://example.com/hunter2", "not allowed"),
        ("json://example.com/hunter2 dbus://", "one address"),
        (CHATS["Slack"] + "?template=mine.json", "only these options: to"),
        (CHATS["Slack"] + "?to=a;template=mine.json", "only these options"),
        (CHATS["Slack"] + "?%74emplate=mine.json", "only these options"),
        (CHATS["Discord"] + "?ping=@everyone", "no options"),
        ("mailtos://ann:hunter2@example.com?pgpprv=mine.asc", "only these options"),
        ("ntfys://example.com/hunter2?attach=mine.txt", "only these options"),
        ("json://example.com/hunter2?redirect=yes", "no options"),
        ("slack://hunter2", "not a whole address"),
        ("tgram://1:", "not a whole address"),
    ],
)
def test_an_address_is_refused_without_being_quoted_or_logged(url, why, caplog):
    with pytest.raises(Problem, match=why) as refusal:
        require_usable(url, SERVICES)
    assert "hunter2" not in str(refusal.value)
    assert not caplog.records


@pytest.mark.parametrize("service", SERVICES, ids=lambda service: service.name)
def test_each_service_names_the_plugin_that_reads_its_schemes(service):
    plugin = resolve_name(f"apprise.plugins.{service.plugin}")
    assert set(parse_list(plugin.protocol, plugin.secure_protocol)) == set(service.schemes)


@pytest.fixture
def payload_for(monkeypatch):
    """Run the script in this process, and return the JSON that it would have posted."""
    posted = []

    def request(session, method, url, data, **options):
        posted.append(json.loads(data))
        response = requests.Response()
        response.status_code, response.raw = 200, io.BytesIO(b"ok")
        return response

    def payload_for(url):
        require_usable(url, SERVICES)
        service = service_of(url)
        given = {"plugin": service.plugin, "url": url, **LETTER.written_for(service)}
        monkeypatch.setattr("sys.stdin", io.StringIO(json.dumps(given)))
        assert apprise_script.main() == 0
        return posted.pop()

    monkeypatch.setattr(requests.Session, "request", request)
    return payload_for


@pytest.mark.parametrize("name", CHATS)
def test_a_chat_gets_no_mention_and_no_markup(name, payload_for):
    payload = json.dumps(payload_for(CHATS[name]))

    assert "everyone" in payload
    for markup in ("@everyone", "<!channel", "<at>", "<b>"):
        assert markup not in payload
    if name not in ("Slack", "Telegram"):  # These two read no Markdown links.
        assert "[here](" not in payload


def test_a_push_service_gets_the_text_as_it_is(payload_for):
    for url in ("ntfys://example.com/topic?token=tk_1", "gotifys://example.com/hunter2"):
        assert payload_for(url)["message"] == f"{LOUD}\n{LETTER.link}"


class MailHandler(StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 Hello\r\n")
        for command in self.rfile:
            if command.upper().startswith(b"DATA"):
                self.wfile.write(b"354 Go on\r\n")
                self.server.mail = b"".join(iter(self.rfile.readline, b".\r\n"))
            self.wfile.write(b"250 OK\r\n")


def test_mail_is_plain_text_and_gains_no_header():
    with TCPServer(("127.0.0.1", 0), MailHandler) as server:
        Thread(target=server.handle_request, daemon=True).start()
        port = server.server_address[1]
        send(LETTER, f"mailto://127.0.0.1:{port}?from=hw@example.com&to=ann@example.com", SERVICES)

    mail = email.message_from_bytes(server.mail, policy=email.policy.default)
    assert mail["Subject"] == f"app: {LOUD} Bcc: eve@example.com"
    assert mail["Bcc"] is None
    assert mail.get_content_type() == "text/plain"
    assert mail.get_content().splitlines() == [LOUD, LETTER.link]


def test_a_refusal_is_final_and_the_workers_own_passwords_stay_home(
    receiver, tmp_path, monkeypatch
):
    (tmp_path / "netrc").write_text("default login worker password hunter2")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    receiver.status = 404

    with pytest.raises(Problem, match=r"^The service answered 404\.$") as refusal:
        send(LETTER, receiver.url.replace("http", "json"), SERVICES)

    assert not isinstance(refusal.value, Unavailable)
    ((headers, _),) = receiver.posts
    assert "Authorization" not in headers


def test_a_server_that_says_nothing_is_given_up_on(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(limits, "DELIVERY_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(Unavailable, match="long"):
        send(LETTER, f"json://127.0.0.1:{silent.getsockname()[1]}", SERVICES)
