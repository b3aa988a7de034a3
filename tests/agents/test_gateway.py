import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection

import anthropic
import httpx2
import pytest

from reviews import limits
from reviews.agents.loopback import Answer, Endpoint
from reviews.agents.programs.gateway import Gateway
from reviews.agents.session import Effort, ReplySettings
from tests.support.agents import session_for
from tests.support.model import Reply, call, refusal

CALL = {"max_tokens": 64_000, "tools": [], "messages": [{"role": "user", "content": "Hello"}]}
PICTURE = {"type": "image", "source": {"type": "url", "url": "http://127.0.0.1/picture"}}


def test_a_streamed_reply_reads_the_same_through_the_sdk(model):
    model.generator.will(Reply("Hi", [("write", {"path": "é.py"})]))
    answer = Gateway(session_for()).answer({**CALL, "stream": True})
    response = httpx2.Response(200, text=answer.text, headers={"content-type": answer.content_type})
    http = httpx2.Client(transport=httpx2.MockTransport(lambda request: response))
    with anthropic.Anthropic(http_client=http).messages.stream(model="any", **CALL) as stream:
        reply = stream.get_final_message()
    assert (reply.content[1].text, reply.content[2].input) == ("Hi", {"path": "é.py"})
    assert reply.content[0].thinking == "Scripted thinking."
    assert (reply.stop_reason, reply.usage.output_tokens) == ("tool_use", 50)


def test_only_plain_fields_are_passed_on_and_the_projects_reply_settings_apply(model):
    model.generator.will(Reply("Hi"))
    asked = {"thinking": {"type": "enabled", "budget_tokens": 63_999}, "speed": "fast"}
    session = session_for(reply=ReplySettings(20_000, Effort.LOW))
    Gateway(session).answer(
        {**CALL, **asked, "output_config": {"effort": "max"}, "mcp_servers": []}
    )
    (request,) = model.generator.requests
    assert not request.keys() & {"speed", "mcp_servers"}
    assert (request["max_tokens"], request["thinking"]["budget_tokens"]) == (20_000, 10_000)
    assert request["output_config"] == {"effort": "low"}


def test_a_result_that_changes_its_form_with_its_cache_mark_keeps_the_thinking_valid(model):
    model.generator.will(*[call("shell")] * 3)
    gateway, messages, result = Gateway(session_for()), CALL["messages"], {}
    for _ in range(3):
        blocks = json.loads(gateway.answer({**CALL, "messages": messages}).text)["content"]
        result["content"] = "Done"
        marked = [{"type": "text", "text": "Done", "cache_control": {"type": "ephemeral"}}]
        result = {"type": "tool_result", "tool_use_id": blocks[2]["id"], "content": marked}
        said = {"role": "assistant", "content": [blocks[0], blocks[2]]}
        messages = [*messages, said, {"role": "user", "content": [result]}]
    assert str(model.generator.requests[2]).count("signature") == 2


def test_a_refusal_reaches_the_program_and_the_person_with_its_reason(model):
    model.generator.will(refusal("cyber", "It looks like malware."))
    gateway = Gateway(session_for())
    assert "It looks like malware." in gateway.answer({**CALL, "stream": True}).text
    assert str(gateway.rejection) == "The model refused to go on (cyber). It looks like malware."


@pytest.mark.parametrize(
    "body",
    [
        [],
        {**CALL, "max_tokens": -1},
        {**CALL, "tools": [{"type": "web_search_20250305", "name": "web_search"}]},
        {**CALL, "messages": [{"role": "user", "content": [{"content": [PICTURE]}]}]},
    ],
)
def test_a_call_that_is_unsound_or_reaches_out_is_refused_for_nothing(model, body):
    session = session_for()
    assert Gateway(session).answer(body).status == 400
    assert session.meter.calls == []


def test_an_outage_is_hidden_from_the_program_and_a_full_context_is_not(model):
    model.generator.will(Reply("prompt is too long", status=400), Reply(status=529), Reply("Hi"))
    gateway = Gateway(session_for())
    assert "prompt is too long" in json.loads(gateway.answer(CALL).text)["error"]["message"]
    assert (gateway.answer(CALL).status, gateway.rejection) == (200, None)


def test_a_persons_note_stays_where_it_was_given_and_outlasts_a_compaction(model):
    model.generator.will(*[call("shell")] * 4)
    gateway = Gateway(session_for(poll_notes=iter([[], ["Use tabs."], [], []]).__next__))
    messages = CALL["messages"]
    for _ in range(3):
        blocks = json.loads(gateway.answer({**CALL, "messages": messages}).text)["content"]
        result = {"type": "tool_result", "tool_use_id": blocks[2]["id"], "content": "Done"}
        said = {"role": "assistant", "content": [blocks[0], blocks[2]]}
        messages = [*messages, said, {"role": "user", "content": [result]}]
    gateway.answer({**CALL, "messages": [{"role": "user", "content": "A summary"}]})
    places = [
        [at for at, message in enumerate(request["messages"]) if "Use tabs." in str(message)]
        for request in model.generator.requests
    ]
    assert places == [[], [2], [2], [0]]


@pytest.mark.parametrize(
    ("method", "path", "body", "headers", "status"),
    [
        ("POST", "{}?beta=true", "{}", {}, 200),
        ("POST", "/v1/messages", "{}", {}, 404),
        ("POST", "{}/batches", "{}", {}, 404),
        ("GET", "{}", None, {}, 405),
        ("POST", "{}", "{", {}, 400),
        ("POST", "{}", None, {"content-length": str(limits.MB**2)}, 413),
    ],
)
def test_an_endpoint_takes_only_json_at_its_own_path(method, path, body, headers, status):
    listening = socket.create_server(("127.0.0.1", 0))
    endpoint = Endpoint(listening.getsockname()[1], "/v1/messages")

    def send():
        with closing(HTTPConnection("127.0.0.1", endpoint.port, timeout=5)) as connection:
            connection.request(method, path.format(endpoint.path), body, headers)
            with connection.getresponse() as response:
                return response.status

    with endpoint.serving(listening), ThreadPoolExecutor() as pool:
        sent = pool.submit(send)
        while not sent.done():
            endpoint.answer_next(lambda body: Answer(HTTPStatus.OK))
    assert sent.result() == status


def test_a_call_whose_caller_has_hung_up_is_not_answered():
    endpoint, answered = Endpoint(0), []
    ours, theirs = socket.socketpair()
    theirs.close()
    with ours:
        assert endpoint.wait_for_answer(CALL, ours).status == 503
    endpoint.answer_next(answered.append)
    assert answered == []
