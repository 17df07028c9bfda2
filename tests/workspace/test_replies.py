"""The output budget, and what a refusal says when it comes again."""

import pytest

from tests.support.wire import Refused, refused
from tests.workspace.texts import numbered_lines

NAME = "é" * 100 + ".py"
SOURCE = numbered_lines(400, "def función_{}():\n    return 'ééééééééééééééé'")
NEW = numbered_lines(600, "nueva_{} = 'ééééééééé'")
FUTILE = "Repeating it cannot work"


@pytest.fixture(params=[1000, 11_000, 40_000])
def budget(request):
    return request.param


@pytest.fixture
def frugal_agent(daemon, root, budget):
    return daemon.connect(root, maxOutputBytes=budget, brief=False)


def assert_fits(shown, budget):
    assert len(shown.text.encode()) <= budget
    assert shown.text.count("\n") < 1900


def test_every_result_fits_and_a_cut_one_ends_with_the_way_to_the_rest(frugal_agent, put, budget):
    agent = frugal_agent
    put(NAME, SOURCE)
    put("broken.py", "def f():\n    return 1\nx = = 1\n" * 400)
    page = agent.read(NAME, format="numbered")
    [anchor] = agent.read(NAME, limit=1).anchors
    insert = {"op": "insert", "path": NAME, "before": anchor, "lines": NEW}
    results = {
        "numbered": page,
        "read": agent.read(NAME),
        "outline": agent.call("outline", path=NAME),
        "search": agent.call("search", pattern="é", limit=2000, context=1),
        "dry run": agent.edit(insert, dry_run=True),
        "edit": (edit := agent.edit(insert)),
        "show": agent.call("show", id=edit.details["editId"]),
        "redo": agent.undo(id=agent.undo(NAME).details["editId"]),
        "patch": agent.patch(f"[{NAME}#{page.details['tag']}]\nPUT >$:\n" + "+x = 'ééééé'\n" * 800),
        "replace": agent.replace(NAME, anchor, anchor, NEW.replace("nueva", "otra") + "def broken(:"),
        "write": agent.write(NAME, SOURCE, overwrite=True),
        "many": agent.edit(*({"op": "create", "path": f"{n}{NAME}", "content": "x = 1\n" * 99} for n in range(25))),
        "history": agent.call("history"),
        "diagnostics": agent.call("diagnostics", path="broken.py"),
    }
    for result in results.values():
        assert_fits(result, budget)
    if budget == 1000:
        assert [name for name, result in results.items() if result.text.split("\n")[-1][0] != "["] == []


def test_every_refusal_fits_in_9000_bytes(frugal_agent, put, budget):
    agent = frugal_agent
    put(NAME, SOURCE)
    first, last = (agent.read(NAME, offset=offset, limit=1).anchors[0] for offset in (1, 800))
    for call in (
        lambda: agent.replace(NAME, first, last, ["x"]),
        lambda: agent.write(NAME, "x"),
        lambda: agent.edit(*({"op": "delete", "path": f"{number}{NAME}"} for number in range(300))),
        lambda: agent.call("read", **{f"{number}{NAME}": 1 for number in range(300)}),
        lambda: agent.read("/" + "é" * 4000),
        lambda: agent.call("search", pattern="é" * 20_000 + "("),
    ):
        with pytest.raises(Refused) as caught:
            call()
        assert_fits(caught.value, min(budget, 9000))


def test_a_row_that_was_cut_does_not_count_as_seen(agent, other_agent, put):
    put("a", numbered_lines(3000))
    anchors = [row.anchor for row in other_agent.read_all("a")]
    shown = len(agent.read("a").rows)
    with refused("E_RANGE_STALE"):
        agent.replace("a", anchors[shown], anchors[shown], ["x"])
    agent.replace("a", anchors[shown - 1], anchors[shown - 1], ["x"])


def test_a_range_too_long_to_show_has_its_unseen_lines_shown_first(agent, seen, put):
    content = numbered_lines(3000)
    file, anchors = seen("a", content)
    put("a", content.replace("line 2500\n", "changed\n"))
    with refused("E_RANGE_STALE", showing="│changed"):
        agent.replace("a", anchors[0], anchors[-1], ["x"])
    agent.replace("a", anchors[0], anchors[-1], ["x"])
    assert file.read_bytes() == b"x\n"


def test_each_refusal_shows_more_of_a_long_unseen_range_until_the_edit_lands(agent, put):
    file = put("a", numbered_lines(2000))
    first, last = (agent.read("a", offset=offset, limit=1).anchors[0] for offset in (1, 2000))
    refusals = []
    for _ in range(10):
        try:
            agent.replace("a", first, last, ["x"])
            break
        except Refused as refusal:
            refusals.append(refusal)
    assert file.read_bytes() == b"x\n"
    assert {line for refusal in refusals for line in refusal.lines} >= {f"line {n}" for n in range(2, 2000)}
    assert all("more lines" in refusal.text and FUTILE not in refusal.text for refusal in refusals[:-1])


def test_a_range_with_a_line_too_long_to_show_does_not_promise_that_a_retry_will_do(agent, seen):
    _, anchors = seen("a", "one\n" + "x" * 20_000 + "\nthree\n")
    with refused("E_RANGE_STALE", showing="max_bytes") as caught:
        agent.replace("a", anchors[0], anchors[2], ["x"])
    assert "No read is needed" not in caught.value.text


def test_the_third_identical_refusal_in_a_row_says_that_repeating_cannot_work(agent, put):
    def is_called_futile(path):
        with refused("E_NOT_FOUND") as caught:
            agent.read(path)
        return FUTILE in caught.value.text

    assert list(map(is_called_futile, "aaaabaa")) == [False, False, True, True, False, False, False]
    agent.read(put("here", "").name)
    assert not is_called_futile("a")


def test_a_refusal_that_shows_the_same_rows_again_is_identical(agent, seen, put):
    _, [anchor] = seen("a", "one\n")
    put("a", "ONE\n")
    for attempt in (1, 2, 3):
        with refused("E_STALE_ANCHOR", showing="│ONE") as caught:
            agent.replace("a", anchor, anchor, ["x"])
        assert (FUTILE in caught.value.text) == (attempt == 3)


def test_a_refusal_for_a_dead_anchor_asks_for_another_anchor(agent, seen, put):
    _, [anchor] = seen("a", "one\n")
    put("a", "ONE\n")
    with refused("E_STALE_ANCHOR") as caught:
        agent.replace("a", anchor, anchor, ["x"])
    assert "anchor" in caught.value.text
