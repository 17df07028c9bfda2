from pathlib import Path

import pytest

from hashline_server.core.text.structure import NoBlock
from hashline_server.core.text.text import Text
from hashline_server.syntax.languages.defining_lines import may_define
from hashline_server.syntax.languages.language import SyntaxAuthority
from hashline_server.syntax.languages.lookup import language_of
from hashline_server.syntax.languages.table import LANGUAGES
from tests.syntax.samples import SAMPLES

each_ending = pytest.mark.parametrize(
    "endings", [("\n", True), ("\r\n", True), ("\r", True), ("\n", False)], ids=["LF", "CRLF", "CR", "open"]
)


def test_every_language_has_a_sample():
    assert {language_of(sample.path) for sample in SAMPLES} == set(LANGUAGES)


@each_ending
def test_blocks(grammars, sample, endings):
    text = sample.text(*endings)
    found = {line: grammars.block(sample.path, text, line) for line in sample.blocks}
    assert {line: None if isinstance(at, NoBlock) else at for line, at in found.items()} == sample.blocks


@each_ending
def test_outline(grammars, sample, endings):
    symbols = grammars.outline(sample.path, sample.text(*endings))
    assert [(s.lines.start, s.depth, s.kind, s.owner, s.name) for s in symbols] == sample.outline


def test_every_entry_is_the_block_on_its_row(grammars, sample):
    text = sample.text()
    for symbol in grammars.outline(sample.path, text):
        assert grammars.block(sample.path, text, symbol.lines.start) == symbol.lines


def test_every_entry_is_found_by_its_name(grammars, sample):
    text = sample.text()
    for symbol in grammars.outline(sample.path, text):
        findings = grammars.definitions(sample.path, text, symbol.name)
        assert range(symbol.top, symbol.lines.stop) in [found.lines for found in findings.definitions]
        if language_of(sample.path).has_plain_definitions:
            assert may_define(text.data, symbol.name), symbol


@each_ending
def test_valid_code_has_no_faults(grammars, sample, endings):
    language = language_of(sample.path)
    is_checked = language.check is not SyntaxAuthority.NOBODY or language.checks_embedded
    assert grammars.faults(sample.path, sample.text(*endings)) == ([] if is_checked else None)


@pytest.mark.parametrize("data", [b"", b"\n", b"\r", b"\xff\xfe(\n\n\xc3"])
def test_an_empty_or_garbled_file_gets_answers(grammars, sample, data):
    text = Text(data)
    assert isinstance(grammars.block(sample.path, text, 0), NoBlock)
    assert grammars.outline(sample.path, text) == []
    for fault in grammars.new_faults(sample.path, sample.text(), text) or []:
        assert fault.lines and fault.lines.stop <= text.line_count


@pytest.mark.parametrize(
    ("path", "grammar"),
    [
        ("/repo/Gemfile", "ruby"),
        ("Gemfile", "ruby"),
        ("/repo/NotAGemfile", None),
        ("/repo/README.MD", "markdown"),
        ("/repo/types.d.ts", "typescript"),
        ("/home/me/.bashrc", "bash"),
        ("/repo/a.py/notes", None),
        ("/repo/a.cob", None),
        ("/repo/Dockerfile.dev", "dockerfile"),
        ("/repo/Makefile.PL", "perl"),
    ],
)
def test_a_path_names_its_language(path, grammar):
    language = language_of(path)
    assert (language and language.grammar) == grammar


@pytest.mark.parametrize(
    ("path", "data", "name"),
    [
        ("run", b"#!/usr/bin/env python3.12\r\n", "Python"),
        ("run", b"#!/usr/bin/env -S A=1 uv run --script\n", "Python"),
        ("run", b"#! /bin/sh -e\n", "Shell"),
        ("run.cgi", b"#!/usr/bin/perl -w\n", "Perl"),
        ("run", b"#!/usr/bin/env node", "JavaScript"),
        ("run", b"#!/usr/bin/awk -f\n", None),
        ("run.sh", b"#!/bin/zsh\n", "Zsh and Ksh"),
        ("run.ts", b"#!/usr/bin/env node\n", "TypeScript"),
        ("run", b'#!/bin/sh\n# \\\nexec tclsh "$0" "$@"\n', "Tcl"),
        ("a.h", b"// Cart\n@interface Cart\n@end\n", "Objective-C"),
        ("de.ts", b'<?xml version="1.0"?>\n', "XML"),
    ],
)
def test_a_text_can_name_its_language(path, data, name):
    language = language_of(path, data)
    assert (language and language.name) == name


def test_a_script_changes_language_with_its_first_line(grammars):
    body = b"def total(a)\n  a\nend\n"
    assert grammars.outline("run", Text(b"#!/bin/sh\n" + body)) == []
    assert grammars.outline("run", Text(b"#!/usr/bin/ruby\n" + body))[0].name == "total"


def test_the_manual_lists_every_language():
    manual = (Path(__file__).parents[2] / "docs/languages.md").read_text()
    assert [language.name for language in LANGUAGES if f"| {language.name} |" not in manual] == []


def test_an_unknown_language_gets_no_opinion(grammars):
    text = Text(b"thing {\n}\n")
    assert isinstance(grammars.block("a.txt", text, 0), NoBlock)
    assert grammars.outline("a.txt", text) is None
    assert grammars.faults("a.txt", text) is None
    assert grammars.new_faults("a.txt", text, text) is None
    assert grammars.verbatim_lines("a.txt", text, range(2)) == set()
    assert not grammars.reads_cleanly("a.txt", text, range(2))
