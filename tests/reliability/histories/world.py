"""Three agents and a person, who change the files of one repository by every route."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from difflib import unified_diff
from itertools import count

from tests.reliability.histories.model import PERSON, File
from tests.reliability.histories.sources import has_word, indent_of, pick_source
from tests.reliability.histories.typist import Typist
from tests.support.claude import Claude
from tests.support.git import git

AGENTS = ["ann", "bob", "cy"]
KINDS = {"our tool": "edit", "our tool, into typing": "edit", "a host's tool": "host", "a command": "shell"}
MANY_KEYSTROKES = 4500  # More changes than a document remembers.
DRAFTS = 20


class World:
    """If it `is_crowded`, changes are made in one small place of each file. If not, no two of them touch."""

    def __init__(self, daemon, root, chance, is_crowded):
        self.daemon, self.root, self.is_crowded = daemon, root, is_crowded
        self.counts, self.story, self._numbers = Counter(), [], count(1)
        self.files, self._hot_spots = [], {}
        for name in "ab"[: chance.choice([1, 1, 2])]:
            suffix, texts = pick_source(chance)
            self.files.append(file := File(name + suffix, texts, chance.choice(["\n", "\n", "\n", "\r\n"])))
            self._hot_spots[file] = chance.choice(file.lines)
            self._write(root / file.name, file.text())
        for words in (["init", "--template="], ["add", "."], ["commit", "-m", "one"]):
            git(root, *words)
        self.hosts = {name: Claude(daemon, root, is_direct=True) for name in AGENTS}
        self.sessions = {name: host.session for name, host in self.hosts.items()}
        self.calls = {name: [] for name in AGENTS}  # The changes of each call of an agent, oldest first.
        self._connect()

    def take_step(self, seed):
        """Each step has its own seed, so a history can be shrunk by leaving steps out."""
        self.chance = random.Random(seed)
        weights = {
            self.use_our_tool: 25,
            self.use_hosts_tool: 20,
            self.run_command: 20,
            self.save: 10,
            self.type: 8,
            self.undo_for_good: 6,
            self.look: 5,
            self.restart: 1,
        }
        self.chance.choices(list(weights), list(weights.values()))[0]()

    # The agents

    def use_our_tool(self):
        who = self.chance.choice(AGENTS)
        if changes := self._changes_in_some_files(who, "our tool"):
            self._edit(who, changes)

    def use_hosts_tool(self):
        who, file = self.chance.choice(AGENTS), self.chance.choice(self.files)
        if change := self._change(who, "a host's tool", file):
            start, before = self._place_of(change)
            text, above = _joined(before), []
            # A host refuses old text that stands twice, so a model quotes more of the lines above.
            for first in reversed(range(start)):
                above = before[first:start]
                if text.find(quoted := _joined(above + change.removed)) == text.rfind(quoted):
                    break
            old, new = _joined(above + change.removed), _joined(above + change.written)
            path = self.root / file.name
            denial, end = self.hosts[who].begin("Edit", file_path=str(path), old_string=old, new_string=new)
            assert denial is None
            self._write(path, file.text())
            self._maybe_look()
            end()
            self.calls[who].append([change])

    def run_command(self):
        who = self.chance.choice(AGENTS)
        _, end = self.hosts[who].begin("Bash", command="script")
        changes = self._changes_in_some_files(who, "a command")
        for change in changes:
            self._write(self.root / change.file.name, change.file.text())
            self._maybe_look()
        end()
        self.calls[who] += [changes] if changes else []

    # The person

    def save(self):
        """In an editor that is not attached."""
        if change := self._change(PERSON, "a save", self.chance.choice(self.files)):
            self._write(self.root / change.file.name, change.file.text())

    def type(self, slips=0):
        """Each slip is a key and Backspace. An agent's edit may arrive before the save."""
        file = self.chance.choice(self.files)
        if not (change := self._change(PERSON, "typing", file)):
            return
        typist, (start, _) = Typist(self.daemon, self.root, file.name), self._place_of(change)
        at = sum(len(line.text + file.ending) for line in file.showing()[:start])
        typist.change(at, at + sum(len(line.text + file.ending) for line in change.removed), "")
        keys = [key for line in change.written for key in [*line.text, file.ending]]
        typist.type(at, keys := ["x", None] * slips + keys)
        self.counts["keystrokes"] += len(keys)
        who = self.chance.choice(AGENTS)
        if self.chance.random() < 0.5 and (edit := self._change(who, "our tool, into typing", file)):
            with ThreadPoolExecutor(1) as agents_thread:
                call = agents_thread.submit(self._edit, who, [edit])
                typist.take_edit()
                call.result()
        assert typist.text == file.text()
        typist.save_and_close(self._write)

    def type_for_long(self):
        self.type(slips=MANY_KEYSTROKES // 2)

    def undo_for_good(self):
        """Takes back one call that nothing can be in the way of, and the history goes on from there."""
        calls = [(entry, changes) for entry, changes in self.agents_entries() if self.is_free(changes)]
        if calls := [(entry, changes) for entry, changes in calls if changes[0] in changes[0].file.standing]:
            entry, changes = self.chance.choice(calls)
            self.story.append(f"the person undoes {changes}")
            self.person.undo(id=entry["id"])
            for change in changes:
                change.file.stand(change.file.standing - {change})
            self.assert_files_are_the_models()

    def look(self):
        self.person.call("history")

    def restart(self):
        """A daemon that is stopped keeps each file's text, so it can tell what was saved while it was away."""
        kills = self.chance.random() < 0.3
        self.story.append(f"the daemon is {'killed' if kills else 'stopped'}")
        self.look()
        self.daemon.stop(kill=kills)
        if not kills and self.chance.random() < 0.5:
            self.save()
        self.daemon.start()
        for host in self.hosts.values():
            host.wire = self.daemon.connect(self.root)
        self._connect()
        self.counts["restarts"] += 1

    # What there is

    def entries(self):
        """Oldest first, without undos."""
        listed = self.person.call("history", limit=1000).details["edits"]
        return [entry for entry in reversed(listed) if not entry["undoes"]]

    def agents_entries(self):
        """Gives each agent's entries with their changes. Each call must have made one entry, of its route's kind."""
        entries, found = self.entries(), []
        for who, calls in self.calls.items():
            own = [entry for entry in entries if entry["session"] == self.sessions[who]]
            assert [entry["kind"] for entry in own] == [KINDS[changes[0].route] for changes in calls], entries
            found += zip(own, calls, strict=True)
        return found

    def is_free(self, changes):
        """Tells whether no other standing change can be in the way of these."""
        return not any(
            later.number > change.number and later not in changes and change.file.may_block(later, change)
            for change in changes
            for later in change.file.standing
        )

    def on_disk(self):
        return {file: (self.root / file.name).read_bytes().decode() for file in self.files}

    def assert_files_are_the_models(self):
        for file, text in self.on_disk().items():
            assert text == file.text(), list(unified_diff(*(each.splitlines(True) for each in (file.text(), text))))

    # Making changes

    def _changes_in_some_files(self, who, route):
        files = self.chance.sample(self.files, self.chance.randint(1, len(self.files)))
        return [change for file in files if (change := self._change(who, route, file))]

    def _change(self, who, route, file):
        """Puts a change into the model. It gives None if it has found no room for one."""
        for _ in range(DRAFTS):
            start, removed, texts = self._draw_change(file, number := next(self._numbers))
            old = [line.text for line in file.showing()[start : start + removed]]
            # What leaves the words as they were could pass for a formatter's work, which has no author.
            if route not in KINDS or route == "a command":
                is_change = sorted(filter(has_word, old)) != sorted(filter(has_word, texts))
            else:
                is_change = old != texts
            # So could two saves together, if the second leaves only blank lines of the first.
            writers = {line.writer.who for line in file.showing()[start : start + removed] if line.writer}
            leaves_only_blanks = who == PERSON and PERSON in writers and texts and not any(map(str.strip, texts))
            if not is_change or leaves_only_blanks:
                continue
            change = file.draft(who, route, number, start, len(old), texts)
            if self.is_crowded or not any(file.may_block(change, other) for other in file.changes):
                file.make(change)
                self.story.append(f"{change}: {who}, by {route}, {file.name}:{start + 1} {old} -> {texts}")
                self.counts[f"changes by {route}"] += 1
                return change
            file.drop(change)
        return None

    def _draw_change(self, file, number):
        """Gives a place, how many lines go there, and the new ones: fresh lines, and copies of repeated ones."""
        chance, showing = self.chance, file.showing()
        intact = [change for change in file.changes if change in file.standing and set(change.written) <= set(showing)]
        if self.is_crowded and intact and chance.random() < 0.15:
            taken_back = chance.choice(intact)
            start, _ = self._place_of(taken_back)
            if start and showing[start : start + len(taken_back.written)] == taken_back.written:
                return start, len(taken_back.written), [line.text for line in taken_back.removed]
        start = chance.randrange(len(showing))
        if self.is_crowded:
            above_hot_spot = set(file.lines[: file.lines.index(self._hot_spots[file])])
            start = len(above_hot_spot.intersection(showing)) + chance.randint(-6, 6)
        start = min(max(start, 1), len(showing))
        near = [line.text for line in showing[max(start - 8, 0) : start + 8] if line.text in file.repeated]
        if self.is_crowded and chance.random() < 0.05:
            return start, 4, [line.text for line in showing[start + 2 : start + 4] + showing[start : start + 2]]
        indent = " " * indent_of(showing[min(start - chance.randint(0, 1), len(showing) - 1)].text)
        share_of_copies = chance.choice([0, 0, 0.4, 0.8]) if file.repeated else 0
        texts = [
            chance.choice(near or file.repeated)
            if chance.random() < share_of_copies
            else f"{indent}step_{number}_{at}()"
            for at in range(chance.choice([0, 0, 1, 1, 1, 2, 3, 4]))
        ]
        return start, chance.choice([0, 0, 1, 1, 1, 2, 3, 4]), texts

    def _place_of(self, change):
        """Gives the line at which a change that has just been put into the model starts, and the lines before it."""
        before = change.file.showing(change.file.standing - {change})
        first = (change.removed + change.written)[0]
        start = len(set(change.file.lines[: change.file.lines.index(first)]).intersection(before))
        return start, before

    def _edit(self, who, changes):
        edits = []
        for change in changes:
            name, (start, _) = change.file.name, self._place_of(change)
            anchors = self.agents[who].read(name).anchors
            edit = {"op": "insert", "after": anchors[start - 1]}
            if change.removed:
                edit = {"op": "replace", "first": anchors[start], "last": anchors[start + len(change.removed) - 1]}
            edits.append(edit | {"path": name, "lines": [line.text for line in change.written]})
        self.agents[who].edit(*edits, verbatim=True)
        self.calls[who].append(changes)

    def _maybe_look(self):
        if self.chance.random() < 0.2:
            self.look()

    def _write(self, path, text):
        """By rename, so that no look finds the file half written."""
        (draft := self.root.parent / "draft").write_bytes(text.encode())
        draft.replace(path)

    def _connect(self):
        self.agents = {name: self.daemon.connect(self.root, session=session) for name, session in self.sessions.items()}
        self.person = self.daemon.connect(self.root)
        for file in self.files:
            self.person.read(file.name, limit=1)


def _joined(lines):
    return "".join(f"{line.text}\n" for line in lines)
