"""A scripted model that can be asked any number of times, in any order."""

import re
from threading import Event

from tests.support.model import Reply, call, report


def keep_answering(model, outage=None):
    """The generator adds one file for its feature. Gives the list of the calls that cost money."""
    answered, outage = [], outage or Event()

    def generate(request):
        name = re.search(r"greet|f\d+\b", request["messages"][0]["content"])[0]
        if len(request["messages"]) == 1:
            return call("shell", command=f"echo 'name = 1' > {name}.py")
        return call("finish", notes="Added the file.")

    for role, answer in (
        (model.generator, generate),
        (model.judge, report()),
        (model.planner, None),
    ):

        def reply(request, answer=answer):
            if outage.is_set():
                return Reply(status=529)
            if "test of the connection" in request["messages"][0]["content"]:
                return call("read", path="README.md")
            answered.append(request["model"])
            return answer(request)

        role.otherwise = reply
    return answered
