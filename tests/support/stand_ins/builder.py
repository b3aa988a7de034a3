"""Runs the model's commands, and prints as Claude Code 2.1 or mini-swe-agent 2.4, by its name."""

import json
import os
import subprocess
import sys
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen


class Claude:
    def __init__(self):
        self.task, self.url = sys.stdin.read(), os.environ["ANTHROPIC_BASE_URL"]
        self.line(type="system", subtype="init", tools=["Bash"])

    def line(self, **fields):
        print(json.dumps(fields), flush=True)

    def said(self, reply):
        for block in reply["content"]:
            self.line(type="assistant", message={**reply, "content": [block]})

    def ran(self, result):
        self.line(type="user", message={"role": "user", "content": [result]})

    def ended(self, text):
        self.line(type="result", subtype="success", is_error=False, result=text)


class Mini:
    def __init__(self):
        import yaml

        settings = yaml.safe_load(Path(sys.argv[-1].removeprefix("--config=")).read_text())
        self.task, self.url = settings["run"]["task"], settings["model"]["model_kwargs"]["api_base"]
        print(f"\nSystem:\nYou are helpful.\n\nUser:\n{self.task}", flush=True)

    def said(self, reply):
        spoken = (block for block in reply["content"] if block["type"] != "thinking")
        parts = (b.get("text") or f"```\n{b['input']['command']}\n```" for b in spoken)
        print(f"{'─' * 1000}\n\nmini-swe-agent (step 1, $0.00):", *parts, sep="\n", flush=True)

    def ran(self, result):
        print(f"\nTool:\n{result['content']}", flush=True)

    def ended(self, text):
        print(f"\nExit:\n{text if text == 'RepeatedFormatError' else ''}")


program = Claude() if sys.argv[0].endswith("claude") else Mini()
messages = [{"role": "user", "content": program.task}]
tools = [{"name": "Bash", "input_schema": {"type": "object"}}]
while True:
    body = {"model": "its-own-choice", "max_tokens": 64_000, "tools": tools, "messages": messages}
    try:
        reply = json.load(urlopen(f"{program.url}/v1/messages", json.dumps(body).encode()))
    except HTTPError as error:
        sys.exit(error.read().decode())
    reply["content"] = [block for block in reply["content"] if block.get("text") != ""]
    program.said(reply)
    last = reply["content"][-1]
    if last["type"] != "tool_use":
        program.ended(last["text"])
        break
    output = subprocess.getoutput(last["input"]["command"])
    program.ran(result := {"type": "tool_result", "tool_use_id": last["id"], "content": output})
    messages.append({"role": "assistant", "content": reply["content"]})
    messages.append({"role": "user", "content": [result]})
