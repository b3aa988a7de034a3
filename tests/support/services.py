"""The scripted model behind other fronts: as Bedrock, as Vertex, and for agent programs."""

import json
import struct
from base64 import b64encode
from io import BytesIO
from urllib.parse import unquote
from zlib import crc32

from tests.support import model

# Fields that the clouds and Claude Code add.
_THEIR_OWN = {"anthropic_version", "context_management"}


class Service(model.ScriptedModel):
    """It keeps each call as it came, in `calls`: the path, the headers and the body."""

    def __init__(self):
        super().__init__()
        self.RequestHandlerClass, self.calls = _Front, []
        self.url = self.env["ANTHROPIC_BASE_URL"]


class _Front(model._Handler):
    def do_POST(self):  # noqa: N802
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.calls.append((unquote(self.path), str(self.headers), body))
        if "anthropic_version" in body and "cache_control" in body:
            return self._refuse(model.Reply("cache_control: Extra inputs", status=400))
        plain = {"model": "named in the path"} | {k: body[k] for k in body.keys() - _THEIR_OWN}
        # Claude Code adds reminders between turns, which the scripted model would reject.
        plain["messages"] = [m for m in body["messages"] if m["role"] != "system"]
        content = json.dumps(plain).encode()
        self.rfile.close()
        self.rfile = BytesIO(content)
        self.headers.replace_header("content-length", str(len(content)))
        return super().do_POST()

    def _stream(self, reply, request):
        if not self.path.endswith("/invoke-with-response-stream"):
            return super()._stream(reply, request)
        self._begin(reply, "application/vnd.amazon.eventstream")
        events = model._events(reply, request, self.server)
        return self.wfile.writelines(map(_bedrock_frame, events))


def _bedrock_frame(event):
    fields = {b":event-type": b"chunk", b":message-type": b"event"}
    headers = b"".join(
        bytes([len(name)]) + name + struct.pack(">BH", 7, len(value)) + value
        for name, value in fields.items()
    )
    payload = json.dumps({"bytes": b64encode(json.dumps(event).encode()).decode()}).encode()
    sizes = struct.pack(">II", len(headers) + len(payload) + 16, len(headers))
    frame = sizes + struct.pack(">I", crc32(sizes)) + headers + payload
    return frame + struct.pack(">I", crc32(frame))
