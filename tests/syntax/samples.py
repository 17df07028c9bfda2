"""Reads samples.txt, whose head describes its notation."""

import re
from dataclasses import dataclass
from pathlib import Path

from hashline_server.core.text.text import Text

ROW = re.compile(
    r"(?P<margin>..) \| ?(?P<code>.*?)(?:  ◀ (?P<dots>\.*)(?P<kind>\w+) (?:(?P<owner>\w+) » )?(?P<name>.*))?"
)


@dataclass
class Sample:
    path: str
    lines: list[str]
    blocks: dict[int, range | None]
    # Line, depth, kind, owner and name.
    outline: list[tuple[int, int, str, str, str]]

    def text(self, ending: str = "\n", last_ending: bool = True) -> Text:
        return Text((ending.join(self.lines) + ending * last_ending).encode())


def sections_of(name: str) -> list[tuple[str, str]]:
    """The path and the text of each section of a file beside this one."""
    sections = Path(__file__).with_name(name).read_text(encoding="utf-8").split("\n=== ")[1:]
    return [tuple(section.rstrip("\n").split("\n", 1)) for section in sections]


def _sample(path: str, section: str) -> Sample:
    rows = section.splitlines()
    sample = Sample(path, [], {}, [])
    for line, row in enumerate(map(ROW.fullmatch, rows)):
        sample.lines.append(row["code"])
        if margin := row["margin"].strip():
            sample.blocks[line] = None if margin == "-" else range(line, line + int(margin))
        if row["kind"]:
            sample.outline.append((line, len(row["dots"]), row["kind"], row["owner"] or "", row["name"]))
    return sample


SAMPLES = [_sample(*section) for section in sections_of("samples.txt")]
