"""However a file was saved, an edit of one line leaves every other byte, and undo gives the original."""

import codecs
import itertools
from typing import NamedTuple

import pytest

from tests.reliability.forms import IS_LONG

# Each has one line to edit, with `42` in it.
SAMPLES = {
    "prices.csv": ["name,price", '"Crème, brûlée",42', '"two', 'lines",7', ",", "thé,3"],
    "excel.csv": ["sep=;", "Preise für März;;", ";;", 'Käse;42;"1.234,50 €"', "Öl;3;=B3*2"],
    "table.tsv": ["name\tprice\t", "café\t42\t", "\t\t", "thé\t3\t"],
    "module.py": ["# Café", "def answer():", "\treturn 42", "\f", "print(answer())"],
    "data.json": ["{", '  "café": 42,', '  "escaped": "\\u00e9\\r\\n"', "}"],
    "config.yaml": ["answer: 42", "text: |", "  café", "", "  thé"],
    "notes.md": ["# Café", "", "a hard break  ", "no\u00a0break – “quoted”", "the answer is 42"],
    "page.html": ["<!doctype html>", "<p>caf&eacute; café", "<p>42 &amp; more</p>"],
    "run.bat": ["@echo off", "rem café", "set ANSWER=42", "echo %ANSWER%"],
    "Makefile": ["# café", "all:", "\techo 42 \\", "\t  done"],
}


class Encoding(NamedTuple):
    codec: str
    bom: bytes = b""
    is_named: bool = False


ENCODINGS = {
    "utf-8": Encoding("utf-8"),
    "utf-8 with a BOM": Encoding("utf-8", codecs.BOM_UTF8),
    "utf-16-le": Encoding("utf-16-le", codecs.BOM_UTF16_LE),
    "utf-16-be": Encoding("utf-16-be", codecs.BOM_UTF16_BE),
    "utf-32-le": Encoding("utf-32-le", codecs.BOM_UTF32_LE),
    "utf-16-le, named": Encoding("utf-16-le", is_named=True),
    "cp1252, named": Encoding("cp1252", is_named=True),
    "cp1252, not named": Encoding("cp1252"),
    "mac-roman, named": Encoding("mac-roman", is_named=True),
}
ENDINGS = {
    "LF": ["\n"],
    "CRLF": ["\r\n"],
    "CR": ["\r"],
    "mixed": ["\r\n", "\n", "\n"],
    "doubled CR": ["\r\r\n"],
    "trailing space": [" \t\n"],
}
FINISHES = {
    "a final newline": lambda text: text,
    "none": lambda text: text.rstrip("\r\n"),
    "blank lines around": lambda text: f"\n\n{text}\n\n",
    "a DOS end mark": lambda text: f"{text}\x1a",
}


@pytest.mark.parametrize("encoding", ENCODINGS.values(), ids=ENCODINGS)
def test_only_the_edited_bytes_change(agent, root, chance, encoding, record_property):
    variants = list(itertools.product(SAMPLES, ENDINGS, FINISHES))
    for number, (name, ending, finish) in enumerate(variants if IS_LONG else chance.sample(variants, 20)):
        print(name, ending, finish, sep=", ")
        text = FINISHES[finish]("".join(map(str.__add__, SAMPLES[name], itertools.cycle(ENDINGS[ending]))))
        original, edited = (
            encoding.bom + version.encode(encoding.codec) for version in (text, text.replace("42", "1000"))
        )
        path = f"{number}-{name}"
        (root / path).write_bytes(original)

        page = agent.read(path, encoding=encoding.codec if encoding.is_named else None)
        [(anchor, line)] = [row for row in page.rows if "42" in row.text]
        edits = [{"op": "substitute", "old": "42", "new": "1000"}]
        if "\ufffd" not in line:
            edits.append({"op": "replace", "lines": [line.replace("42", "1000")]})
        for edit in edits:
            agent.edit(edit | {"path": path, "first": anchor})
            assert (root / path).read_bytes() == edited
            agent.undo(path)
            assert (root / path).read_bytes() == original
    record_property("files", number + 1)
