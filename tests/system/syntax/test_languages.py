import pytest

from hashline_server.core.text.structure import NoBlock
from hashline_server.core.text.text import Text
from hashline_server.system.syntax.languages import LANGUAGES, language_of
from tests.system.syntax.samples import SAMPLES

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
    assert [(s.lines.start, s.depth, s.kind, s.name) for s in symbols] == sample.outline


def test_a_symbol_of_several_lines_is_the_block_on_its_row(grammars, sample):
    text = sample.text()
    for symbol in grammars.outline(sample.path, text):
        if len(symbol.lines) > 1:
            assert grammars.block(sample.path, text, symbol.lines.start) == symbol.lines


@each_ending
def test_valid_code_has_no_faults(grammars, sample, endings):
    assert grammars.faults(sample.path, sample.text(*endings)) == (None if sample.path == "a.md" else [])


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
    ],
)
def test_a_path_names_its_language(path, grammar):
    language = language_of(path)
    assert (language and language.grammar) == grammar


def test_an_unknown_language_gets_no_opinion(grammars):
    text = Text(b"thing {\n}\n")
    assert isinstance(grammars.block("a.txt", text, 0), NoBlock)
    assert grammars.outline("a.txt", text) is None
    assert grammars.faults("a.txt", text) is None
    assert grammars.new_faults("a.txt", text, text) is None
