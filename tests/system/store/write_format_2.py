"""Writes the fixture `format-2/`. Run it with a checkout of release 0.2.0 (commit b4a42ff) first on PYTHONPATH."""

import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from tests.support.claude import Claude
from tests.support.daemons import Daemon
from tests.support.editors import Editor

FIXTURE = Path(__file__).with_name("format-2")
# The store holds absolute paths. A test puts a folder with a name as long in this one's place.
ROOT = Path("/tmp/hashline-fixture-root-of-format-2-store")
NAMES = ["routes.txt", "typed.txt", "old.txt", "doomed.txt"]


def change(agent, name, old, *new):
    anchor = agent.read(name).anchor_of(old)
    return agent.replace(name, anchor, anchor, list(new)).details["editId"]


def work(daemon):
    """Changes the files by every route, and gives the sessions."""
    person, claude = daemon.connect(ROOT), Claude(daemon, ROOT, is_direct=True)
    alice, bob = (daemon.connect(ROOT, session=name) for name in ("alice", "bob"))
    change(alice, "routes.txt", "line 2", "alice, kept")
    person.call("keep", hunks=[hunk["id"] for hunk in person.call("review").details["hunks"]])
    change(alice, "routes.txt", "line 4", "alice 1", "alice 2")
    change(alice, "routes.txt", "alice 2", "alice 3")
    claude.hook("UserPromptSubmit", prompt="Go on")
    claude.edit("routes.txt", "line 7\n", "host\n")
    claude.run("sed '/^line 10$/d' routes.txt > draft && mv draft routes.txt")
    (ROOT / "routes.txt").write_text("by hand\n" + (ROOT / "routes.txt").read_text())
    person.undo(id=change(bob, "routes.txt", "line 13", "bob, undone"))
    person.undo(id=person.undo(id=change(bob, "routes.txt", "line 16", "bob, redone")).details["editId"])

    with Editor(daemon, ROOT) as editor:
        editor.open("typed.txt")
        editor.retype("typed.txt", "line 3\n", "typed\n")
        change(alice, "typed.txt", "line 12", "alice, in a buffer")
        editor.save("typed.txt")

    change(bob, "old.txt", "line 5", "bob, before the rename")
    bob.edit({"op": "rename", "path": "old.txt", "dest_path": "new.txt"})
    change(bob, "new.txt", "line 15", "bob, after the rename")
    alice.write("made.txt", "made\n")
    bob.edit({"op": "delete", "path": "doomed.txt", "overwrite": True})
    return ["alice", "bob", claude.session]


def texts():
    return {path.name: path.read_text() for path in sorted(ROOT.iterdir())}


def answers(person, sessions):
    """Gives what this release says of its own history, and the files as each session's undo leaves them."""
    found = {
        "entries": person.call("history", limit=100).details["edits"],
        "hunks": person.call("review").details["hunks"],
        "authors": {
            name: [line["session"] for line in person.call("blame", path=name).details["lines"]] for name in texts()
        },
        "without": {},
    }
    for session in sessions:
        undo = person.undo(by=session, shell=True)
        found["without"][session] = texts()
        person.undo(id=undo.details["editId"])
    return found


def main():
    ROOT.mkdir()
    for name in NAMES:
        (ROOT / name).write_text("".join(f"line {number}\n" for number in range(1, 21)))
    with tempfile.TemporaryDirectory() as home:
        daemon = Daemon(Path(home)).start()
        sessions = work(daemon)
        daemon.stop()
        with closing(sqlite3.connect(Path(home, "store.sqlite3"))) as store:
            store.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        shutil.copy(Path(home, "store.sqlite3"), FIXTURE)
        facts = {"root": str(ROOT), "files": texts()} | answers(daemon.start().connect(ROOT), sessions)
        daemon.stop()
    (FIXTURE / "facts.json").write_text(json.dumps(facts, indent=1) + "\n")
    shutil.rmtree(ROOT)


if __name__ == "__main__":
    main()
