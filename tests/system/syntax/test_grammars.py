import random
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

from hashline_server.core.text.structure import NoBlock
from hashline_server.core.text.text import Text
from hashline_server.system.syntax.grammars import CACHED_BYTES, CACHED_FILES, TreeSitterGrammars
from hashline_server.system.syntax.versions import TimeLimit

FUNCTION = b"def f():\n    pass\n"


def answers(grammars, path, text):
    blocks = [grammars.block(path, text, line) for line in range(text.line_count)]
    return blocks, grammars.outline(path, text), grammars.faults(path, text)


def edited(rng, text):
    lines = text.lines()
    at = rng.randrange(len(lines))
    other_ending = lines[at].rstrip(b"\r\n") + rng.choice([b"\n", b"\r\n", b"\r", b""])
    choices = [b"", lines[at] * 2, b"\n" + lines[at], lines[at].replace(b"a", "aé".encode()), other_ending]
    lines[at] = rng.choice(choices)
    return Text(b"".join(lines))


def test_a_reparse_answers_as_a_fresh_parse(grammars, sample):
    rng = random.Random(sample.path)
    path, text = sample.path, sample.text()
    for _ in range(80):
        new = edited(rng, text)
        grammars.new_faults(path, text, new)
        fresh = answers(TreeSitterGrammars(), path, new)
        if fresh[-1]:
            # Recovery from an error may take another way, but the error must be seen.
            assert grammars.faults(path, new), new.data
            continue
        # Not always, so that changes also pile up unparsed.
        if rng.random() < 0.5:
            assert answers(grammars, path, new) == fresh, (text.data, new.data)
        text = new


def test_a_stopped_parse_costs_only_its_answers():
    grammars = TreeSitterGrammars(TimeLimit(seconds=-1, seconds_per_megabyte=0))
    text = Text(FUNCTION * 500)
    assert grammars.block("a.py", text, 0) == NoBlock("the file is too hard to parse")
    assert grammars.outline("a.py", text) is None
    assert grammars.faults("a.py", text) is None
    assert grammars.new_faults("a.py", text, Text(text.data + b"(")) is None
    assert grammars.new_faults("a.js", text, text) is None
    # This one ends before the clock is first consulted.
    assert grammars.block("a.py", Text(FUNCTION), 0) == range(2)


@pytest.mark.parametrize(
    ("path", "data"),
    [
        ("a.md", b">" * 1000 + b" a\n"),
        ("a.md", b"".join(b"  " * depth + b"- a\r" for depth in range(300))),
        ("a.yaml", b"- " * 1000 + b"a\n"),
        ("a.yaml", b"".join(b" " * depth + b"a:\n" for depth in range(300))),
        ("a.py", b"".join(b" " * depth + b"if 'a':\n" for depth in range(700))),
        ("a.kt", b"val a = " + b'"${' * 1200),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_nesting_that_would_crash_a_grammar_is_not_parsed(grammars, path, data):
    assert grammars.outline(path, Text(data)) is None
    assert grammars.outline(path, Text(b"\n")) == []
    assert grammars.outline(path, Text(b"\n" + data)) is None


@pytest.mark.parametrize("path", ["a.py", "a.js", "a.json"])
def test_deep_nesting_needs_no_recursion(grammars, path):
    text = Text(b"[\n" * 3000 + b"]\n" * 3000)
    assert grammars.block(path, text, 2999) == range(2999, 3001)
    assert grammars.block(path, text, 3000).enclosing == range(2999, 3001)
    assert grammars.outline(path, text) == []
    assert grammars.faults(path, Text(text.data[:-2]))


def test_threads_may_share_paths(grammars):
    def check(count):
        path, old = f"{count % 3}.py", Text(FUNCTION * count)
        assert grammars.block(path, old, 2 * count - 2) == range(2 * count - 2, 2 * count)
        assert grammars.new_faults(path, old, Text(old.data + b"(\n"))[0].lines.start == 2 * count

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(check, range(1, 200)))


@pytest.mark.parametrize(
    "release",
    [
        lambda grammars: grammars.forget("a.py"),
        lambda grammars: grammars.clear(),
        lambda grammars: [grammars.outline(f"{n}.py", Text(FUNCTION)) for n in range(CACHED_FILES)],
        lambda grammars: [grammars.outline("a.py", Text(FUNCTION * n)) for n in range(2, 6)],
        lambda grammars: grammars.outline("b.py", Text(b"#" * CACHED_BYTES)),
    ],
    ids=["forgotten", "cleared", "many files", "many versions", "many bytes"],
)
def test_the_cache_lets_go(grammars, release):
    text = Text(FUNCTION)
    grammars.outline("a.py", text)
    cached = weakref.ref(text)
    del text
    assert cached()
    release(grammars)
    assert cached() is None
