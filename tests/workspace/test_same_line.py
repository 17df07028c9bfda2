"""What others do to a line or a span is noticed, and a refusal finds the line where it stands now."""

import textwrap

import pytest

from tests.support.wire import refused

SOURCE = "def f():\n    one()\n    two()\n    three()\n\nend()\n"
OTHER_FILE = "import os\n"
INSIDE_CHANGES = {
    "a line added": SOURCE.replace("    two()\n", "    two()\n    theirs()\n"),
    "a line changed": SOURCE.replace("two()", "theirs()"),
    "a line removed": SOURCE.replace("    two()\n", ""),
    "two lines swapped": SOURCE.replace("one()\n    two()", "two()\n    one()"),
}
SPAN_OPS = {
    "move": {"op": "move", "after": "$"},
    "move to another file": {"op": "move", "after": "$", "dest_path": "b.py"},
    "copy": {"op": "copy", "after": "$"},
    "indent": {"op": "indent", "by": 1},
}


def span_op(agent, put, op, seen):
    """On the function. `seen` is how much of it the agent is shown."""
    put("a.py", SOURCE)
    put("b.py", OTHER_FILE)
    page = agent.read("a.py") if seen == "all" else agent.call("search", pattern="def f|three")
    last = {"block": True} if seen == "header" else {"last": page.anchor_of("    three()")}
    return {"path": "a.py", "first": page.anchors[0], **last, **SPAN_OPS[op]}


def files_after(op, before):
    """Gives the texts that a.py and b.py must have, once the op has been applied to the function in `before`."""
    start, stop = before.index("def f"), before.index("three()\n") + len("three()\n")
    above, function, below = before[:start], before[start:stop], before[stop:]
    return {
        "move": (above + below + function, OTHER_FILE),
        "move to another file": (above + below, OTHER_FILE + function),
        "copy": (before + function, OTHER_FILE),
        "indent": (above + textwrap.indent(function, "    ") + below, OTHER_FILE),
    }[op]


def files_in(root):
    return (root / "a.py").read_bytes().decode(), (root / "b.py").read_bytes().decode()


@pytest.mark.parametrize("op", SPAN_OPS)
@pytest.mark.parametrize("seen", ["all", "ends", "header"])
@pytest.mark.parametrize("change", INSIDE_CHANGES)
@pytest.mark.parametrize("by_agent", [False, True], ids=["by a person", "by an agent"])
def test_a_span_whose_inside_someone_has_changed_is_refused_once(
    agent, other_agent, root, put, op, seen, change, by_agent
):
    edit = span_op(agent, put, op, seen)
    if by_agent:
        other_agent.write("a.py", INSIDE_CHANGES[change], overwrite=True)
    else:
        put("a.py", INSIDE_CHANGES[change])
    with refused("E_RANGE_STALE"):
        agent.edit(edit)
    assert files_in(root) == (INSIDE_CHANGES[change], OTHER_FILE)
    agent.edit(edit)
    assert files_in(root) == files_after(op, INSIDE_CHANGES[change])


@pytest.mark.parametrize("op", SPAN_OPS)
@pytest.mark.parametrize("seen", ["ends", "header"])
def test_only_the_ends_need_be_seen_whatever_has_changed_beside_them(agent, root, put, op, seen):
    edit = span_op(agent, put, op, seen)
    changed = "import sys\n" + SOURCE.replace("end()", "theirs()")
    put("a.py", changed)
    agent.edit(edit)
    assert files_in(root) == files_after(op, changed)


def test_a_change_of_the_inside_before_the_ends_were_seen_or_by_oneself_is_no_obstacle(agent, root, seen, put):
    seen("a.py", SOURCE.replace("two", "earlier"))
    edit = span_op(agent, put, "move", "ends")
    one = agent.call("search", pattern="one").anchors[0]
    agent.replace("a.py", one, one, ["    mine()"])
    agent.edit(edit)
    assert files_in(root) == files_after("move", SOURCE.replace("one()", "mine()"))


@pytest.mark.parametrize("space", ["  ", "\t"], ids=repr)
@pytest.mark.parametrize("ending", ["\n", "\r\n"], ids=repr)
@pytest.mark.parametrize("by", ["a person", "an agent's write", "an agent's replace"])
def test_a_line_that_gains_trailing_space_keeps_its_anchor_and_must_be_seen_again(
    agent, other_agent, seen, space, ending, by
):
    file, anchors = seen("a.md", f"one{ending}two{ending}three{ending}")
    if by == "a person":
        file.write_bytes(f"one{ending}two{space}{ending}three{ending}".encode())
    elif by == "an agent's write":
        other_agent.write("a.md", f"one\ntwo{space}\nthree\n", overwrite=True)
    else:
        other_agent.replace("a.md", *[other_agent.read("a.md").anchors[1]] * 2, [f"two{space}"])

    agent.replace("a.md", anchors[0], anchors[0], ["ONE"])
    with refused("E_RANGE_STALE", showing=f"{anchors[1]}│two{space}"):
        agent.replace("a.md", anchors[1], anchors[2], ["mine"])
    assert file.read_bytes() == f"ONE{ending}two{space}{ending}three{ending}".encode()
    agent.replace("a.md", anchors[1], anchors[2], ["mine"])
    assert file.read_bytes() == f"ONE{ending}mine{ending}".encode()


def test_a_line_that_loses_trailing_space_need_not_be_seen_again(agent, seen):
    file, anchors = seen("a.md", "one \ntwo\t\n")
    file.write_text("one\ntwo\n")
    agent.replace("a.md", *anchors, ["mine"])
    assert file.read_bytes() == b"mine\n"


def functions(formatted):
    """A formatter changes the indentation, quotes and wrapping of every line. Each body has duplicates."""
    if formatted:
        body = '  log(\n    "step",\n    value{n},\n  );\n  check();\n  return result{n};\n'
        return "".join(f"function f{n}() {{\n{body.format(n=n)}}}\n\n" for n in range(40))
    body = "\tlog('step', value{n})\n\tcheck()\n\treturn result{n}\n"
    return "".join(f"function f{n} ()\n{{\n{body.format(n=n)}}}\n" for n in range(40))


@pytest.mark.parametrize("restarts", [False, True], ids=["running on", "while no daemon ran"])
@pytest.mark.parametrize("offset", [2, 3, 4], ids=["a wrapped line", "a duplicate", "a unique line"])
def test_a_refusal_shows_its_line_after_a_reformat(launch, root, put, offset, restarts):
    daemon = launch()
    put("a.js", functions(formatted=False))
    anchors = [row.anchor for row in daemon.connect(root, session="s").read_all("a.js")]
    if restarts:
        daemon.stop()
    put("a.js", functions(formatted=True))
    agent = (daemon.start() if restarts else daemon).connect(root, session="s")

    for number in (0, 17, 39):
        anchor = anchors[number * 6 + offset]
        with refused("E_STALE_ANCHOR", showing="No read is needed") as caught:
            agent.replace("a.js", anchor, anchor, ["\tmine()"])
        assert {f"    value{number},", f"  return result{number};"}.intersection(caught.value.lines)
        assert len(caught.value.lines) < 12


@pytest.mark.parametrize("theirs", ["reformatted without it", "all new"])
def test_a_refusal_that_cannot_find_its_line_does_not_say_that_no_read_is_needed(agent, seen, theirs):
    file, anchors = seen("a.js", functions(formatted=False).replace("\tcheck()", "\tgone()", 20).replace("f0", "g"))
    new = functions(formatted=True) if theirs != "all new" else "".join(f"other({n})\n" for n in range(300))
    file.write_text(new)
    anchor = anchors[17 * 6 + 3]
    with refused("E_STALE_ANCHOR") as caught:
        agent.replace("a.js", anchor, anchor, ["\tmine()"])
    assert "No read is needed" not in caught.value.text


@pytest.mark.parametrize(
    ("name", "before", "line", "after"),
    [
        ("a.c", "void f(va_list ap) {\n  char *s;\n", "  s = va_arg(ap, char *);", "}\n"),
        ("a.c", "void f(void) {\n", "  FOR_EACH(int, x) step(x);", "}\n"),
        ("a.js", "function f(n) {\n", "  const typed: number = n;", "}\n"),
    ],
)
def test_a_repeated_line_that_the_grammar_cannot_read_is_never_cut(agent, seen, name, before, line, after):
    file, anchors = seen(name, f"{before}{line}\n  use();\n{after}")
    with refused("E_BOUNDARY_REPEAT"):
        agent.replace(name, anchors[-2], anchors[-2], [line, "  use();"])
    agent.replace(name, anchors[-2], anchors[-2], [line, "  use();"], verbatim=True)
    assert file.read_text() == f"{before}{line}\n{line}\n  use();\n{after}"
