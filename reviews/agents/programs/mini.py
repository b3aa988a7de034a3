"""mini-swe-agent as the generator. Its output is text, with a heading over each message."""

import re
from dataclasses import dataclass

import yaml

from reviews import limits
from reviews.agents.programs.base import Assignment, Invocation
from reviews.agents.session import Speaker, Transcript

_STEP = re.compile(r"(mini-swe-agent) \(step \d+, \$[\d.]+\):")
_SEPARATOR = re.compile("\N{BOX DRAWINGS LIGHT HORIZONTAL}{80,}")
_HEADINGS = {"Tool:": Speaker.TOOL, "User:": Speaker.HARNESS}
_EXIT = "Exit:"
# The reasons for which it gives up. Its exit code is 0 even then.
_GAVE_UP = ("RepeatedFormatError", "LimitsExceeded", "TimeExceeded")
_SUBMISSION = re.compile(r"```\w*\s+echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT\s+```")


@dataclass
class MiniSweAgent:
    transcript: Transcript
    fault: str = ""
    last_reply: str = ""
    _heading: str = ""
    _has_begun: bool = False

    def invocation(self, assignment: Assignment) -> Invocation:
        settings = {
            "run": {"task": assignment.task},
            # Its own cost limit is off, since the gateway enforces the budget.
            "agent": {"mode": "yolo", "confirm_exit": False, "cost_limit": 0},
            "environment": {"timeout": assignment.command_seconds},
            "model": {
                "model_name": f"anthropic/{assignment.model}",
                "cost_tracking": "ignore_errors",
                "model_kwargs": {
                    "api_base": assignment.gateway_url,
                    "api_key": "none",
                    "max_tokens": assignment.reply.tokens,
                    "timeout": 2 * limits.OUTAGE_SECONDS,
                },
            },
        }
        variables = {
            "MSWEA_CONFIGURED": "true",
            "MSWEA_SILENT_STARTUP": "1",
            # Do not retry, since the gateway already has.
            "MSWEA_MODEL_RETRY_STOP_AFTER_ATTEMPT": "1",
            # Otherwise litellm downloads its price list.
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
            "COLUMNS": "1000",
        }
        arguments = ["--config=mini.yaml", f"--config={assignment.folder / 'task.yaml'}"]
        return Invocation(arguments, variables, files={"task.yaml": yaml.safe_dump(settings)})

    def read(self, line: str) -> None:
        if step := _STEP.fullmatch(line):
            self.fault = ""  # Any earlier exit was only a command's output that looked like one.
            self._heading, self._has_begun, self.last_reply = step[1], True, ""
            self.transcript.begin(Speaker.MODEL, step[1])
        elif line == _EXIT:
            self._heading, self.last_reply = line, _SUBMISSION.sub("", self.last_reply)
        elif self._heading == _EXIT:
            self.fault = line if line in _GAVE_UP else self.fault
        elif not self._has_begun or _SEPARATOR.fullmatch(line):
            return  # Before the first step it only repeats the task.
        elif line in _HEADINGS:
            self._heading = line
            self.transcript.begin(_HEADINGS[line], "bash" if line == "Tool:" else "")
        else:
            self.transcript.write(f"{line}\n")
            if self._heading not in _HEADINGS:
                self.last_reply += f"{line}\n"
