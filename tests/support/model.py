"""A Messages API on loopback. It plays a script, and rejects what the real one would."""

import json
import re
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from threading import Event, Thread

from tests.support import messages_api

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


@dataclass
class Reply:
    text: str = ""
    calls: list = field(default_factory=list)
    stop_reason: str = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    # "closed", "overloaded", "error" or "silent": how the stream breaks off after its content.
    breaks: str = ""
    # Every reply begins with thinking. Its text is sent only if the request asks to see it.
    thinking: str = "Scripted thinking."
    thinking_tokens: int = 0
    stop_details: dict | None = None


def call(tool, /, **arguments):
    return Reply(calls=[(tool, arguments)])


def refusal(category, explanation):
    details = {"type": "refusal", "category": category, "explanation": explanation}
    return Reply(stop_reason="refusal", stop_details=details)


def report(failures=None, critical=(), scores=None, changes=(), steps=None, not_fixed=()):
    """The judge's answer to whichever lines it was asked. `failures` and `scores` go by key.

    Unless it is told otherwise, it cites nothing for any step, and finds all that is earlier fixed.
    """

    def reply(request):
        asked, _, lines = request["messages"][0]["content"].partition("# The lines to answer\n\n")
        numbers = re.findall(r"^(\d+)\. ", asked.partition("these steps work:")[2], re.MULTILINE)
        uncited = [{"number": int(number), "code": [], "tests": []} for number in numbers]
        earlier = [
            {"id": ident, "reason": "Scripted.", "is_fixed": ident not in not_fixed}
            for ident in re.findall(r"^((?:finding|flag) \d+)[ ,]", lines, re.MULTILINE)
        ]
        keys = re.findall(r"^- ([\w.-]+)", lines.split("\n\n")[0], re.MULTILINE)
        answers = [
            {
                "key": key,
                "findings": (failures or {}).get(key, []),
                "reason": "Scripted.",
                "score": (scores or {}).get(key),
            }
            for key in keys
        ]
        return call(
            "report", critical_faults=list(critical), answers=answers, changes=list(changes),
            steps=uncited if steps is None else steps, earlier=earlier,
        )  # fmt: skip

    return reply


def rule(refuted=()):
    """The second look's answer. It upholds every fault but those with these numbers."""

    def reply(request):
        faults = request["messages"][0]["content"].rpartition("# The faults to rule on")[2]
        numbers = map(int, re.findall(r"^(\d+)\. Under ", faults, re.MULTILINE))
        rulings = [
            {"number": n, "reason": "Scripted.", "stands": n not in refuted} for n in numbers
        ]
        return call("rule", rulings=rulings)

    return reply


def contract(*criteria, files=(), **rest):
    terms = {"scope": "All of it", "criteria": criteria, "verification": "Try it", "files": files}
    return call("contract", **terms, **rest)


def plan(*features, **rest):
    """Each feature is its id, followed by those that it depends on."""
    listed = [
        {"id": ident, "title": ident.title(), "description": f"Build {ident}", "steps": ["See it"],
         "dependencies": needs, "files": []}
        for ident, *needs in map(str.split, features)
    ]  # fmt: skip
    return call("plan", **{"spec": "", "features": listed, **rest})


def failure(path, quote, problem="It is wrong.", level="fault", **proof):
    return {"path": path, "quote": quote, "problem": problem, "level": level, **proof}


class Role:
    """One agent's script, and the requests that it has made."""

    def __init__(self, otherwise=None):
        """`otherwise` answers once the script has run out. Without it, that fails the test."""
        self.script, self.requests, self.otherwise = deque(), [], otherwise

    def will(self, *replies):
        """Each is a Reply, or a function from the request to one."""
        self.script.extend(replies)

    @property
    def tasks(self):
        """The opening message of each conversation."""
        return [
            _text(r["messages"][0]["content"]) for r in self.requests if len(r["messages"]) == 1
        ]

    @property
    def results(self):
        """The tool results in the latest conversation."""
        turns = [m["content"] for m in self.requests[-1]["messages"] if m["role"] == "user"]
        blocks = (block for turn in turns if isinstance(turn, list) for block in turn)
        return [b | {"content": _text(b["content"])} for b in blocks if b["type"] == "tool_result"]


def _text(content):
    """Return content that is one block of text as a string. The gateway sends it as a block."""
    is_one_block = isinstance(content, list) and len(content) == 1
    return content[0].get("text", content) if is_one_block else content


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.generator, self.judge, self.drafter, self.planner = (Role() for _ in range(4))
        self.second_look = Role(otherwise=rule())
        # A provider's own gaps: each is a test of a request, and the error that it then answers.
        self.gaps = []
        # With a window, usage is counted from the request, and a longer request is refused.
        self.window = None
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
        by_tool |= {"rule": self.server.second_look, "reply": self.server.judge}
        names = (tool["name"] for tool in request.get("tools", []))
        role = next((by_tool[name] for name in names if name in by_tool), self.server.generator)
        for applies, error in self.server.gaps:
            if applies(request):
                return self._refuse(error)
        if self.server.window and messages_api.input_tokens(request) > self.server.window:
            return self._refuse(Reply("prompt is too long", status=400))
        can_answer = role.script or role.otherwise
        if fault := next(
            messages_api.faults(request), "" if can_answer else "the script has run out"
        ):
            self.server.rejections.append(fault)
            return self._refuse(Reply(fault, status=400))
        role.requests.append(request)
        reply = role.script.popleft() if role.script else role.otherwise
        reply = reply(request) if callable(reply) else reply
        return self._stream(reply, request) if reply.status == 200 else self._refuse(reply)

    def _refuse(self, reply):
        self._begin(reply, "application/json")
        self.wfile.write(json.dumps(_error(reply.status, reply.text or "Scripted.")).encode())

    def _stream(self, reply, request):
        self._begin(reply, "text/event-stream")
        for event in _events(reply, request, self.server):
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


def _events(reply, request, server):
    usage = {"input_tokens": messages_api.input_tokens(request)} if server.window else USAGE
    message = {"id": f"msg_{next(server.ids)}", "type": "message", "role": "assistant"}
    message |= {"model": request["model"], "content": [], "stop_reason": None}
    yield {"type": "message_start", "message": message | {"usage": usage | {"output_tokens": 1}}}
    # Thinking counts towards the size of the reply, and may leave no room for anything else.
    written = reply.thinking_tokens + OUTPUT_TOKENS
    is_cut_short = written > request["max_tokens"]
    blocks = _blocks(reply, request, server.ids)[: 1 if is_cut_short else None]
    for index, (start, deltas) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield from ({"type": "content_block_delta", "index": index, "delta": d} for d in deltas)
        yield {"type": "content_block_stop", "index": index}
    if reply.breaks in ("overloaded", "error"):
        yield _error(529, "Overloaded") if reply.breaks == "overloaded" else _error(500, "Internal")
    if not reply.breaks:
        reason = reply.stop_reason or ("tool_use" if reply.calls else "end_turn")
        delta = {"stop_reason": "max_tokens" if is_cut_short else reason}
        delta["stop_details"] = reply.stop_details
        usage = {"output_tokens": min(written, request["max_tokens"])}
        yield {"type": "message_delta", "delta": delta, "usage": usage}
        yield {"type": "message_stop"}


def _blocks(reply, request, ids):
    """Return how each block of a reply starts, and the deltas that fill it."""

    def pieces(kind, key, text):
        return [{"type": kind, key: text[at : at + 200]} for at in range(0, len(text), 200)]

    is_shown = request.get("thinking", {}).get("display") == "summarized"
    thinking = reply.thinking if is_shown else ""
    signed = {"type": "signature_delta", "signature": messages_api.signature(request, thinking)}
    blocks = [
        (
            {"type": "thinking", "thinking": "", "signature": ""},
            [*pieces("thinking_delta", "thinking", thinking), signed],
        ),
        ({"type": "text", "text": ""}, pieces("text_delta", "text", reply.text)),
    ]
    for name, arguments in reply.calls:
        start = {"type": "tool_use", "id": f"toolu_{next(ids)}", "name": name, "input": {}}
        blocks.append((start, pieces("input_json_delta", "partial_json", json.dumps(arguments))))
    return blocks
