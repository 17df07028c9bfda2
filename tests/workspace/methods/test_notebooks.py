import base64
import json
import random
import re

import pytest

from tests.support.wire import refused

PNG = base64.b64encode(random.Random(0).randbytes(3000)).decode()
SVG = [f'<path d="M {n} {PNG[:60]}"/>\n' for n in range(60)]


def output(kind, value):
    return {"cell_type": "code", "outputs": [{"data": {kind: value, "text/plain": ["<Figure>"]}}]}


CELLS = {
    "an output": output("image/png", PNG + "\n"),
    "an output in lines": output("image/jpeg", [f"{line}\n" for line in re.findall(".{1,76}", PNG)]),
    "a drawing": output("image/svg+xml", SVG),
    "a drawing in one string": output("image/svg+xml", "".join(SVG)),
    "html": output("text/html", [f'<img src="data:image/png;base64,{PNG}"><img src="data:image/gif;base64,{PNG}">']),
    "an attachment": {"cell_type": "markdown", "attachments": {"a.png": {"image/png": PNG}}},
}
each_form = pytest.mark.parametrize("cell", CELLS.values(), ids=CELLS)


def notebook(cell, count=1, indent=1):
    cells = [cell | {"source": [f"plot({n})"]} for n in range(count)]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}, indent=indent) + "\n"


def has_picture(shown):
    return PNG[:40] in shown.text or PNG[-80:-40] in shown.text


def folded_row(page):
    return next(row for row in page.rows if "picture folded" in row.text)


@each_form
@pytest.mark.parametrize(("ending", "indent"), [("\n", 1), ("\r\n", 2), ("\n", None)])
def test_pictures_stay_out_of_the_page(agent, put, cell, ending, indent):
    put("a.ipynb", notebook(cell, 8, indent).replace("\n", ending))
    for page in (agent.read("a.ipynb"), agent.call("read", paths=["a.ipynb", "."])):
        assert "plot(7)" in page.text and not has_picture(page)


@each_form
def test_small_pages_have_every_other_line_and_no_picture(agent, put, cell):
    put("a.ipynb", notebook(cell, 2))
    lines, offset = [], 1
    while offset:
        page = agent.read("a.ipynb", offset=offset, limit=5)
        lines, offset = lines + page.lines, page.details["nextOffset"]
    assert lines == agent.read("a.ipynb").lines


@each_form
def test_a_picture_is_removed_only_once_it_was_shown_whole(agent, put, cell):
    file = put("a.ipynb", text := notebook(cell, 2))
    page = agent.read("a.ipynb")
    removal = {"op": "replace", "path": "a.ipynb", "first": page.anchor_of("  {"), "block": True, "lines": []}
    for _ in range(2):
        with refused("E_RANGE_STALE", "picture folded") as refusal:
            agent.edit(removal)
        assert not has_picture(refusal.value)
    with refused("E_RANGE_STALE"):
        agent.write("a.ipynb", "{}\n")
    assert file.read_text() == text
    offset, size = map(int, re.search(r"offset (\d+) and max_bytes (\d+)", page.text).groups())
    assert has_picture(agent.read("a.ipynb", offset=offset, max_bytes=size))
    agent.edit(removal)
    assert json.loads(file.read_text())["cells"] == [cell | {"source": ["plot(1)"]}]


@each_form
def test_a_folded_row_is_never_written(agent, put, cell):
    put("a.ipynb", notebook(cell))
    page = agent.read("a.ipynb")
    with pytest.raises(Exception, match="picture folded") as refusal:
        agent.edit({"op": "insert", "path": "a.ipynb", "after": page.anchors[0], "lines": [folded_row(page).text]})
    assert refusal.value.code == "E_BARE_HASH_PREFIX"


@each_form
def test_a_cell_is_edited_and_copied_with_its_picture_unseen(agent, put, cell):
    file = put("a.ipynb", notebook(cell, 2))
    page = agent.read("a.ipynb")
    first = page.anchor_of("  {")
    copied = agent.edit({"op": "copy", "path": "a.ipynb", "first": first, "block": True, "before": first})
    edited = agent.edit({"op": "substitute", "path": "a.ipynb", "old": "plot(1)", "new": "draw()"})
    assert not has_picture(copied) and not has_picture(edited)
    assert json.loads(file.read_text())["cells"] == [cell | {"source": [s]} for s in ("plot(0)", "plot(0)", "draw()")]


@each_form
def test_a_search_folds_pictures_too(agent, put, cell):
    put("a.ipynb", notebook(cell))
    for pattern in ("image/", "cell_type"):
        found = agent.call("search", pattern=pattern, context=9)
        assert found.rows and not has_picture(found), found.text


def test_other_json_is_not_folded(agent, put):
    put("a.json", json.dumps({"metadata": {"image/png": PNG}}, indent=1))
    assert has_picture(agent.read("a.json"))
