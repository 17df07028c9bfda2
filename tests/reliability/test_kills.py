"""`kill -9` at random moments, under four writers."""

import os
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from tests.reliability.forms import sized
from tests.reliability.trees import plant, tree_of, without_temp_files
from tests.support.daemons import wait_for

LATEST_KILL_SECONDS = 0.15


class Writer:
    """Takes its files from one numbered version to the next. `version` is the last one acknowledged."""

    def __init__(self, session, paths, lines=10):
        self.session, self.paths, self.version = session, paths, 0
        self._body = "".join(f"line {number} of the body\n" for number in range(lines))

    def files_at(self, version):
        return dict.fromkeys(self.paths, f"{self._heading(version)}\n{self._body}")

    def edits_to(self, version, agent):
        return [self._edit_of(path, version, agent) for path in self.paths]

    def advance(self, agent):
        agent.edit(*self.edits_to(self.version + 1, agent))
        self.version += 1

    def write_until_cut_off(self, agent):
        with suppress(ConnectionError):
            while True:
                self.advance(agent)

    def is_at(self, version, root):
        return all(
            (root / path).exists() and (root / path).read_text() == text
            for path, text in self.files_at(version).items()
        )

    def _edit_of(self, path, version, agent):
        [first] = agent.read(path, limit=1).anchors
        return {"op": "replace", "path": path, "first": first, "lines": [self._heading(version)]}

    def _heading(self, version):
        return f"version {version}{'!' * (version % 7)}"


class Mover(Writer):
    """Each version edits and renames one file, deletes another and creates a third."""

    def files_at(self, version):
        [(path, text)] = super().files_at(version).items()
        return {f"{path}.{version}": text, f"note.{version}": f"note {version}\n"}

    def edits_to(self, version, agent):
        (path, note), (new_path, new_note) = self.files_at(version - 1), self.files_at(version)
        return [
            self._edit_of(path, version, agent),
            {"op": "rename", "path": path, "dest_path": new_path},
            {"op": "delete", "path": note, "overwrite": True},
            {"op": "create", "path": new_note, "content": f"note {version}\n"},
        ]


def test_no_kill_tears_a_batch_or_loses_an_acknowledged_edit(launch, root, chance, record_property):
    writers = [
        Writer("large", ["large.txt"], lines=30_000),
        Writer("hard-linked", ["linked.txt"], lines=30_000),
        Writer("batch", ["a.txt", "lib/b.txt", "symlink.txt"]),
        Mover("mover", ["moving.txt"]),
    ]
    (root / "symlink.txt").symlink_to("target.txt")
    for writer in writers:
        plant(root, writer.files_at(0))
    os.link(root / "linked.txt", root / "other-name.txt")
    daemon, counts = launch(), Counter()

    for _ in range(sized(6, 200)):
        counts["acknowledged edits"] += kill_under(writers, daemon, root, chance)
        as_killed = tree_of(root)
        daemon.start()

        tree = tree_of(root)
        counts["kills"] += 1
        counts["left temp files"] += as_killed != without_temp_files(as_killed)
        counts["needed a rollback"] += tree != without_temp_files(as_killed)
        for writer in writers:
            writer.version += writer.is_at(writer.version + 1, root)
            assert writer.is_at(writer.version, root), writer.session
        names = {path for writer in writers for path in writer.files_at(writer.version)}
        assert tree.keys() == names | {"target.txt", "other-name.txt"}
        assert (root / "other-name.txt").samefile(root / "linked.txt")
        assert (root / "symlink.txt").is_symlink()

        for writer in writers:
            daemon.connect(root, session=writer.session).undo(next(iter(writer.files_at(writer.version))))
            writer.version -= 1
            assert writer.is_at(writer.version, root), writer.session

    for name, count in counts.items():
        record_property(name, count)


def kill_under(writers, daemon, root, chance):
    """Gives the number of edits that were acknowledged before the kill."""
    before = {writer: writer.version for writer in writers}
    with ThreadPoolExecutor(len(writers)) as threads:
        runs = [
            threads.submit(writer.write_until_cut_off, daemon.connect(root, session=writer.session))
            for writer in writers
        ]
        try:
            wait_for(lambda: all(w.version > before[w] for w in writers) or any(run.done() for run in runs))
            time.sleep(chance.uniform(0, LATEST_KILL_SECONDS))
        finally:
            daemon.process.kill()
    for run in runs:
        run.result()
    daemon.stop(kill=True)
    return sum(writer.version - before[writer] for writer in writers)
