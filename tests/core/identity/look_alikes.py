"""A file of look-alike blocks that knows each line's true identity, and changes at random."""

from dataclasses import dataclass
from itertools import count

BODIES = [
    ["    if not key:", "        return None", "    return key", ""],
    ["    if not key:", "        return None", "    log(key)", "    return key", ""],
    ["    return None", ""],
]


@dataclass(eq=False)
class Line:
    """Two lines are equal only if they are the same line."""

    text: str


class LookAlikes:
    """Each block has a heading of its own, over a body that many others have too."""

    def __init__(self, random, block_count):
        self._random, self._numbers = random, count()
        self.blocks = [self._new_block() for _ in range(block_count)]

    @property
    def lines(self):
        return [line for block in self.blocks for line in block]

    @property
    def data(self):
        return "".join(f"{line.text}\n" for line in self.lines).encode()

    def new_line(self):
        return Line(f"    step({next(self._numbers)})")

    def replace(self, old, new):
        """Gives the lines that are near the change."""
        index = next(index for index, block in enumerate(self.blocks) if old in block)
        near = self._near(index, index)
        self.blocks[index][self.blocks[index].index(old)] = new
        return near

    def change(self):
        """Makes one change, and gives the lines that are near it."""
        blocks, random = self.blocks, self._random
        index, other = random.randrange(len(blocks)), random.randrange(len(blocks))
        kind = random.choice(["edit", "insert", "delete", "move", "double"])
        near = self._near(*sorted([index, other if kind == "move" else index]))
        match kind:
            case "edit":
                self.replace(random.choice(blocks[index][1:]), self.new_line())
            case "insert":
                blocks.insert(index, self._new_block())
            case "delete" if len(blocks) > 3:
                del blocks[index]
            case "move":
                blocks.insert(other, blocks.pop(index))
            case "double":
                blocks[index][1:1] = [Line(line.text) for line in blocks[index][1:6]]
        return near

    def _near(self, first, last):
        return {line for block in self.blocks[max(first - 1, 0) : last + 2] for line in block}

    def _new_block(self):
        return list(map(Line, [f"def load{next(self._numbers)}(key):", *self._random.choice(BODIES)]))
