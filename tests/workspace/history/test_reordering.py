"""A person moves lines around that agents have written. No agent's stage or diff then doubles or drops a line."""

import random
from collections import Counter

import pytest

from tests.support.git import git, in_index
from tests.support.wire import Refused
from tests.workspace.texts import numbered_lines

ORIGINAL = numbered_lines(20).splitlines()


def save(file, person, lines):
    file.write_text("".join(f"{line}\n" for line in lines))
    person.read("a.txt")


def net_lines_of(patch):
    rows = patch.partition("\n@@")[2].splitlines()
    net = Counter(row[1:] for row in rows if row.startswith("+"))
    net.subtract(row[1:] for row in rows if row.startswith("-"))
    return {line: count for line, count in net.items() if count}


def test_a_sorted_list_is_staged_with_each_old_line_once(file, root, person, alice, bob):
    alice.change("line 3", "line 3", "line 1b")
    bob.change("line 3", "line 3", "line 2b")
    save(file, person, ["line 1", "line 1b", "line 2", "line 2b", *ORIGINAL[2:]])

    assert net_lines_of(person.call("diff", by=alice.name).details["patch"]) == {"line 1b": 1}
    person.call("stage", by=alice.name)
    assert in_index(root, "a.txt").splitlines() == ["line 1", "line 1b", *ORIGINAL[1:]]
    person.call("stage", by=bob.name)
    assert in_index(root, "a.txt") == file.read_text()


def test_a_change_of_a_line_that_the_person_has_moved_is_staged_with_that_move(file, root, person, alice):
    alice.read("a.txt")
    save(file, person, ["mine", *ORIGINAL[:2], *ORIGINAL[5:], *ORIGINAL[2:5]])
    alice.change("line 4", "four")
    person.call("stage", by=alice.name)
    assert in_index(root, "a.txt") == file.read_text().removeprefix("mine\n")


@pytest.mark.parametrize("seed", range(15))
def test_after_random_moves_a_stage_has_just_the_agents_lines_or_is_refused(file, root, person, alice, bob, seed):
    chance, changes = random.Random(seed), {alice: Counter(), bob: Counter()}
    untouched = ORIGINAL[4:10]
    alice.read("a.txt")
    for turn in range(6):
        if turn in (2, 5) or chance.random() < 0.1:
            lines = file.read_text().splitlines()
            for _ in range(chance.randint(1, 3)):
                start = chance.randrange(3, 11)
                block = [lines.pop(start) for _ in range(chance.randint(1, 2))]
                place = chance.randrange(2, 14)
                lines[place:place] = block
            save(file, person, lines)
            continue
        agent, old, new = chance.choice([alice, bob]), untouched.pop(chance.randrange(len(untouched))), f"new {turn}"
        written = chance.choice([[old, new], [old, new], [new], []])
        agent.change(old, *written)
        changes[agent].update(written)
        changes[agent].subtract([old])

    for agent, change in changes.items():
        if not (expected := {line: count for line, count in change.items() if count}):
            continue
        git(root, "reset")
        try:
            person.call("stage", by=agent.name)
        except Refused:
            continue
        staged = Counter(in_index(root, "a.txt").splitlines())
        staged.subtract(ORIGINAL)
        assert {line: count for line, count in staged.items() if count} == expected
        diff = person.call("diff", by=agent.name)
        assert diff.details["notes"] or net_lines_of(diff.details["patch"]) == expected
