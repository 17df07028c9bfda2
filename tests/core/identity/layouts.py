"""Files of duplicate bodies in many languages' layouts, which know each line's true identity."""

from itertools import count

from tests.core.identity.look_alikes import Line

# NAME tells one block from another. BODY stands for each of a few statements that all blocks draw on.
LAYOUTS = {
    "Python": "def NAME():\n    BODY\n",
    "Python, close": "def NAME():\n    BODY",
    "Python, nested": "class NAME:\n    def run(self):\n        if ready:\n            BODY\n\n    def stop(self):\n"
    "        BODY\n",
    "Python, decorated": "@route('NAME')\n@login_required\ndef view():\n    BODY\n",
    "Python, duplicate decorators": "@login_required\n@cached\ndef NAME():\n    BODY\n",
    "wrapped signature": "def NAME(\n    request,\n    user,\n) -> None:\n    BODY\n",
    "braces": "function NAME() {\n  BODY\n}\n",
    "Allman braces": "void NAME()\n{\n\tBODY\n}\n",
    "type above the name": "static int\nNAME(void)\n{\n\tBODY\n}\n",
    "Ruby": "def NAME\n  BODY\nend\n",
    "Makefile": "NAME:\n\tBODY\n",
    "TOML": "[NAME]\nBODY\n",
    "TOML, array": "[[bin]]\nname = 'NAME'\nBODY\n",
    "Markdown": "## NAME\n\nBODY\n\n### Example\n\nBODY\n",
    "YAML": "NAME:\n  steps:\n  - BODY",
    "YAML, list": "- name: NAME\n  with:\n    BODY",
    "JSON": '  "NAME": {\n    BODY\n  },',
    "JSON, name last": '  {\n    BODY\n    "name": "NAME"\n  },',
    "XML": "  <dependency>\n    <id>NAME</id>\n    BODY\n  </dependency>",
}
BODIES = [["check()", "run()"], ["check()", "run()"], ["check()", "log()", "run()"], ["run()"]]
CHANGES = ["swap", "move", "rename", "replace", "insert", "delete", "edit", "trade names"]


class Block:
    def __init__(self, layout, name, body):
        self.name, self.lines = name, []
        for row in layout.replace("NAME", name).split("\n"):
            self.lines += [Line(row.replace("BODY", each)) for each in (body if "BODY" in row else [""])]

    def rename(self, name):
        self.lines = [
            Line(line.text.replace(self.name, name)) if self.name in line.text else line for line in self.lines
        ]
        self.name = name

    def is_told_by_its_name(self, line):
        """Above the name, only a decorator is. Of other lines there, a new name looks like a new value."""
        above = self.lines[: self.lines.index(line) + 1]
        return line.text.startswith(("@", "[")) or any(self.name in each.text for each in above)


class DuplicateBodies:
    """The first and last block never change, so that every statement always has a duplicate."""

    def __init__(self, random, layout, block_count):
        self._random, self._layout, self._numbers = random, LAYOUTS[layout], count(10)
        edges = [self._new_block(BODIES[2]) for _ in range(2)]
        self.blocks = [edges[0], *(self._new_block() for _ in range(block_count)), edges[1]]

    @property
    def lines(self):
        return [line for block in self.blocks for line in block.lines]

    @property
    def data(self):
        return "".join(f"{line.text}\n" for line in self.lines).encode()

    def block_of(self, line):
        return next((block for block in self.blocks if line in block.lines), None)

    def change(self):
        blocks, random = self.blocks, self._random
        index, other = random.sample(range(1, len(blocks) - 1), 2)
        match random.choice(CHANGES):
            case "swap":
                blocks[index], blocks[other] = blocks[other], blocks[index]
            case "move":
                blocks.insert(other, blocks.pop(index))
            case "rename":
                blocks[index].rename(self._new_name())
            case "replace":
                blocks[index] = self._new_block()
            case "insert":
                blocks.insert(index, self._new_block())
            case "delete" if len(blocks) > 5:
                del blocks[index]
            case "edit":
                self.rewrite(random.choice([line for line in blocks[index].lines if "run()" in line.text] or [None]))
            case "trade names":
                # A name is all that tells two blocks apart, so each is then another block.
                one, two = blocks[index].name, blocks[other].name
                blocks[index], blocks[other] = self._new_block(name=two), self._new_block(name=one)

    def rewrite(self, line):
        """Gives the new line."""
        if block := self.block_of(line):
            indent = line.text.removesuffix(line.text.lstrip())
            new = block.lines[block.lines.index(line)] = Line(f"{indent}step({next(self._numbers)})")
            return new
        return None

    def _new_name(self):
        return f"name{next(self._numbers)}x"

    def _new_block(self, body=None, name=None):
        return Block(self._layout, name or self._new_name(), body or self._random.choice(BODIES))
