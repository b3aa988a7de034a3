"""A Messages API on loopback. It plays a script, and rejects what the real one would."""

import json
import re
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from threading import Event, Thread

from anthropic import types
from anthropic.types.message_create_params import MessageCreateParamsStreaming

KEY = "key-of-the-scripted-model"
USAGE = {"input_tokens": 100, "cache_creation_input_tokens": 200, "cache_read_input_tokens": 700}
OUTPUT_TOKENS = 50

_ERRORS = {
    400: "invalid_request_error",
    401: "authentication_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}
_BLOCKS = {
    "text": types.TextBlockParam,
    "tool_use": types.ToolUseBlockParam,
    "tool_result": types.ToolResultBlockParam,
}


@dataclass
class Reply:
    text: str = ""
    calls: list = field(default_factory=list)
    stop_reason: str = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    # "closed", "error" or "silent": how the stream breaks off after its content.
    breaks: str = ""


def call(tool, /, **arguments):
    return Reply(calls=[(tool, arguments)])


def report(failures=None, critical=(), scores=None, changes=()):
    """The judge's answer to whichever lines it was asked. `failures` and `scores` go by key."""

    def reply(request):
        lines = request["messages"][0]["content"].split("# The lines to answer\n\n")[1]
        keys = re.findall(r"^- ([\w.-]+)", lines.split("\n\n")[0], re.MULTILINE)
        answers = [
            {
                "key": key,
                "failures": (failures or {}).get(key, []),
                "reason": "Scripted.",
                "score": (scores or {}).get(key),
            }
            for key in keys
        ]
        return call(
            "report", critical_faults=list(critical), answers=answers, changes=list(changes)
        )

    return reply


def contract(*criteria, files=()):
    return call(
        "contract", scope="All of it", criteria=criteria, verification="Try it", files=files
    )


def plan(*features, **rest):
    """Each feature is its id, followed by those that it depends on."""
    listed = [
        {"id": ident, "title": ident.title(), "description": f"Build {ident}", "steps": ["See it"],
         "dependencies": needs, "files": []}
        for ident, *needs in map(str.split, features)
    ]  # fmt: skip
    return call("plan", **{"spec": "", "features": listed, **rest})


def failure(path, quote, problem="It is wrong."):
    return {"path": path, "quote": quote, "problem": problem}


class Role:
    """One agent's script, and the requests that it has made."""

    def __init__(self):
        self.script, self.requests = deque(), []

    def will(self, *replies):
        """Each is a Reply, or a function from the request to one."""
        self.script.extend(replies)

    @property
    def tasks(self):
        """The opening message of each conversation."""
        return [r["messages"][0]["content"] for r in self.requests if len(r["messages"]) == 1]

    @property
    def results(self):
        """The tool results in the latest conversation."""
        turns = [m["content"] for m in self.requests[-1]["messages"] if m["role"] == "user"]
        return [block for turn in turns if isinstance(turn, list) for block in turn]


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.generator, self.judge, self.drafter, self.planner = (Role() for _ in range(4))
        self.rejections, self.ids, self.closing = [], count(1), Event()
        self.env = {
            "ANTHROPIC_API_KEY": KEY,
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{self.server_port}",
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }
        Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if KEY not in f"{self.headers['authorization']} {self.headers['x-api-key']}":
            return self._refuse(Reply("invalid key", status=401))
        by_tool = {"report": self.server.judge, "assess": self.server.judge}
        by_tool |= {"propose": self.server.drafter, "plan": self.server.planner}
        roles = (by_tool[tool["name"]] for tool in request["tools"] if tool["name"] in by_tool)
        role = next(roles, self.server.generator)
        if fault := next(faults(request), "" if role.script else "the script has run out"):
            self.server.rejections.append(fault)
            return self._refuse(Reply(fault, status=400))
        role.requests.append(request)
        reply = role.script.popleft()
        reply = reply(request) if callable(reply) else reply
        return self._stream(reply, request) if reply.status == 200 else self._refuse(reply)

    def _refuse(self, reply):
        self._begin(reply, "application/json")
        self.wfile.write(json.dumps(_error(reply.status, reply.text or "Scripted.")).encode())

    def _stream(self, reply, request):
        self._begin(reply, "text/event-stream")
        for event in _events(reply, request["model"], self.server.ids):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())
        if reply.breaks == "silent":
            self.server.closing.wait()

    def _begin(self, reply, content_type):
        self.send_response(reply.status)
        for name, value in {"content-type": content_type, **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


def _error(status, message):
    return {
        "type": "error",
        "error": {"type": _ERRORS.get(status, "api_error"), "message": message},
    }


def _events(reply, model, ids):
    message = {"id": f"msg_{next(ids)}", "type": "message", "role": "assistant", "model": model}
    message |= {"content": [], "stop_reason": None, "usage": {**USAGE, "output_tokens": 1}}
    yield {"type": "message_start", "message": message}
    blocks = [({"type": "text", "text": ""}, "text_delta", "text", reply.text)]
    for name, arguments in reply.calls:
        start = {"type": "tool_use", "id": f"toolu_{next(ids)}", "name": name, "input": {}}
        blocks.append((start, "input_json_delta", "partial_json", json.dumps(arguments)))
    for index, (start, kind, key, content) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        for at in range(0, len(content), 200):
            delta = {"type": kind, key: content[at : at + 200]}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    if reply.breaks == "error":
        yield _error(529, "Overloaded")
    if not reply.breaks:
        delta = {"stop_reason": reply.stop_reason or ("tool_use" if reply.calls else "end_turn")}
        yield {"type": "message_delta", "delta": delta, "usage": {"output_tokens": OUTPUT_TOKENS}}
        yield {"type": "message_stop"}


def faults(request):
    """Why the API would answer 400. The SDK's own types say which fields exist."""
    yield from _misfits(request, MessageCreateParamsStreaming)
    for tool in request["tools"]:
        yield from _misfits(tool, types.ToolParam)
        if tool.get("strict") and _is_open(tool["input_schema"]):
            yield f"the strict tool {tool['name']} must set additionalProperties to false"
    messages = request["messages"]
    if {messages[0]["role"], messages[-1]["role"]} != {"user"}:
        yield "a conversation must begin and end with the user"
    unanswered = []
    for message in messages:
        content = message["content"]
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        if not blocks or any(b["type"] == "text" and not b["text"].strip() for b in blocks):
            yield "content must not be empty"
        for block in blocks:
            yield from _misfits(block, _BLOCKS[block["type"]])
        answered = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        if sorted(answered) != sorted(unanswered):
            yield "each tool_use needs one tool_result in the next message"
        unanswered = [block["id"] for block in blocks if block["type"] == "tool_use"]


def _misfits(value, kind):
    for name in value.keys() - kind.__annotations__.keys():
        yield f"{name}: extra inputs are not permitted"


def _is_open(schema):
    if not isinstance(schema, dict):
        return isinstance(schema, list) and any(map(_is_open, schema))
    is_open = schema.get("type") == "object" and schema.get("additionalProperties") is not False
    return is_open or any(map(_is_open, schema.values()))
