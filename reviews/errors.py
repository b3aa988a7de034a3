"""The exceptions that end work early."""


class Problem(Exception):
    """Something that a person can act on. The message names the cause and is shown as it is."""


class NotAllowed(Problem):
    """The action needs a role that this person does not have."""


class AgentStuck(Problem):
    """An agent cannot go on with this piece of work, though it could with another."""


class Interrupted(BaseException):
    """The work has been stopped, or this worker should no longer be doing it.

    Like KeyboardInterrupt, it does not derive from Exception, so code that turns a crash into a
    result does not catch it.
    """
