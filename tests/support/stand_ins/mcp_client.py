"""Claude Code 2.1 with an MCP server. It follows ~/plan.json, and keeps what it saw beside that."""

import json
import os
import sys
import time
from pathlib import Path
from urllib.request import urlopen

flags = dict(argument.partition("=")[::2] for argument in sys.argv[1:])
url = json.loads(Path(flags["--mcp-config"]).read_text())["mcpServers"]["harness"]["url"]
plan = json.loads((Path.home() / "plan.json").read_text())


def line(**fields):
    print(json.dumps(fields), flush=True)


def keep(**more):
    seen.update(more)
    (draft := Path.home() / "draft.json").write_text(json.dumps(seen))
    draft.replace(Path.home() / "seen.json")  # Whole, even if it is ended just now.


def rpc(method, **params):
    body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return json.load(urlopen(url, json.dumps(body).encode()))


seen = {"flags": flags, "env": dict(os.environ), "pid": os.getpid(), "answers": []}
keep(task=sys.stdin.read(), system=Path(flags["--system-prompt-file"]).read_text())
if "crash" in plan:
    sys.exit(plan["crash"])
assert rpc("server/discover")["error"]["code"] == -32601
assert rpc("initialize")["result"]["capabilities"] == {"tools": {}}
keep(tools=rpc("tools/list")["result"]["tools"], folder=list(map(str, Path().iterdir())))
names = [f"mcp__harness__{tool['name']}" for tool in seen["tools"]]
line(type="system", subtype="init", tools=plan.get("tools", names))
usage = {"input_tokens": 100, "cache_read_input_tokens": 700, "output_tokens": 1}
for number, (name, arguments) in enumerate(plan["calls"]):
    content = [{"type": "text", "text": f"I will {name}."}]
    line(type="assistant", message={"id": f"msg_{number}", "content": content, "usage": usage})
    keep(answers=[*seen["answers"], rpc("tools/call", name=name, arguments=arguments)["result"]])
time.sleep(plan.get("sleep", 0))
ending = {"subtype": "success", "is_error": False, "total_cost_usd": 0.25, "usage": usage}
line(type="result", **ending | plan.get("result", {}))
