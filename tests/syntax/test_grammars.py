import random
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

from hashline_server.core.text.text import Text
from hashline_server.syntax.languages.lookup import language_of
from hashline_server.syntax.trees.versions import LazyTree
from hashline_server.syntax.workers.pool import HELD_BYTES, HELD_FILES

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
    for _ in range(30):
        new = edited(rng, text)
        grammars.new_faults(path, text, new)
        grammars.forget(f"/fresh/{path}")
        fresh = answers(grammars, f"/fresh/{path}", new)
        if fresh[-1]:
            # Recovery from an error may take another way, but the error must be seen.
            assert grammars.faults(path, new), new.data
        if LazyTree(language_of(path), new).raw.root.has_error:
            continue
        # Not always, so that changes also pile up unparsed.
        if rng.random() < 0.5:
            assert answers(grammars, path, new) == fresh, (text.data, new.data)
        text = new


@pytest.mark.parametrize("path", ["a.py", "a.js", "a.json"])
def test_deep_nesting_needs_no_recursion(grammars, path):
    text = Text(b"[\n" * 3000 + b"]\n" * 3000)
    assert grammars.block(path, text, 2999) == range(2999, 3001)
    assert grammars.block(path, text, 3000).enclosing == range(2999, 3001)
    assert grammars.outline(path, text) == []
    assert grammars.faults(path, Text(text.data[:-2])) != []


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
        lambda grammars: [grammars.outline(f"{n}.py", Text(FUNCTION)) for n in range(HELD_FILES)],
        lambda grammars: [grammars.outline("a.py", Text(FUNCTION * n)) for n in range(2, 6)],
        lambda grammars: grammars.outline("b.py", Text(b"#" * HELD_BYTES)),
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
