"""The two ways in which a call goes wrong."""


class Refused(Exception):
    """A system answered with an error. Its message is the exception's."""


class Failed(Exception):
    """A system gave a wrong answer, or none. This ends the run."""
