"""The two ways in which a call goes wrong."""


class Refused(Exception):
    """A system answered with an error. Its message is the exception's."""


class Failed(Exception):
    """A system gave a wrong answer, or none. This ends the run."""


def expect(is_right: object, answer: str) -> None:
    if not is_right:
        raise Failed(f"this answer is wrong:\n{answer[:1_000]}")
