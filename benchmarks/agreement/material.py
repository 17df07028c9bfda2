"""What the random files are made of."""

import random
from typing import NamedTuple


class Piece(NamedTuple):
    """Lines that hunks take or leave together, so that code stays valid. Several lines are a block."""

    lines: tuple[str, ...]

    @property
    def is_block(self) -> bool:
        return len(self.lines) > 1


class Style(NamedTuple):
    """A kind of file. In a template, `$` becomes a random number. No hunk touches `head` or `tail`."""

    suffix: str
    templates: list[str]
    head: tuple[str, ...] = ()
    tail: tuple[str, ...] = ()

    def pieces(self, rng: random.Random, count: int) -> list[Piece]:
        texts = [text.replace("$", str(rng.randrange(10**6))) for text in rng.choices(self.templates, k=count)]
        return [Piece(tuple(text.split("\n"))) for text in texts]


PROSE = Style(
    ".txt",
    [
        *["line $", "  indented $", "\ttabbed $", "trailing $ \t", "naïve 日本語 🙂 $", "form\ffeed\u2028$"],
        *["- item $", "+ item $", "PUT $:", "[a.txt#1A2B] $", "\\n &amp; $", "", "", " ", "}", "again"],
    ],
)
PYTHON = Style(
    ".py",
    [
        "def f$(a):\n    b = a + $\n\n    return b",
        "@cached($)\ndef g$():\n    return $",
        "class C$:\n    x = $\n\n    def m$(self):\n        pass",
        "if a$:\n    b = $\nelse:\n    c = $",
        "table$ = {\n    'key': $,\n}",
        *["x$ = 1", "", ""],
    ],
)
PYTHON_METHODS = Style(
    ".py",
    ["    def m$(self):\n        return $", "    async def n$(self):\n        await x$", "    y$ = 1"],
    head=("class Outer:",),
    tail=("    last = True",),
)
TYPESCRIPT = Style(
    ".ts",
    [
        "export function f$(a: number) {\n  return a + $;\n}",
        "interface I$ {\n  key$: string;\n}",
        "const g$ = () => {\n  if (a$) {\n    b$();\n  }\n};",
        *["let x$ = 1;", "", ""],
    ],
)
RUST = Style(".rs", ["fn f$() -> u32 {\n    $\n}", "#[derive(D$)]\nstruct S$ {\n    a$: u8,\n}", "use m$::a;", ""])
GO = Style(
    ".go",
    ["func f$() int {\n\treturn $\n}", "type T$ struct {\n\ta$ int\n}", "var x$ = 1", ""],
    head=("package main",),
)
JSON = Style(
    ".json",
    ['  "a$": {\n    "b": $\n  },', '  "c$": [\n    $\n  ],', '  "d$": null,'],
    head=("{",),
    tail=('  "last": true', "}"),
)
MARKDOWN = Style(".md", ["## Title $\n\nText $.", "## Title $\n- item $\n\n### Part $\nText $."])

STYLES = [PROSE, PROSE, PROSE, PYTHON, PYTHON_METHODS, TYPESCRIPT, RUST, GO, JSON, MARKDOWN]
