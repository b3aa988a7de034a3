"""A toolbox as an MCP server: just enough JSON-RPC to list its tools and call them."""

import json
from base64 import b64encode
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, Generic

from reviews.agents.loopback import Answer
from reviews.agents.session import Session
from reviews.agents.toolbox import Context, Toolbox
from reviews.agents.tools import Tool

NAME = "harness"
_PROTOCOL = "2025-06-18"
_NO_SUCH_METHOD = {"code": -32601, "message": "Method not found"}
# Tells Claude Code to exit without another model call. Other clients ignore it.
_END_TURN = {"_meta": {"claude/endTurn": True}}


@dataclass
class ToolServer(Generic[Context]):
    session: Session
    box: Toolbox[Context]
    # The call of a final tool, after which no other is carried out.
    final_call: Tool[Context] | None = None

    def answer(self, body: object) -> Answer:
        match body:
            case {"id": ident, "method": str(method), **rest}:
                result = self._result(method, rest.get("params"))
                payload = {"error": _NO_SUCH_METHOD} if result is None else {"result": result}
                return Answer(HTTPStatus.OK, json.dumps({"jsonrpc": "2.0", "id": ident, **payload}))
            case {"method": str()}:  # A notification.
                return Answer(HTTPStatus.ACCEPTED)
        return Answer(HTTPStatus.BAD_REQUEST)

    def _result(self, method: str, params: Any) -> dict[str, Any] | None:
        match method, params:
            case "initialize", _:
                return {
                    "protocolVersion": _PROTOCOL,
                    "capabilities": {"tools": {}},
                    "serverInfo": {"name": NAME, "version": "1"},
                }
            case "ping", _:
                return {}
            case "tools/list", _:
                return {"tools": list(map(_listing, self.box.definitions()))}
            case "tools/call", {"name": str(name)}:
                return self._call(name, params.get("arguments") or {})
        return None

    def _call(self, name: str, arguments: object) -> dict[str, Any]:
        if self.final_call:
            return {"content": [_text("Your work has ended.")], "isError": True, **_END_TURN}
        used = self.box.use(self.session, name, arguments)
        content = [_text(used.answer)]
        if used.picture:
            data = b64encode(used.picture).decode()
            content.append({"type": "image", "mimeType": "image/png", "data": data})
        if used.tool and used.tool.final:
            self.final_call = used.tool
            return {"content": content, **_END_TURN}
        notes = map(_text, self.session.new_notes())
        return {"content": [*content, *notes], "isError": used.tool is None}


def _listing(tool: dict[str, Any]) -> dict[str, Any]:
    schema = tool["input_schema"]
    return {"name": tool["name"], "description": tool["description"], "inputSchema": schema}


def _text(text: str) -> dict[str, str]:
    return {"type": "text", "text": text}
