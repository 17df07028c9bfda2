"""Stores that earlier releases wrote, with the files that they knew."""

import itertools
import json
import shutil

from hashline_server.system.store.migrations import FORMAT
from tests.reliability.sabotage import Saboteur


class OldStore:
    """A fixture's files and store, in a folder whose name is as long as the one in the store."""

    def __init__(self, fixture, folder, home):
        self.facts, self._fixture = json.loads((fixture / "facts.json").read_text()), fixture
        self.root, self.home = folder / "r".ljust(len(self.facts["root"]) - len(str(folder)) - 1, "r"), home
        assert len(str(self.root)) == len(self.facts["root"])
        self.file = home / "store.sqlite3"
        self.lay_out()

    def lay_out(self):
        for folder in (self.root, self.home):
            shutil.rmtree(folder, ignore_errors=True)
        for name, text in self.facts["files"].items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text, "latin-1")
        self.home.mkdir()
        store = (self._fixture / "store.sqlite3").read_bytes()
        self.file.write_bytes(store.replace(self.facts["root"].encode(), bytes(self.root)))

    def text_of(self, name):
        return (self.root / name).read_text()

    def daemons_after(self, launch, fault, stride):
        """Has the fault strike each step of the upgrade in turn, and gives the daemon that is started after each."""
        saboteur = Saboteur(counts_upkeep=True)
        daemon = launch(saboteur.seams)
        for at in itertools.count(step=stride):
            daemon.stop(kill=True)
            self.lay_out()
            saboteur.arm(fault, at)
            daemon.try_to_start()
            saboteur.disarm()
            if not saboteur.has_struck:
                break
            print(f"{fault} at {saboteur.trace[-1]}")
            daemon.restart(kill=True)
            yield daemon
        assert f"PRAGMA user_version = {FORMAT}" in saboteur.trace
