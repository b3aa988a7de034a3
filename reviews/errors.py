"""The ways in which work ends early."""


class Problem(Exception):
    """Something that a person can act on. The message names the cause and is shown as it is."""


class NotAllowed(Problem):
    """It takes a role that this person does not have."""


class AgentStuck(Problem):
    """An agent cannot go on with this piece of work, though it could with another."""


class Interrupted(BaseException):
    """The work is no longer wanted here.

    Like KeyboardInterrupt it is no Exception, so code that turns a crash into a result lets it by.
    """
