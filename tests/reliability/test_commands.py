"""Random real commands run in random trees, and are undone. What does not come back must have been announced."""

import itertools
import random
import re
import shutil
import time
from collections import Counter
from contextlib import suppress

import pytest

from hashline_server.system.files.tree import FRESH_NS
from tests.reliability import commands
from tests.reliability.forms import SEED, sized
from tests.reliability.launcher import linux_only
from tests.reliability.sabotage import DEATH, ERRORS, Saboteur
from tests.reliability.trees import plant
from tests.support.claude import Claude
from tests.support.stores import configure, files_holding
from tests.support.wire import Refused

UNCHANGED, WHOLE = "changed nothing", "whole"
# The ways of not being whole. Each such difference has been announced.
DESTROYED, LEFT_OVER, OTHER = "lacks bytes that the command destroyed", "has new files left over", "differs otherwise"
LOST_A_REPOSITORY = "(of the whole, without a nested .git that the command removed)"
PARTS, RUNS_IN_A_PART = sized(2, 20), sized(12, 100)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    commands.plant_repository(root := tmp_path_factory.mktemp("commands") / "repository")
    return root


def take_back(person, root):
    """Undoes every entry, newest first. Gives the entries, and all that was said. A refusal tells of all its paths."""
    entries, said = person.call("history", limit=100).details["edits"], []
    for entry in entries:
        said.append(entry["notKept"] or "")
        try:
            said.append(person.undo(id=entry["id"]).text.partition("Edit id:")[2])
        except Refused as refusal:
            assert entry["notKept"] or any(each["notKept"] for each in entries), refusal
            said += [str(refusal), *(path.removeprefix(f"{root}/") for path in entry["paths"])]
    return entries, "\n".join(said)


def is_announced(name, root, entries, said):
    """By its own name or its folder's. Where a list is cut short, the entry's paths have the rest."""
    parts = name.split("/")
    for each in ("/".join(parts[: at + 1]) for at in range(len(parts))):
        if re.search(rf"(^|[\s,]){re.escape(each)}($|[\s,.])", said):
            return True
    return "more file" in said and any(str(root / name) in entry["paths"] for entry in entries)


def one_run(daemon, repository, root, chance):
    """Gives the words that say how well the tree came back."""
    commands.copy_with_work(repository, root, chance)
    aged_at = time.monotonic() + FRESH_NS / 1e9
    claude, person = Claude(daemon, root, is_direct=True), daemon.connect(root, isPerson=True)
    before, nested = commands.picture_of(root), list(root.glob("*/.git"))
    for name in chance.sample(sorted(before), chance.choice([0, 3, len(before)])):
        with suppress(Refused):
            person.read(name)
    if chance.random() < 0.7:
        # The daemon holds younger files itself, and takes older ones from git.
        time.sleep(max(aged_at - time.monotonic(), 0))
    ran = []
    for _ in range(chance.choice([1, 1, 1, 2])):
        ran.append(commands.random_command(root, chance))
        _, end = claude.begin("Bash", command=ran[-1])
        commands.run(root, ran[-1])
        end()
    print(root.name, ran)
    after = commands.picture_of(root)

    entries, said = take_back(person, root)

    now = commands.picture_of(root)
    different = [name for name in before.keys() | now.keys() if before.get(name) != now.get(name)]
    assert [name for name in different if not is_announced(name, root, entries, said)] == [], (said, entries)
    assert not files_holding(daemon, commands.SECRET.encode())
    if not different:
        has_repositories = all(path.exists() for path in nested)
        return [UNCHANGED] if after == before else [WHOLE] if has_repositories else [WHOLE, LOST_A_REPOSITORY]
    shortfall = shortfall_of(different, before, after, now)
    print(f"  {shortfall}:", sorted(different), [entry["notKept"] for entry in entries])
    return [shortfall]


def shortfall_of(different, before, after, now):
    """Says, from the three pictures alone, why a tree has not come back whole."""
    surviving = {state[1] for picture in (after, now) for state in picture.values() if state[0] == "file"}
    missing = [before[name] for name in different if name in before]
    if any(state[0] == "file" and state[1] not in surviving for state in missing):
        return DESTROYED
    return OTHER if missing else LEFT_OVER


@pytest.mark.parametrize("part", range(PARTS))
def test_what_an_undo_of_a_command_leaves_different_is_announced(own_daemon, repository, root, part, record_property):
    outcomes = Counter()
    configure(own_daemon, checks=False)
    for number in range(part * RUNS_IN_A_PART, (part + 1) * RUNS_IN_A_PART):
        outcomes.update(one_run(own_daemon, repository, root / str(number), random.Random(f"{SEED} {number}")))
        own_daemon.disconnect_all()
        shutil.rmtree(root / str(number))
    own_daemon.stop()
    assert not files_holding(own_daemon, commands.SECRET.encode())
    assert outcomes[WHOLE] > outcomes[DESTROYED] + outcomes[LEFT_OVER] + outcomes[OTHER]
    for outcome, count in outcomes.items():
        record_property(outcome, count)


SWAPS = """
    rm file; mkdir file; echo x > file/x; rm -r folder; echo y > folder; mv moved elsewhere; ln -s elsewhere moved
    ln -sfn folder link; chmod +x mode; rmdir hollow"""


@pytest.mark.parametrize("fault", [DEATH, ERRORS[0]], ids=str)
def test_an_undo_of_links_folders_and_modes_is_whole_or_absent_after_a_fault(launch, root, chance, fault):
    saboteur, stride = Saboteur(), sized(29, 1)
    daemon = launch(saboteur.seams)
    for at in itertools.count(chance.randrange(stride), stride):
        plant(tree := root / str(at), {name: f"{name}\n" for name in ("file", "folder/in/a", "moved/b", "mode")})
        commands.run(tree, "git init; ln -s file link; mkdir -m 700 hollow")
        claude, before = Claude(daemon, tree, is_direct=True), commands.picture_of(tree)
        claude.run(SWAPS)
        person, after = daemon.connect(tree), commands.picture_of(tree)
        [entry] = person.call("history").details["edits"]

        saboteur.arm(fault, at)
        with suppress(Refused, ConnectionError):
            person.undo(id=entry["id"])
        has_struck = saboteur.has_struck
        daemon.stop(kill=True), saboteur.disarm(), daemon.start()

        assert commands.picture_of(tree) in (before, after), saboteur.trace[-5:]
        if commands.picture_of(tree) == after:
            daemon.connect(tree).undo(id=entry["id"])
        assert commands.picture_of(tree) == before
        if not has_struck:
            return


@linux_only
@pytest.mark.parametrize("is_read", sized([True], [False, True]))
def test_a_command_that_rewrites_16_mib_takes_under_200_and_its_undo_under_350(launch, root, is_read):
    content = b"".join(b"%07d,abc,%060d\n" % (row, row) for row in range(229_000))
    (root / "data.csv").write_bytes(content)
    commands.run(root, "git init")
    daemon = launch()
    person = daemon.connect(root)
    if is_read:
        person.read("data.csv", limit=1)
    Claude(daemon, root, is_direct=True).run("sed -i s/abc/xyz/ data.csv")
    [entry] = person.call("history").details["edits"]
    assert entry["notKept"] is None
    assert daemon.megabytes(peak=True) < 200

    shutil.copytree(root, copy := root.with_name("copy"))
    root.with_name("patch").write_text(person.undo(id=entry["id"]).details["patch"])
    assert daemon.megabytes(peak=True) < 350
    commands.run(copy, "git apply ../patch")
    assert (root / "data.csv").read_bytes() == (copy / "data.csv").read_bytes() == content
