"""Three sessions, their hosts' tools and shells, and a person, in any order. Each line names its true author."""

import re
from collections import Counter
from itertools import chain, count

import pytest

from tests.reliability.forms import sized
from tests.support.claude import Claude
from tests.support.git import git
from tests.support.wire import Refused

NAMES = ["a.txt", "b.txt", "lib/c.txt"]
STEPS = 40
WRITTEN = re.compile(r"^\+(\w+)_\d+$", re.MULTILINE)


@pytest.mark.parametrize("run", range(sized(8, 300)))
def test_no_entry_has_a_wrong_author_and_one_session_can_be_taken_back(daemon, root, chance, record_property, run):
    world = World(daemon, root, chance)
    for _ in range(STEPS):
        chance.choices(list(world.weights), list(world.weights.values()))[0]()
    world.check_authors()
    world.take_back(chance.choice(list(world.hosts)))
    for outcome, number in sorted(world.counts.items()):
        record_property(outcome, number)


class World:
    """`lines` has every line that a file has ever had, in order, with who removed it, if anyone has."""

    def __init__(self, daemon, root, chance):
        self.root, self.chance, self.numbers, self.counts = root, chance, count(), Counter()
        self.hosts = {name: Claude(daemon, root, is_direct=True) for name in ("ann", "bob", "cy")}
        self.agents = {name: daemon.connect(root, session=host.session) for name, host in self.hosts.items()}
        self.person = daemon.connect(root)
        self.lines = {name: self.new_lines("first", 30) for name in NAMES}
        self.removers = {}
        (root / "lib").mkdir()
        for name in NAMES:
            (root / name).write_text(self.text_of(name))
        for words in (["init"], ["add", "."], ["commit", "-m", "one"]):
            git(root, *words)
        for name in NAMES:
            self.person.read(name, limit=1)
        self.weights = {
            self.edit: 4,
            self.use_hosts_tool: 4,
            self.run: 4,
            self.by_hand: 3,
            self.look: 1,
            self.deny: 0.5,
        }

    def edit(self):
        who, name = self.chance.choice(list(self.hosts)), self.chance.choice(NAMES)
        self.agents[who].read(name)
        old, new = self.planned(who, name)
        self.agents[who].edit({"path": name, "old": old, "new": new})

    def use_hosts_tool(self):
        who, name = self.chance.choice(list(self.hosts)), self.chance.choice(NAMES)
        old, new = self.planned(who, name)
        _, end = self.hosts[who].begin("Edit", file_path=str(self.root / name), old_string=old, new_string=new)
        self.swap(name, old, new)
        self.meanwhile([self.look, self.edit, lambda: self.by_hand(other_than=name)])
        end()

    def run(self):
        who = self.chance.choice(list(self.hosts))
        _, end = self.hosts[who].begin("Bash", command="script")
        for name in self.chance.sample(NAMES, self.chance.randint(1, 2)):
            self.swap(name, *self.planned(who, name))
            self.meanwhile([self.look, self.edit])
        end()

    def deny(self):
        host = self.chance.choice(list(self.hosts.values()))
        host.begin("Bash", command="denied")
        self.by_hand()
        host.hook("Stop")

    def by_hand(self, other_than=None):
        name = self.chance.choice([name for name in NAMES if name != other_than])
        self.swap(name, *self.planned("person", name))

    def look(self):
        self.person.call("history")

    def meanwhile(self, deeds):
        if self.chance.random() < 0.3:
            self.chance.choice(deeds)()

    def planned(self, who, name):
        """Puts a change into the model, and gives the old and the new text. Each has the unchanged line above it."""
        standing = self.standing(name)
        at = self.chance.randrange(len(standing) - 1)
        above, removed = standing[at], standing[at + 1 : at + 1 + self.chance.randint(0, 1)]
        new = self.new_lines(who, self.chance.randint(0 if removed else 1, 2))
        gap = self.lines[name].index([above, *removed][-1]) + 1
        self.lines[name][gap:gap] = new
        self.removers.update(dict.fromkeys(removed, who))
        return tuple("".join(f"{line}\n" for line in [above, *side]) for side in (removed, new))

    def swap(self, name, old, new):
        """By rename, so that no look finds the file half written."""
        (draft := self.root.parent / "draft").write_text((self.root / name).read_text().replace(old, new))
        draft.replace(self.root / name)

    def check_authors(self):
        names = {host.session: name for name, host in self.hosts.items()} | {None: "person"}
        for entry in self.person.call("history", limit=1000).details["edits"]:
            patch = "".join(file["patch"] for file in self.person.call("show", id=entry["id"]).details["files"])
            removers = {self.removers[line] for line in re.findall(r"(?m)^-(\w+)$", patch)}
            assert {*WRITTEN.findall(patch), *removers} == {names[entry["session"]]}, (entry, patch)
            self.counts[f"{entry['kind']} entries"] += 1
        for name in NAMES:
            blamed = self.person.call("blame", path=name).details["lines"]
            authors = [names[line["session"]] if line["id"] else "first" for line in blamed]
            assert authors == [author_of(line) for line in self.standing(name)]

    def take_back(self, who):
        before, params = {name: self.text_of(name) for name in NAMES}, {"by": self.hosts[who].session, "shell": True}
        try:
            undo = self.person.call("undo", **params)
        except Refused as refusal:
            assert {name: (self.root / name).read_text() for name in NAMES} == before
            self.counts[refusal.code] += 1
            if refusal.code == "E_UNDO_STALE":
                ids = {entry["id"] for entry in self.person.call("history", limit=1000).details["edits"]}
                reasons = refusal.text.split("\n")[1:]
                assert all(ids & set(re.findall(r"\w+", reason.partition("In the way")[2])) for reason in reasons), (
                    reasons
                )
            else:
                assert who not in {*self.removers.values(), *map(author_of, chain(*self.lines.values()))}
            return
        self.counts["taken back"] += 1
        for name in NAMES:
            lines = [line for line in self.lines[name] if author_of(line) != who]
            found = (self.root / name).read_text().split()
            others = [line for line in lines if line not in self.removers]
            assert [line for line in found if line not in self.removers] == others
            restored = {line for line in lines if self.removers.get(line) == who}
            # What it had put in a line's place may have been removed by another, and then that line stays gone.
            missing = restored - set(found)
            assert set(found) - set(others) <= restored
            assert not missing or any(author_of(line) == who != by for line, by in self.removers.items())
        self.person.undo(id=undo.details["editId"])
        assert {name: (self.root / name).read_text() for name in NAMES} == before

    def standing(self, name):
        return [line for line in self.lines[name] if line not in self.removers]

    def text_of(self, name):
        return "".join(f"{line}\n" for line in self.standing(name))

    def new_lines(self, who, number):
        return [f"{who}_{next(self.numbers)}" for _ in range(number)]


def author_of(line):
    return line.partition("_")[0]
