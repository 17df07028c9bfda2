"""The features that work on one file. Each sample has a file that the daemon has not seen."""

import keyword
import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import chain

from benchmarks.errors import expect
from benchmarks.features.definitions import plain_functions
from benchmarks.features.plain_tools import find_word
from benchmarks.features.take import Take
from benchmarks.source import AN_HOUR, Source, content_of, save, verify
from benchmarks.systems.system import Replacement

READ_BY_NAME = "read by name in a file"
MOST_RENAMED_LINES = 200
OUTLINE_ROW = re.compile(r"^(\d+)(?:-\d+)? \w{3}│(.*)$", re.MULTILINE)


class NewFile:
    """The source's definitions in another order, and among them one more function, at `lines[start:stop]`."""

    def __init__(self, take: Take, source: Source) -> None:
        self._hashline = take.hashline
        self.name, self.function = take.rng.choice(plain_functions()).renamed("sought")
        others = take.rng.sample(source.definitions, len(source.definitions))
        place = take.rng.randrange(len(others))
        self.lines = [*chain(*others[:place]), *self.function, "", "", *chain(*others[place:])]
        self.start = sum(map(len, others[:place]))
        self.stop = self.start + len(self.function)
        self.path = f"file_{take.rng.getrandbits(48):x}.py"
        save(self._hashline.root / self.path, content_of(self.lines), AN_HOUR)

    def locate_function(self) -> str:
        return self._hashline.locate(self.path, self.start + 1, self.function)

    def verify(self, cause: str) -> None:
        verify(self._hashline.root / self.path, content_of(self.lines), cause)


def _read_by_name(take: Take, source: Source) -> None:
    file = NewFile(take, source)
    take.beside(lambda: find_word(take.hashline.root, file.name, file.path))
    page = take.timed("read", path=f"{file.path}#{file.name}")
    expect(take.hashline.lines(page) == file.function, page)


def _read_several_items(take: Take, source: Source) -> None:
    one, two, three = (NewFile(take, source) for _ in range(3))
    page = take.timed("read", paths=[f"{one.path}#{one.name}", f"{two.path}:101-140", f"{three.path}:1-40"])
    expect(take.hashline.lines(page) == one.function + two.lines[100:140] + three.lines[:40], page)


def _read_matches(take: Take, source: Source) -> None:
    file = NewFile(take, source)
    page = take.timed("read", path=f"{file.path} =~ {file.name}")
    expect(take.hashline.lines(page) == file.function, page)


def _search_with_block(take: Take, source: Source) -> None:
    file = NewFile(take, source)
    found = take.timed("search", pattern=file.name, path=file.path, block=True)
    expect(take.hashline.lines(found) == file.function, found)


def _search_over_lines(take: Take, source: Source) -> None:
    file = NewFile(take, source)
    found = take.timed("search", pattern=rf"{file.name}.*\n+.+", path=file.path, multiline=True)
    expect(list(filter(None, take.hashline.lines(found))) == list(filter(None, file.function))[:2], found)


def _substitute(take: Take, source: Source, regex: bool = False) -> None:
    """Renames a frequent word, whose lines a search has shown."""
    file = NewFile(take, source)
    counts = Counter(re.findall(r"\b[A-Za-z]\w{3,}\b", "\n".join(file.lines))).most_common()
    word = next(word for word, count in counts if count <= MOST_RENAMED_LINES and not keyword.iskeyword(word))
    pattern = re.compile(rf"\b{word}\b")
    take.hashline.call("search", pattern=pattern.pattern, path=file.path, limit=MOST_RENAMED_LINES)
    by_word = {"old": word, "new": f"{word}_new", "word": True}
    by_pattern = {"old": rf"\b({word})\b", "new": "${1}_new", "regex": True}
    take.timed(
        "edit", edits=[{"op": "substitute", "path": file.path, "all": True, **(by_pattern if regex else by_word)}]
    )
    file.lines = [pattern.sub(f"{word}_new", line) for line in file.lines]
    file.verify("a substitute")


def _indent(take: Take, source: Source) -> None:
    """Puts a function under an `if`."""
    file = NewFile(take, source)
    anchor, condition = file.locate_function(), "if __debug__:"
    insert = {"op": "insert", "path": file.path, "before": anchor, "lines": [condition]}
    take.timed("edit", edits=[insert, {"op": "indent", "path": file.path, "first": anchor, "block": True, "by": 1}])
    file.lines[file.start : file.stop] = [condition, *(f"    {line}" if line else "" for line in file.function)]
    file.verify("an indent")


def _move(take: Take, source: Source) -> None:
    file = NewFile(take, source)
    edit = {"op": "move", "path": file.path, "first": file.locate_function(), "block": True, "after": "$"}
    take.timed("edit", edits=[edit])
    file.lines = file.lines[: file.start] + file.lines[file.stop :] + file.function
    file.verify("a move")


def first_outline(take: Take, source: Source) -> None:
    _outline(take, NewFile(take, source))


def _outline_after_edit(take: Take, source: Source) -> None:
    file = NewFile(take, source)
    take.hashline.call("outline", path=file.path)
    file.lines[file.start] = file.function[0].replace(file.name, f"{file.name}_new")
    take.hashline.replace(file.path, Replacement(file.locate_function(), [file.lines[file.start]]))
    _outline(take, file)
    file.verify("an edit")


def _outline(take: Take, file: NewFile) -> None:
    outline = take.timed("outline", path=file.path)
    shown = OUTLINE_ROW.findall(outline)
    expect(shown and all(file.lines[int(number) - 1] == text for number, text in shown), outline)


FEATURES: dict[str, Callable[[Take, Source], None]] = {
    READ_BY_NAME: _read_by_name,
    "read of three items": _read_several_items,
    "read with `=~`": _read_matches,
    "search with `block`": _search_with_block,
    "search with `multiline`": _search_over_lines,
    "substitute over a file": _substitute,
    "substitute with `regex`": partial(_substitute, regex=True),
    "indent": _indent,
    "move": _move,
    "a file's first outline": first_outline,
    "outline after a one-line edit": _outline_after_edit,
}
