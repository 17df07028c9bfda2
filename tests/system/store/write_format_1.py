"""Writes the fixture `format-1/`. Run it with release 0.1.0 (commit b3af4fb) first on PYTHONPATH."""

import json
import multiprocessing
import os
import shutil
import sqlite3
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

from hashline_server import Client, Refusal

FIXTURE = Path(__file__).with_name("format-1")
# The store holds absolute paths. A test puts a folder with a name as long in this one's place.
ROOT = Path("/tmp/hashline-fixture-root-of-format-1-store")
FILES = {
    ".git/HEAD": "ref: refs/heads/main\n",
    ".gitignore": "local.ini\n",
    ".env": "TOKEN=made-up-secret\nMODE=old\n",
    "local.ini": "[db]\npassword=made-up-ignored\n",
    "cart.py": "import os\n\ndef total(items):\n    return 0\n\ndef clear(items):\n    items.clear()\n",
    "busy.txt": "count 0\nkept\n",
    "notes.txt": "one\ntwo\nthree\nfour\n",
    "old.txt": "renamed later\n",
    "doomed.txt": "deleted later\n",
    "first.txt": "first\n",
    "second.txt": "second\n",
}


def serve(home):
    from hashline_server.system.disk import Disk
    from hashline_server.system.locations import Locations

    from hashline_server.daemon.process import run

    class DiesHalfway(Disk):
        def rename(self, source, destination):
            if destination.endswith("second.txt"):
                os._exit(1)
            super().rename(source, destination)

    run(Locations(home), exit_when_idle=False, disk=DiesHalfway())


def anchors_of(client, path):
    return {row[4:]: row[:3] for row in client.read(path).text.split("\n")}


def change(client, path, old, new):
    anchor = anchors_of(client, path)[old]
    return client.replace(path, anchor, anchor, new).details["editId"]


def work(client):
    edits = {"secret": change(client, ".env", "MODE=old", ["MODE=new"])}
    edits["replace"] = change(client, "cart.py", "    return 0", ["    return sum(items)"])
    for count in range(520):  # Enough to have the journal folded into one row.
        change(client, "busy.txt", f"count {count}", [f"count {count + 1}"])
    client.read("doomed.txt")
    batch = [{"op": "rename", "path": "old.txt", "dest_path": "new.txt"}, {"op": "delete", "path": "doomed.txt"}]
    edits["batch"] = client.edit(batch).details["editId"]
    tag = client.read("notes.txt", format="numbered").details["tag"]
    cut = client.patch(f"[notes.txt#{tag}]\nCUT 2.=3 @kept").details
    edits["cut"] = cut["editId"]
    edits["undone"] = client.write("draft.txt", "draft\n").details["editId"]
    edits["undo"] = client.undo("draft.txt").details["editId"]
    client.read("legacy.txt", encoding="cp1252")
    anchors = {
        path: anchors_of(client, path) for path in ("cart.py", "busy.txt", "local.ini", "first.txt", "second.txt")
    }
    time.sleep(3)  # Texts are stored after a pause.
    halves = [
        {"op": "replace", "path": f"{x}.txt", "first": anchors[f"{x}.txt"][x], "lines": ["half"]}
        for x in ("first", "second")
    ]
    with suppress(Refusal):
        client.edit(halves)
    return {"root": str(ROOT), "edits": edits, "anchors": anchors, "tag": cut["files"][0]["tag"]}


def main():
    for name, text in FILES.items():
        (ROOT / name).parent.mkdir(parents=True, exist_ok=True)
        (ROOT / name).write_text(text)
    (ROOT / "legacy.txt").write_bytes("café\n".encode("cp1252"))
    with tempfile.TemporaryDirectory() as home:
        daemon = multiprocessing.Process(target=serve, args=(home,))
        daemon.start()
        while not Path(home, "daemon.sock").exists():
            time.sleep(0.05)
        facts = work(Client(ROOT, session="alice", home=home))
        daemon.join()
        with closing(sqlite3.connect(Path(home, "store.sqlite3"))) as store:
            store.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        shutil.copy(Path(home, "store.sqlite3"), FIXTURE)
    files = sorted(path for path in ROOT.rglob("*") if path.is_file())
    facts["files"] = {str(path.relative_to(ROOT)): path.read_text("latin-1") for path in files}
    (FIXTURE / "facts.json").write_text(json.dumps(facts, indent=1) + "\n")
    shutil.rmtree(ROOT)


if __name__ == "__main__":
    main()
