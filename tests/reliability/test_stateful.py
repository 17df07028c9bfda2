"""Three agents, a person in an editor, another program and restarts, in any order, against a model."""

import re
from collections import Counter
from itertools import count

import pytest

from tests.reliability.forms import sized
from tests.reliability.model import Buffer, Model, assert_takes_back
from tests.support.editors import Editor
from tests.support.wire import Refused, Result, cancellation, request

SESSIONS = ["ann", "bob", "cy"]
NAMES = ["a.md", "b.md", "c.md"]
STALE = {"E_STALE_ANCHOR", "E_RANGE_STALE"}
STEPS = 400


@pytest.mark.parametrize("run", range(sized(3, 40)))
def test_every_call_does_what_the_model_says(launch, root, chance, record_property, run):
    world = World(launch(), root, chance, final_ending="" if run % 3 == 2 else "\n")
    try:
        for _ in range(STEPS):
            world.step()
    finally:
        world.close_editor()
    assert world.counts["applied"] > STEPS // 10
    for outcome, number in sorted(world.counts.items()):
        record_property(outcome, number)


def edits_in(history):
    return [entry for entry in history.details["edits"] if entry["kind"] == "edit"]


def spliced(lines, start, stop, new):
    return [*lines[:start], *new, *lines[stop:]]


class World:
    """Each step has one session act on one file, or someone else do so."""

    def __init__(self, daemon, root, chance, final_ending):
        self.daemon, self.root, self.chance, self.final_ending = daemon, root, chance, final_ending
        self.model, self.counts, self.numbers = Model(SESSIONS), Counter(), count()
        self.editor = self.absent_buffer = None
        self.connect()
        for name in NAMES[:2]:
            self.write_to_disk(name, self.new_lines(12, 12))
        self.weights = {
            self.read: 14,
            self.cancelled_read: 3,
            self.search: 2,
            self.outline: 2,
            self.replace: 14,
            self.substitute: 4,
            self.substitute_anywhere: 4,
            self.indent: 3,
            self.insert: 8,
            self.move: 8,
            self.patch: 8,
            self.write: 2,
            self.delete_or_rename: 1,
            self.race: 2,
            self.undo: 10,
            self.edit_and_unwind: 1,
            self.history: 2,
            self.forget: 0.2,
            self.change_outside: 8,
            self.use_editor: 10,
            self.restart: 0.6,
        }

    def step(self):
        self.become(self.chance.choice(SESSIONS))
        self.name = self.chance.choice(NAMES)
        self.lines = self.model.lines(self.name)
        [action] = self.chance.choices(list(self.weights), list(self.weights.values()))
        action = action if self.lines else self.chance.choice([self.write, self.undo])
        print(self.session, action.__name__, self.name, self.lines)
        action()
        on_disk = {path.name: path.read_text() for path in self.root.iterdir()}
        assert on_disk == {name: self.text_of(lines) for name, lines in self.model.disk.items() if lines}
        self.follow_disk_in_editor()
        self.model.doubt()

    # Agents look

    def read(self):
        start, limit = self.chance.choice([(0, 1000), (self.chance.randrange(len(self.lines)), 4)])
        is_numbered = self.chance.random() < 0.3
        page = self.call(
            "read", path=self.name, offset=start + 1, limit=limit, format="numbered" if is_numbered else None
        )
        assert page.details["source"] == ("buffer" if self.model.is_unsaved(self.name) else "disk")
        expected = dict(enumerate(self.lines[start : start + limit], start + 1))
        if is_numbered:
            assert {int(number): line for number, line in re.findall(r"(?m)^(\d+):(.*)", page.text)} == expected
            self.memory.numbered[self.name] = page.details["tag"], expected
        else:
            assert page.lines == list(expected.values())
            self.memory.learn(self.name, page.rows)

    def cancelled_read(self):
        """The session learns nothing by it, whatever the reply."""
        read = request("cancelled", "read", {"path": self.name})
        self.agent.send_together(read, cancellation("cancelled"))
        self.agent.replies(1)
        self.counts["cancelled"] += 1

    def search(self):
        result = self.call("search", pattern="[05]$", glob=self.name)
        assert result.lines == [line for line in self.lines if line[-1] in "05"]
        self.memory.learn(self.name, result.rows)

    def outline(self):
        result = self.call("outline", path=self.name)
        assert result.lines == [line for line in self.lines if line.startswith("#")]
        self.memory.learn(self.name, result.rows)
        assert self.call("diagnostics", path=self.name).details["diagnostics"] == []

    def history(self):
        listed = edits_in(self.call("history", limit=STEPS * 4))
        assert [(edit["id"], edit["session"], edit["undone"]) for edit in reversed(listed)] == [
            (edit.id, edit.session, not edit.stands) for edit in self.model.edits
        ]
        for edit in self.model.edits[-1:]:
            files = self.call("show", id=edit.id).details["files"]
            assert {file["path"] for file in files} <= {str(self.root / name) for name in edit.after}

    # Agents edit

    def replace(self):
        if ends := self.cited_span():
            first, last = map(self.memory.anchors[self.name].get, ends)
            new = self.new_lines(0, 3)
            params = {"path": self.name, "remove_from": first, "remove_to": last, "replacement_lines": new}
            self.replace_span("replace", params, ends, new)

    def patch(self):
        if self.name in self.memory.numbered:
            tag, lines = self.memory.numbered[self.name]
            first = self.chance.choice(list(lines))
            last, new = min(first + self.chance.randint(0, 2), max(lines)), self.new_lines(0, 2)
            hunk = f"PUT {first}.={last}:\n+" + "\n+".join(new) if new else f"CUT {first}.={last}"
            params = {"patch": f"[{self.name}#{tag}]\n{hunk}"}
            self.replace_span("patch", params, [lines[first], lines[last]], new, excuses={"E_STALE_TAG", *STALE})

    def substitute(self):
        if line := self.cited_line(self.name):
            [new] = self.new_lines(1, 1)
            edit = self.op("substitute", first=line, old=line, new=new)
            self.replace_span("edit", {"edits": [edit]}, [line, line], [new])

    def replace_span(self, method, params, ends, new, excuses=frozenset()):
        span = self.span_of(ends)
        after = span and {self.name: spliced(self.lines, span.start, span.stop, new)}
        removed = self.lines[span.start : span.stop] if span else []
        is_sure = len(removed) == 1 and removed[0] in self.memory.sure[self.name]
        self.change(method, params, after, removed, excuses if is_sure else excuses | STALE)

    def substitute_anywhere(self):
        """In a whole file or by a glob, and often of a line that the session has not seen."""
        line = self.chance.choice(self.lines)
        old, new = line.lstrip("# "), f"line{next(self.numbers)}"
        where, names = self.chance.choice([({"path": self.name}, [self.name]), ({"glob": "*.md"}, NAMES)])
        holders = {
            name: self.model.lines(name) for name in names if re.search(rf"{old}\b", str(self.model.lines(name)))
        }
        after = {name: [re.sub(rf"{old}$", new, each) for each in lines] for name, lines in holders.items()}
        edit = {"old": old, "new": new, "all": True, self.chance.choice(["word", "regex"]): True, **where}
        if "regex" in edit:
            edit["old"] += "$"
        if self.change("edit", {"edits": [edit]}, after, [line], {"E_RANGE_STALE"}):
            self.memory.seen.update(each for lines in after.values() for each in lines if each.endswith(new))

    def indent(self):
        if ends := self.cited_span():
            span = self.span_of(ends)
            old = self.lines[span.start : span.stop] if span else []
            new = [f"    {line}" for line in old]
            if any(line in self.model.ever_indented or line.startswith(" " * 8) for line in new):
                return  # Each line's text must stay unique, and the file's unit four spaces.
            after = span and {self.name: spliced(self.lines, span.start, span.stop, new)}
            edit = self.op("indent", first=ends[0], last=ends[1], by=1)
            if self.change("edit", {"edits": [edit]}, after, [], STALE):
                self.model.ever_indented.update(new)
                self.memory.seen.update(f"    {line}" for line in old if line in self.memory.seen)

    def insert(self):
        if line := self.cited_line(self.name):
            new, span = self.new_lines(1, 3), self.span_of([line])
            side = self.chance.choice(["before", "after"])
            gap = span and (span.start if side == "before" else span.stop)
            after = span and {self.name: spliced(self.lines, gap, gap, new)}
            excuses = set() if line in self.memory.sure[self.name] else STALE
            self.change("edit", {"edits": [self.op("insert", lines=new, **{side: line})]}, after, [], excuses)

    def move(self):
        destination = self.chance.choice([name for name in NAMES if self.model.lines(name)])
        ends, target = self.cited_span(), self.cited_line(destination)
        if not ends or not target:
            return
        edit = self.op("move", first=ends[0], last=ends[1], dest_path=destination)
        edit["after"] = self.memory.anchors[destination][target]
        span, after, moved = self.span_of(ends), None, []
        if span and target in self.model.lines(destination):
            moved = self.lines[span.start : span.stop]
            after = {destination: self.model.lines(destination)} | {
                self.name: spliced(self.lines, span.start, span.stop, [])
            }
            if target in moved or set(moved) & set(after[destination]):
                return
            gap = after[destination].index(target) + 1
            after[destination] = spliced(after[destination], gap, gap, moved)
        self.change("edit", {"edits": [edit]}, after, [], STALE, moved)

    def write(self):
        old, overwrite = self.lines or [], self.chance.random() < 0.3
        new = [line for line in old if self.chance.random() < 0.8] + self.new_lines(3, 6)
        params = {"path": self.name, "content": self.text_of(new), "overwrite": overwrite}
        must_see = [] if overwrite else old
        self.change("write", params, {self.name: new}, must_see, {"E_RANGE_STALE"} if must_see else set())

    def delete_or_rename(self):
        if free := [name for name in NAMES if not self.model.lines(name)]:
            params = {"edits": [{"op": "rename", "path": self.name, "dest_path": free[0]}]}
            self.change("edit", params, {self.name: None, free[0]: self.lines}, [], set())
        else:
            params = {"edits": [{"op": "delete", "path": self.name}]}
            self.change("edit", params, {self.name: None}, self.lines, {"E_RANGE_STALE"})

    def change(self, method, params, after, must_see, excuses, moved=()):
        """Sends a call that gives `after`, or with None one that cites a line which is gone. True if it landed."""
        has_seen = self.memory.seen.issuperset(must_see)
        is_dry = method in ("edit", "patch") and self.chance.random() < 0.1
        try:
            call = self.call_behind_a_read if self.lines and self.chance.random() < 0.2 else self.call
            result = call(method, **params, **({"dry_run": True} if is_dry else {}))
        except Refused as refusal:
            if refusal.code == "E_BUFFER_CONFLICT":
                is_anywhere = not after or "glob" in str(params)
                assert self.model.conflicts(dict.fromkeys(NAMES) if is_anywhere else after)
            elif refusal.code == "E_WOULD_EMPTY":
                assert [] in after.values()
            else:
                assert refusal.code in excuses
            if refusal.code == "E_RANGE_STALE" and method != "patch":
                return self.change(method, params, after, must_see, excuses - {refusal.code}, moved)
            return False
        assert after and has_seen
        is_noop = all(self.model.lines(name) == lines for name, lines in after.items())
        assert result.details["classification"] == ("noop" if is_noop else "applied")
        if not is_noop and not is_dry:
            assert not self.model.conflicts(after)
            self.counts["applied to a buffer" if self.model.is_unsaved(self.name) else "applied"] += 1
            self.model.record(result.details["editId"], self.session, after, moved)
            self.memory.notice(str(params))
            if len(after) == 1 and method != "patch":
                self.memory.learn(self.name, result.rows)
        return not is_noop and not is_dry

    def race(self):
        """Two sessions insert at once, each by its own anchor."""
        if self.model.conflicts({self.name: self.lines}) or len(self.lines) < 2:
            return
        plans = []
        for session, line in zip(self.chance.sample(SESSIONS, 2), self.chance.sample(self.lines, 2), strict=True):
            self.become(session)
            self.read_whole()
            new = self.new_lines(1, 2)
            plans.append((session, line, new, {"edits": [self.op("insert", after=line, lines=new)]}))
        for session, _, _, params in plans:
            self.agents[session].send_together(request("race", "edit", params))
        replies = [self.agents[session].replies(1)["race"]["result"] for session, *_ in plans]
        edit_ids = [reply["details"]["editId"] for reply in replies]
        for edit_id, (session, line, new, _) in sorted(zip(edit_ids, plans, strict=True)):
            gap = (lines := self.model.lines(self.name)).index(line) + 1
            self.model.record(edit_id, session, {self.name: spliced(lines, gap, gap, new)})
            self.model.memories[session].seen.update(new)
        self.counts["races"] += 1

    def edit_and_unwind(self):
        """Edits of neighbouring lines, all taken back in random order, unless one has put lines under a new heading."""
        original, edits = self.lines, self.model.edits
        if self.model.conflicts({self.name: self.lines}) or self.model.is_unsaved(self.name) or len(original) < 6:
            return
        self.read_whole()
        first, start = len(edits), self.chance.randrange(len(original) - 3)
        for line in self.chance.sample(original[start : start + 4], 4):
            self.lines, new = self.model.lines(self.name), self.new_lines(0, 2)
            index = self.lines.index(line)
            if new and self.chance.random() < 0.5:
                edit, after = self.op("insert", before=line, lines=new), spliced(self.lines, index, index, new)
            else:
                edit, after = self.op("replace", first=line, lines=new), spliced(self.lines, index, index + 1, new)
            result = self.call("edit", edits=[edit])
            self.model.record(result.details["editId"], self.session, {self.name: after})
            self.memory.notice(str(new))
        made = edits[first:]
        for edit in self.chance.sample(made, 4):
            self.take_back(edit, {"id": edit.id})
        for edit in reversed([edit for edit in made if edit.stands]):
            assert any(line.startswith(" ") for line in original[start : start + 4])
            self.take_back(edit, {"id": edit.id})
        assert self.model.lines(self.name) == original
        self.counts["unwound"] += 1

    def undo(self):
        recent = self.model.edits[self.chance.choice([-6, -6, 0]) :]
        if (standing := [edit for edit in recent if edit.stands]) and self.chance.random() < 0.5:
            edit = self.chance.choice(standing)
            self.take_back(edit, {"id": edit.id})
        else:
            self.take_back(self.model.latest_own_edit(self.session, self.name), {"path": self.name})

    def take_back(self, edit, params):
        model = self.model
        try:
            result = self.call("undo", **params)
        except Refused as refusal:
            if edit is None:
                assert refusal.code == "E_NOTHING_TO_UNDO"
            elif refusal.code == "E_BUFFER_CONFLICT":
                assert model.conflicts(model.under_present_names(edit).before)
            elif refusal.code == "E_NOTHING_TO_UNDO":
                assert model.is_wiped_out(edit)
            else:
                assert refusal.code == "E_UNDO_STALE"
                assert any(model.lines(name) != lines for name, lines in edit.after.items())
            return
        self.counts["undone"] += 1
        undone, edit = edit, model.under_present_names(edit)
        before = {name: model.lines(name) for name in edit.after}
        after = {name: self.observed(name) for name in edit.after}
        if before == edit.after:
            assert after == edit.before
        elif len(before) == 2 and None in edit.after.values():
            assert list(after.values()) == list(before.values())[::-1]
        else:
            for name in after:
                assert_takes_back(edit, name, before[name], after[name])
        model.record(result.details["editId"], self.session, after, edit.moved, undoes=undone)

    def forget(self):
        self.call("forget", path=".")
        self.model.edits.clear()
        self.absent_buffer = None  # Its base is forgotten too.
        for memory in self.model.memories.values():
            memory.__init__()

    # Everyone else

    def change_outside(self):
        lines = self.model.disk[self.name]
        start = self.chance.randint(0, len(lines))
        self.write_to_disk(self.name, spliced(lines, start, start + self.chance.randint(0, 2), self.new_lines(1, 2)))

    def use_editor(self):
        buffer, editor = self.model.buffer, self.editor
        if self.absent_buffer:
            self.come_back()
            return
        if buffer is None:
            self.editor = editor or Editor(self.daemon, self.root)
            self.editor.open(self.name)
            self.model.buffer = Buffer(self.name, self.lines, self.lines)
            return
        deed = self.chance.choice(["type"] * 3 + ["save", "discard", "leave", "leave"])
        print("the editor will", deed, buffer)
        match deed:
            case "type":
                start, new = self.chance.randrange(len(buffer.lines)), self.new_lines(1, 2)
                stop = start + self.chance.randint(0, 1)
                offsets = [sum(len(line) + 1 for line in buffer.lines[:index]) for index in (start, stop)]
                typed = self.text_of(new) if stop == len(buffer.lines) else "\n".join([*new, ""])
                editor.type(buffer.name, offsets[0], typed, offsets[1])
                buffer.lines = spliced(buffer.lines, start, stop, new)
            case "save":
                editor.save(buffer.name)
                self.model.disk[buffer.name] = buffer.base = buffer.lines
                self.model.settle(were_kept=True)
            case "discard":
                self.discard_buffer()
            case "leave":
                self.leave()

    def leave(self):
        """As in a reload of the window, which keeps the unsaved text."""
        buffer = self.absent_buffer = self.model.buffer
        self.editor.hints(buffer.name)
        self.discard_buffer()

    def come_back(self):
        buffer, self.absent_buffer = self.absent_buffer, None
        if not (on_disk := self.model.disk[buffer.name]):
            return
        self.editor = self.editor or Editor(self.daemon, self.root)
        self.editor.open(buffer.name, self.text_of(buffer.lines))
        lines, self.model.buffer = self.editor.texts[buffer.name].splitlines(), buffer
        typed, base, disk = set(buffer.lines), set(buffer.base), set(on_disk)
        page = self.agents[self.session].read(buffer.name, offset=10_000)
        print("the editor is back with", buffer, "over", on_disk, "and has", lines, page.warnings)
        if "E_BUFFER_CONFLICT" in page.warnings:
            assert (lines, on_disk) != (buffer.lines, buffer.base)
            assert (lines, page.details["source"]) == (buffer.lines, "disk")
            self.counts["came back to a conflict"] += 1
            self.discard_buffer()
        elif buffer.lines != buffer.base:
            assert sorted(lines) == sorted((typed & disk) | ((typed | disk) - base))
            self.counts["came back with typing" if lines == buffer.lines else "came back and was merged"] += 1
            buffer.lines, buffer.base = lines, on_disk
        self.model.doubt(typed | disk)
        self.model.adopt(edits_in(self.agents[self.session].call("history", limit=STEPS * 4)))

    def restart(self):
        if self.model.buffer and self.chance.random() < 0.5:
            self.leave()
        self.close_editor()
        kill = self.chance.random() < 0.5
        # A killed daemon may not have stored the text that a later outside change must be compared with.
        looked_at = list(filter(self.model.lines, NAMES)) if kill else []
        self.look_at(looked_at)
        self.daemon.restart(kill)
        self.connect()
        self.look_at(looked_at)
        self.counts["restarts"] += 1

    def look_at(self, names):
        for name in names:
            assert self.agents[self.session].read(name, offset=10_000).rows == []

    def follow_disk_in_editor(self):
        if not (buffer := self.model.buffer):
            return
        assert self.editor.texts[buffer.name] == self.text_of(buffer.lines)
        on_disk = self.model.disk[buffer.name]
        if on_disk is None:
            self.discard_buffer()
        elif buffer.lines in (buffer.base, on_disk) and buffer.base != on_disk:
            self.editor.reload(buffer.name)
            buffer.lines = buffer.base = on_disk

    def discard_buffer(self):
        buffer, self.model.buffer = self.model.buffer, None
        self.editor.close(buffer.name)
        self.model.settle(were_kept=False)
        self.model.doubt(buffer.lines if buffer.lines != buffer.base else [])

    def close_editor(self):
        if self.model.buffer:
            self.discard_buffer()
        if self.editor:
            self.editor.quit()
            self.editor = None

    # Means

    def connect(self):
        self.agents = {session: self.daemon.connect(self.root, session=session) for session in SESSIONS}

    def become(self, session):
        self.session, self.agent, self.memory = session, self.agents[session], self.model.memories[session]

    def text_of(self, lines):
        return "\n".join(lines) + self.final_ending

    def read_whole(self):
        self.memory.learn(self.name, self.call("read", path=self.name).rows)

    def call(self, method, **params):
        self.agent.send_together(request("call", method, params))
        return self.take_reply(method, params, self.agent.replies(1)["call"])

    def call_behind_a_read(self, method, **params):
        """The call was written without the rows of that read."""
        self.agent.send_together(request("read", "read", {"path": self.name}), request("call", method, params))
        replies = self.agent.replies(2)
        self.take_reply("read", {}, replies["read"])
        self.counts["overlapping"] += 1
        return self.take_reply(method, params, replies["call"])

    def take_reply(self, method, params, message):
        self.counts["calls"] += 1
        reply = Refused(message["error"]) if "error" in message else Result(**message["result"])
        print(method, params, reply.text, sep="\n")
        self.memory.notice(reply.text)
        if isinstance(reply, Refused):
            self.counts[reply.code] += 1
            raise reply
        return reply

    def op(self, kind, **fields):
        anchors = self.memory.anchors[self.name]
        cited = {key: anchors[fields[key]] for key in fields.keys() & {"first", "last", "before", "after"}}
        return {"op": kind, "path": self.name, **fields, **cited}

    def cited_line(self, name):
        """A line whose anchor the session knows. Now and then, one that may be gone."""
        known = list(self.memory.anchors[name])
        if self.chance.random() < 0.85:
            known = [line for line in known if line in self.model.lines(name)]
        return self.chance.choice(known) if known else None

    def cited_span(self):
        if not (first := self.cited_line(self.name)):
            return None
        below = self.lines[self.lines.index(first) :][:4] if first in self.lines else [first]
        return [first, self.chance.choice([line for line in below if line in self.memory.anchors[self.name]])]

    def span_of(self, ends):
        if not set(ends) <= set(self.lines):
            return None
        indexes = list(map(self.lines.index, ends))
        return range(min(indexes), max(indexes) + 1)

    def new_lines(self, least, most):
        return [
            self.chance.choice(["", "", "# "]) + f"line{next(self.numbers)}"
            for _ in range(self.chance.randint(least, most))
        ]

    def observed(self, name):
        if self.model.is_unsaved(name):
            return self.editor.texts[name].splitlines()
        return (self.root / name).read_text().splitlines() if (self.root / name).exists() else None

    def write_to_disk(self, name, lines):
        """By rename, so that no look finds the file half written."""
        (draft := self.root.parent / "draft").write_text(self.text_of(lines))
        draft.replace(self.root / name)
        self.model.disk[name] = lines
