"""Random files, random valid patches of them, and what each patch literally asks for."""

import random
import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import count

from benchmarks.agreement.material import PYTHON_METHODS, STYLES, Piece, Style
from benchmarks.systems.numbered import put

UNNAMED = ""
FIRST_STATEMENT = "block that is its body's first statement"


@dataclass(frozen=True)
class File:
    style: Style
    pieces: list[Piece]
    ending: str
    bom: str
    has_final_newline: bool

    @property
    def lines(self) -> list[str]:
        return [*self.style.head, *(line for piece in self.pieces for line in piece.lines), *self.style.tail]

    def number_of(self, index: int) -> int:
        """The number of a piece's first line."""
        return len(self.style.head) + sum(len(piece.lines) for piece in self.pieces[:index]) + 1

    def holding(self, pieces: list[Piece]) -> "File":
        """A blank last line exists only if it ends in a newline."""
        file = replace(self, pieces=pieces)
        return replace(file, has_final_newline=self.has_final_newline or not file.lines[-1])

    def content(self) -> bytes:
        return (self.bom + self.ending.join(self.lines) + self.ending * self.has_final_newline).encode()


class Chain:
    """A few files of one style, and patch after patch of them. `forms` counts what the last one used."""

    def __init__(self, name: str, rng: random.Random) -> None:
        self._name, self._rng, self._serials = name, rng, count()
        self._style = rng.choice(STYLES)
        self._registers: dict[str, list[Piece]] = {}
        self.forms: Counter[str] = Counter()
        self.files = {self._new_path(): self._new_file() for _ in range(rng.randint(1, 3))}

    def next_patch(self) -> dict[str, list[str]]:
        """The hunks for each path. Afterwards `files` is what they ask for."""
        self._registers.pop(UNNAMED, None)
        self.forms.clear()
        paths = self._rng.sample(list(self.files), self._rng.randint(1, len(self.files)))
        self.forms["several files"] += len(paths) > 1
        return {path: self._section(path) for path in paths}

    def _new_path(self) -> str:
        return f"{self._name}/file{next(self._serials)}{self._style.suffix}"

    def _new_file(self) -> File:
        rng = self._rng
        ending, bom = rng.choice(["\n", "\n", "\r\n"]), rng.choice(["", "", "", "\ufeff"])
        blank = File(self._style, [], ending, bom, has_final_newline=rng.random() < 0.7)
        return blank.holding(self._style.pieces(rng, rng.randint(4, 20)))

    def _section(self, path: str) -> list[str]:
        file, fate = self.files.pop(path), self._rng.random()
        self.forms.update(
            {
                "CRLF": file.ending != "\n",
                "BOM": bool(file.bom),
                "no final newline": not file.has_final_newline,
            }
        )
        if fate < 0.03:
            self.forms["REM"] += 1
            return ["REM"]
        hunks: list[str] = []
        if fate > 0.06:
            hunks, file = self._edited(file)
        if fate < 0.12:
            self.forms["MV"] += 1
            path = self._new_path()
            hunks.append(f"MV {path}")
        self.files[path] = file
        return hunks

    def _edited(self, file: File) -> tuple[list[str], File]:
        """Hunks may touch, but do not overlap. They leave two pieces, since one line shows no ending."""
        rng, size = self._rng, len(file.pieces)
        starts = sorted(rng.sample(range(size), rng.randint(1, min(4, size))))
        hunks: list[str] = []
        pieces = file.pieces[: starts[0]]
        for start, bound in zip(starts, [*starts[1:], size], strict=True):
            stop = min(start + rng.choice([1, 1, 1, 2, 3]), bound)
            may_cut = len(pieces) + size - stop >= 2
            hunk, new = self._hunk(file, start, stop, may_cut)
            hunks.append(hunk)
            self.forms[FIRST_STATEMENT] += file.style is PYTHON_METHODS and bool(re.match(r"\w+ >?2\*", hunk))
            pieces += new + file.pieces[stop:bound]
        if not file.style.tail and rng.random() < 0.15:
            hunk, new = self._put(">$", ">$", is_gap=True)
            hunks.append(hunk)
            pieces += new
        # Order matters only to registers, and to inserts at one gap.
        if all(re.match(r"PUT \d.*:\n", hunk) for hunk in hunks):
            rng.shuffle(hunks)
        return hunks, file.holding(pieces)

    def _hunk(self, file: File, start: int, stop: int, may_cut: bool) -> tuple[str, list[Piece]]:
        """A hunk on or beside the pieces from `start` up to `stop`, and what then stands in their place."""
        rng, old = self._rng, file.pieces[start:stop]
        first, last = file.number_of(start), file.number_of(stop) - 1
        is_block = len(old) == 1 and old[0].is_block
        spans = [("N.=M", f"{first}.={last}"), ("N.M", f"{first}.{last}")]
        spans += [("N", f"{first}")] * (first == last) + [("N*", f"{first}*")] * 2 * is_block
        match rng.choice(["replace", "replace", "before", "after", *["cut"] * may_cut]):
            case "replace":
                return self._put(*rng.choice(spans), is_gap=False)
            case "before":
                hunk, new = self._put("<N", f"<{first}", is_gap=True)
                return hunk, new + old
            case "after":
                gaps = [(">N", f">{last}")] + [(">N*", f">{first}*")] * is_block
                hunk, new = self._put(*rng.choice(gaps), is_gap=True)
                return hunk, old + new
        return self._cut(*rng.choice(spans), old), []

    def _cut(self, form: str, place: str, pieces: list[Piece]) -> str:
        # A second unnamed CUT would make an unnamed paste ambiguous.
        is_named = UNNAMED in self._registers or self._rng.random() < 0.5
        register = f" @{self._name}-{self._rng.randrange(3)}" if is_named else UNNAMED
        self._registers[register] = pieces
        self.forms[f"CUT {form}{' @name' * is_named}"] += 1
        return f"CUT {place}{register}"

    def _put(self, form: str, place: str, is_gap: bool) -> tuple[str, list[Piece]]:
        registers = [register for register in self._registers if register or is_gap]
        if registers and self._rng.random() < 0.4:
            register = self._rng.choice(registers)
            self.forms[f"PUT {form}{' @name' * bool(register)}"] += 1
            return f"PUT {place}{register}", self._registers[register]
        pieces = self._style.pieces(self._rng, self._rng.randint(1, 3))
        self.forms[f"PUT {form}:"] += 1
        return put(place, [line for piece in pieces for line in piece.lines]), pieces
