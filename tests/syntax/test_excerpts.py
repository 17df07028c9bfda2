import random

import pytest

from hashline_server.core.text.text import Text
from hashline_server.syntax.answers import Answers
from hashline_server.syntax.change import change_between
from hashline_server.syntax.excerpts import excerpts_of
from hashline_server.syntax.languages.lookup import language_of
from tests.syntax.samples import SAMPLES

PYTHON_METHOD = '    def f{n}(self):\n        """Sums."""\n        a = {{"b": {n}}}\n        return a\n\n'
TYPESCRIPT_METHOD = "  /** Sums. */\n  f{n}(): string {{\n    const a = `${{{n}}}`;\n    return a;\n  }}\n\n"


@pytest.mark.parametrize(
    ("path", "head", "method", "tail"),
    [
        ("a.py", "class A:\n", PYTHON_METHOD, ""),
        ("a.ts", "export class A\n  extends B\n{\n", TYPESCRIPT_METHOD, "}\n"),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_an_edit_of_a_large_class_is_judged_by_a_few_lines(path, head, method, tail, ending):
    code = (head + "".join(method.format(n=n) for n in range(4000)) + tail).replace("\n", ending)
    language, old = language_of(path), Text(code.encode())
    for place in ("f2000", "2000}"):
        new = Text(code.replace(place, place.replace("2000", "9999")).encode())
        (excerpt,) = excerpts_of(language, old, change_between(old, new))
        assert len(excerpt.new) < 1000 and Answers().are_harmless(language.name, [excerpt])


@pytest.mark.parametrize(
    ("path", "before", "old", "new", "after"),
    [
        ("a.py", 'a = """\ndef f():\n', "    b\n", '    """Why not."""\n', 'def g(): pass\n"""\n'),
        ("a.py", 'a = """\ndef f():\n    """\n', "b\n", "b(\n", '"""\ndef g(): pass\n"""\n'),
        ("a.py", "f(\n", "    a = 1\n", "    a += 1\n", ")\n"),
        ("a.py", "", "if a:\n", "with a:\n", "    def f(): pass\n    def g(): pass\nelse:\n    b\n"),
        ("a.py", "import a\n", "b = 1\n", "@b\n", "import c\n"),
        ("a.ts", "a = `\nf();\ng();\n", "h();\n", "h(`a b`);\n", "i();\nj();\n`;\n"),
        ("a.ts", "/*\nf();\ng();\n", "h();\n", "h(/* a */);\n", "i();\nj();\n*/\n"),
        ("a.ts", "a = {\n" + "  b: 1,\n" * 50, "  c: 1,\n", "  c: 1\n", "  d: 1,\n" * 50 + "};\n"),
        ("a.ts", "class A {\n" + "  b = 1;\n" * 50, "  c = 1;\n", "  return 1 + 2;\n", "  d = 1;\n" * 50 + "}\n"),
    ],
)
def test_an_edit_that_is_valid_only_out_of_its_context_is_caught(grammars, path, before, old, new, after):
    texts = [Text((before + middle + after).encode()) for middle in (old, new)]
    assert grammars.faults(path, texts[0]) == []
    assert grammars.new_faults(path, *texts)


@pytest.mark.parametrize(
    "sample", [sample for sample in SAMPLES if language_of(sample.path).has_excerpts], ids=lambda sample: sample.path
)
def test_an_edit_is_judged_as_the_whole_file_is(grammars, sample):
    rng, old = random.Random(sample.path), sample.text()
    for _ in range(60):
        lines = old.lines()
        at = rng.randrange(len(lines))
        line, cut = lines[at], rng.randrange(len(lines[at]))
        stray = rng.choice([b"(", b"}", b'"', b"/*", b",", b""])
        lines[at] = rng.choice([b"", line * 2, b" " + line, rng.choice(lines), line[:cut] + stray + line[cut + 1 :]])
        new = Text(b"".join(lines))
        grammars.forget(f"/whole/{sample.path}")
        whole = grammars.faults(f"/whole/{sample.path}", new)
        assert bool(grammars.new_faults(sample.path, old, new)) == bool(whole), new.data


def test_a_change_leads_from_any_text_to_any_other():
    rng = random.Random(0)
    for _ in range(5000):
        old, new = (Text(bytes(rng.choices(b"a\r\n", k=rng.randrange(7)))) for _ in range(2))
        spliced = old.splice(change_between(old, new))
        assert (spliced.data, spliced.line_count) == (new.data, new.line_count)
