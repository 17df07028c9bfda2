"""The format of numbered rows and patches, which hashline and oh-my-pi share."""

import re
from abc import abstractmethod

from benchmarks.systems.system import System

HEADER = re.compile(r"^\[(.+)#([0-9A-F]{4})\]", re.MULTILINE)


class Patcher(System):
    """A system that takes patches."""

    @abstractmethod
    def read_numbered(self, path: str, offset: int, limit: int) -> str:
        """`[path#TAG]`, then `N:text` rows."""

    @abstractmethod
    def patch(self, text: str) -> str:
        """Gives the reply, which has a header for each file that changed."""


def tags_in(reply: str) -> dict[str, str]:
    return dict(HEADER.findall(reply))


def section(path: str, tag: str, hunks: list[str]) -> str:
    return "\n".join([f"[{path}#{tag}]", *hunks])


def put(place: str, lines: list[str]) -> str:
    return "\n+".join([f"PUT {place}:", *lines])
