"""Random histories of whole files: two agents' commands and a person copy, move, remove and remake them.

Every line is unique. The person edits, stashes and pops, and all else is the agents' doing.
"""

import itertools
import random

import pytest

from tests.reliability.forms import SEED, sized
from tests.support.claude import Claude
from tests.support.git import git
from tests.support.wire import Refused

NAMES = ["a", "b", "c", "d", "e"]
STEPS = 8
PERSONS_LINE = "person"


class World:
    """A repository in which three of the names have files."""

    def __init__(self, daemon, root, chance):
        self.root, self.chance, self.numbers = root, chance, itertools.count()
        self.agents = [Claude(daemon, root, is_direct=True) for _ in range(2)]
        self.person = daemon.connect(root)
        for name in NAMES[:3]:
            (root / name).write_text("".join(f"{self.new_line(name)}\n" for _ in range(8)))
        for words in (["init"], ["add", "."], ["commit", "-m", "one"]):
            git(root, *words)
        self.first, self.emptied = self.tree(), {agent: set() for agent in self.agents}
        for agent in self.agents:
            agent.run("true")
        self.person.call("read", paths=NAMES[:3])

    def new_line(self, word):
        return f"{word}{next(self.numbers)}"

    def tree(self):
        return {name: (self.root / name).read_text() for name in NAMES if (self.root / name).exists()}

    def index(self):
        return {name: git(self.root, "show", f":{name}") for name in git(self.root, "ls-files").split()}

    def step(self):
        if self.chance.random() < 0.75 or not self.tree():
            agent, command = self.chance.choice(self.agents), self.agents_command()
            print(f"agent {self.agents.index(agent)}: {command}")
            before = self.tree()
            is_stopped, end = agent.begin("Bash", command=command)
            if is_stopped:  # It takes in the other agent's work, and passes when it is sent again.
                _, end = agent.begin("Bash", command=command)
            agent.shell(command)
            end()
            self.emptied[agent] |= before.keys() - self.tree().keys()
            return
        for command in self.persons_commands():
            print(f"person: {command}")
            self.agents[0].shell(command)
            self.person.call("history")

    def agents_command(self):
        tree, pick = self.tree(), self.chance.choice
        name = pick(list(tree) or NAMES)
        other = pick([each for each in NAMES if each != name])
        making = f"printf '%s\\n' {' '.join(self.new_line('made') for _ in range(8))} > {other}"
        if not tree:
            return making
        editing = f"sed s/^{pick(tree[name].split()[:8])}$/{self.new_line('edited')}/ {name}"
        commands = [making, f"cp {name} {other}", f"mv {name} {other}", f"mv {name} {other}", f"rm {name}"]
        commands += [f"{editing} > {other}", f"{editing} > new && mv new {name}"]
        if name in git(self.root, "ls-files").split():
            commands.append(
                f"git add {name} && git mv -f {name} {other}" if other in tree else f"git mv -f {name} {other}"
            )
        return pick(commands)

    def persons_commands(self):
        if self.chance.random() < 0.5 and self.tree() != self.first:
            stash = self.chance.choice(["git reset; git stash -u", "git add -A; git stash"])
            return [stash, "git stash pop", "git reset"]
        return [f"echo {self.new_line(PERSONS_LINE)} >> {self.chance.choice(list(self.tree()))}"]

    def stage(self, *agents):
        """Tells whether the work could be staged without another agent's."""
        print("stage", [self.agents.index(agent) for agent in agents])
        before = self.index()
        try:
            self.person.call("stage", by=[agent.session for agent in agents])
        except Refused as refusal:
            assert "rests on" in refusal.text
            return False
        removed = before.keys() - self.index().keys()
        assert removed & self.tree().keys() <= set().union(*map(self.emptied.get, agents))
        return True

    def undo_everything(self):
        entries = self.person.call("history", limit=1000).details["edits"]
        self.person.call("undo", ids=[entry["id"] for entry in entries])


def less_the_persons(tree):
    """An agent's copy of the person's line is the agent's, so such lines are not compared."""
    return {name: [line for line in text.split() if not line.startswith(PERSONS_LINE)] for name, text in tree.items()}


@pytest.mark.parametrize("number", range(sized(6, 60)))
def test_a_history_of_whole_files_is_staged_and_undone(daemon, root, number):
    world = World(daemon, root, chance := random.Random(f"{SEED} {number}"))
    for _ in range(STEPS):
        world.step()
    last = world.tree()

    if chance.random() < 0.5:
        git(root, "reset")
    one, other = chance.sample(world.agents, 2)
    is_staged = world.stage(one)
    is_staged = world.stage(other) and (is_staged or world.stage(one))
    assert is_staged or world.stage(one, other)
    assert less_the_persons(world.index()) == less_the_persons(last)
    assert world.tree() == last

    if last != world.first:
        world.undo_everything()
    assert world.tree() == world.first
