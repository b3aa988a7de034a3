"""A scripted model that can be asked any number of times, in any order."""

import re
from threading import Event

from tests.support.model import Reply, call, report


class _Endless:
    def __init__(self, reply):
        self.popleft = lambda: reply


def keep_answering(model, outage=None):
    """The generator adds one file for its feature. Gives the list of the calls that cost money."""
    answered, outage = [], outage or Event()

    def generate(request):
        if not request["tools"]:
            return Reply("Hello")
        name = re.search(r"greet|f\d+\b", request["messages"][0]["content"])[0]
        if len(request["messages"]) == 1:
            return call("shell", command=f"echo 'name = 1' > {name}.py")
        return call("finish", notes="Added the file.")

    for role, answer in ((model.generator, generate), (model.judge, report())):

        def reply(request, answer=answer):
            if outage.is_set():
                return Reply(status=529)
            answered.append(request["model"])
            return answer(request)

        role.script = _Endless(reply)
    return answered
