"""Lets days pass for a daemon in moments. Only its clocks are touched: every bound stays as shipped."""

import sqlite3
import time
from contextlib import closing
from functools import partial
from types import SimpleNamespace
from unittest.mock import patch

from hashline_server.system.store import clock
from hashline_server.workspace import upkeep
from hashline_server.workspace.chronicle import chronicle
from hashline_server.workspace.looks import look, noticing
from tests.reliability.launcher import FORKS
from tests.support.daemons import wait_for

HOUR = 3600
DAY = 24 * HOUR


class Hurry:
    """`prepare` is for `launch`."""

    def __init__(self):
        self._skipped = FORKS.RawValue("d", 0)
        self.prepare = partial(_set_clocks, self._skipped)

    @property
    def seconds(self):
        return self._skipped.value

    def skip(self, seconds):
        self._skipped.value += seconds


def stored_after_pruning(daemon, hurry, make_a_call, sql):
    """A value of the store, once upkeep has had its next turn. Pruning saves the store's clock."""
    with closing(sqlite3.connect(daemon.locations.store)) as database:

        def has_pruned_since(moment):
            make_a_call()
            hurry.skip(upkeep.SAVE_AT_THE_LATEST_SECONDS)
            return database.execute(
                "SELECT 1 FROM facts WHERE name = 'latest wall time' AND value > ?", [moment]
            ).fetchall()

        hurry.skip(upkeep.PRUNE_SECONDS)
        wait_for(partial(has_pruned_since, time.time() + hurry.seconds))
        return database.execute(sql).fetchall()[0][0]


def _set_clocks(skipped):
    ahead = SimpleNamespace(
        time=lambda: time.time() + skipped.value, monotonic=lambda: time.monotonic() + skipped.value
    )
    for module in (clock, upkeep, chronicle, noticing):
        patch.object(module, "time", ahead).start()
    read_copy = look.read_copy

    def read_copy_ahead(*arguments):
        if copy := read_copy(*arguments):
            copy.changed_at += skipped.value
        return copy

    patch.object(look, "read_copy", read_copy_ahead).start()
