"""Whole histories, taken back in random order."""

from itertools import count
from random import Random

import pytest

from tests.reliability.forms import sized
from tests.support.wire import Refused

ROUNDS = sized(12, 200)
LAYOUTS = {
    "unique": lambda random, number: f"line {number}",
    "duplicates": lambda random, number: random.choice(["x", "x", "}", "", f"line {number}"]),
    "bodies": lambda random, number: f"    line {number}",
    "nested": lambda random, number: "    " * random.randint(0, 2) + f"line {number}",
}


class History:
    """One file, edited by two agents."""

    def __init__(self, agents, file, layout, seed):
        self.agents, self.file, self.random = agents, file, Random(seed)
        numbers = count()
        self._new_line = lambda: LAYOUTS[layout](self.random, next(numbers))
        ending = self.random.choice(["\n", "\r\n"])
        final_ending = self.random.choice([ending, ""])
        self._blank = "" if final_ending else "x"  # A text cannot end in a blank line and also lack its last ending.
        lines = ["def top():", *self.new_lines(2, 4), "def middle():", *self.new_lines(3, 5)]
        self.original = (ending.join(lines) + final_ending).encode()
        file.write_bytes(self.original)
        self.edit_ids, self.all_ids = [], []  # The edits that stand; and every edit and undo.

    def new_lines(self, least, most):
        return [self._new_line() or self._blank for _ in range(self.random.randint(least, most))]

    def edit(self, kinds, untouched=None):
        """With `untouched`, it removes only lines that have those anchors, which no edit wrote."""
        agent, random = self.random.choice(self.agents), self.random
        anchors = agent.read(self.file.name).anchors
        start = random.randrange(len(anchors))
        span = anchors[start : start + random.choice([1, 1, 2] if untouched is None else [1])]
        ends, side = {"first": span[0], "last": span[-1]}, random.choice(["before", "after"])
        match random.choice(kinds):
            case "insert":
                edit = {"op": "insert", side: span[0], "lines": self.new_lines(1, 2)}
                if untouched is not None and span[0] not in untouched:
                    return
            case "move" if outside := [anchor for anchor in anchors if anchor not in span]:
                edit = {"op": "move", side: random.choice(outside), **ends}
            case kind:
                edit = {"op": "replace", "lines": self.new_lines(1, 2) if kind == "replace" else [], **ends}
                if (untouched is not None and not untouched.issuperset(span)) or len(anchors) <= len(span) + 1:
                    return
        result = agent.edit({"path": self.file.name, **edit}, verbatim=True)
        print(result.text)
        if untouched is not None and edit["op"] == "replace":
            untouched.difference_update(span)
        if edit_id := result.details["editId"]:
            self.edit_ids.append(edit_id)
            self.all_ids.append(edit_id)

    def undo(self, edit_id):
        result = self.random.choice(self.agents).undo(id=edit_id)
        print(result.text)
        self.edit_ids.remove(edit_id)
        self.all_ids.append(result.details["editId"])

    def since(self, edit_id):
        return self.all_ids[self.all_ids.index(edit_id) + 1 :]


@pytest.fixture
def histories(layout, agent, other_agent, root):
    def histories():
        for seed in range(ROUNDS):
            history = History([agent, other_agent], root / f"{seed}.txt", layout, seed)
            print("seed", seed, history.original)
            yield history
            assert history.file.read_bytes() == history.original

    return histories()


@pytest.mark.parametrize("layout", ["unique", "duplicates", "bodies"])
def test_edits_of_different_lines_are_undone_in_any_order(agent, histories):
    for history in histories:
        untouched = {row.anchor for row in agent.read(history.file.name).rows if not row.text.startswith("def")}
        for _ in range(8):
            history.edit(["insert", "replace", "delete", "delete"], untouched)
        for edit_id in history.random.sample(history.edit_ids, len(history.edit_ids)):
            history.undo(edit_id)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    "kinds", [["insert", "replace", "delete"], ["insert", "replace", "delete", "move"]], ids=" ".join
)
def test_any_history_goes_back_to_the_original_and_each_refusal_names_an_edit_in_the_way(histories, kinds):
    for history in histories:
        for _ in range(7):
            history.edit(kinds)
        for _ in range(5):
            for edit_id in history.random.sample(history.edit_ids, len(history.edit_ids)):
                try:
                    history.undo(edit_id)
                except Refused as refusal:
                    assert refusal.code == "E_UNDO_STALE"
                    assert any(later in refusal.text for later in history.since(edit_id)), refusal.text
        # An undo can itself stand in the way of another. Latest first, all can be taken back.
        for edit_id in history.all_ids[::-1] if history.edit_ids else []:
            history.agents[0].undo(id=edit_id)
