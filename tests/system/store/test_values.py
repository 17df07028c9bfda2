"""Stored values are found by position, name and tag. A change of those needs a migration. `?` marks a default."""

import msgspec
import pytest
from msgspec import inspect
from xxhash import xxh3_64_hexdigest

from hashline_server.core.history.traces import EditTrace
from hashline_server.core.identity.events import Event
from hashline_server.core.identity.served import Doubt
from hashline_server.core.planning.noop_guard import NoopGuard
from hashline_server.core.weave.change import Change
from hashline_server.system.store.entries import Fate
from hashline_server.system.store.migrations import SCRIPTS
from hashline_server.workspace.recovery.intents import Intent

STORED = {
    "State": (
        "array",
        "State",
        "seed fingerprint anchors lineage encoding? epoch? reserved? records? tags? offers? on_disk? "
        "accounted? last_pruned?",
    ),
    "Lineage": ("map", None, "clock? steps? versions? weight?"),
    "LineageStep": ("array", None, "reversal author"),
    "AnchorSplice": ("array", None, "start stop anchors"),
    "Author": ("array", None, "session"),
    "Served": ("map", None, "clock follows? doubts? numbers? tags? since? disturbed_at? sightings?"),
    "Offer": (
        "array",
        None,
        "version sighting serial? runs? truncated_rows? numbers? tags? brings_up_to_date? repeats? doubts? relinks?",
    ),
    "Clash": ("array", None, "start stop old"),
    "Met": ("array", "Met", "seed fingerprint line_count"),
    "Anchored": ("array", "Anchored", "start anchors"),
    "Offered": ("array", "Offered", "session offer"),
    "Accepted": ("array", "Accepted", "session serial"),
    "Shown": ("array", "Shown", "session start stop whole?"),
    "Tagged": ("array", "Tagged", "tag digest"),
    "Changed": (
        "array",
        "Changed",
        "fingerprint splices author? unseen? rewritten? is_keystroke? respaced?",
    ),
    "OnDisk": ("array", "OnDisk", "lf_hash by_edit"),
    "MadeByAgent": ("array", "MadeByAgent", "before after"),
    "Accounted": ("array", "Accounted", "fingerprint reserved?"),
    "Recycled": ("array", "Recycled", "anchors"),
    "Pruned": ("array", "Aged", "time"),
    "EncodingNamed": ("array", "EncodingNamed", "name"),
    "Change": (
        "map",
        None,
        "path before after order? splices? content? renamed_from? switches? attributes? new_folders? generation? "
        "is_kept? patch? time?",
    ),
    "FileState": (
        "array",
        None,
        "form? fingerprint? line_count? is_text? encoding? is_unsaved? ending? is_unended? mode?",
    ),
    "Splice": ("array", None, "start removed added old? new? anchors? is_layout? is_moved_away? lost_ending?"),
    "Attributes": ("array", None, "mode owner group xattrs"),
    "EditTrace": ("array", None, "run before after"),
    "Intent": ("array", None, "edit_id session undoes writes documents registers is_void? also_undoes?"),
    "FileWrite": (
        "array",
        None,
        "path destination temp old new attributes? in_place? new_folders? stamp? fingerprints? umask? new_size?",
    ),
    "DocumentEvents": ("array", None, "path destination seed version events"),
    "NoopGuard": ("map", None, "runs?"),
    "NoopStreak": ("array", None, "paths payload count"),
}


def structs_in(kind):
    if isinstance(kind, inspect.StructType):
        yield kind
    parts = (
        [field.type for field in kind.fields] if isinstance(kind, inspect.StructType) else msgspec.structs.astuple(kind)
    )
    for part in parts:
        for inner in part if isinstance(part, tuple) else [part]:
            if isinstance(inner, inspect.Type):
                yield from structs_in(inner)


FOUND = {
    struct.cls.__name__: struct
    for kind in inspect.multi_type_info([Event, Change, EditTrace, Intent, NoopGuard])
    for struct in structs_in(kind)
}


def test_every_stored_struct_is_pinned():
    assert sorted(FOUND) == sorted(STORED)


@pytest.mark.parametrize("name", STORED)
def test_a_stored_struct_keeps_its_form_and_tag_and_the_order_of_its_fields(name):
    (form, tag, fields), struct = STORED[name], FOUND[name]
    pinned = fields.split()
    names = [field.encode_name + ("" if field.required else "?") for field in struct.fields]
    assert ("array" if struct.array_like else "map", struct.tag) == (form, tag)
    assert names[: len(pinned)] == pinned
    assert all(name.endswith("?") for name in names[len(pinned) :]), "a new field needs a default"


def test_stored_enumerations_keep_their_values():
    assert (Doubt.PARTLY_SEEN, Doubt.REWRITTEN) == (1, 2)
    assert (Fate.LANDED, Fate.UNSAVED, Fate.DISCARDED, Fate.ABSENT) == ("landed", "unsaved", "discarded", "absent")


def test_a_released_migration_keeps_its_statements():
    statements = [line.partition("--")[0].strip() for line in SCRIPTS[0].splitlines()]
    assert xxh3_64_hexdigest("".join(statements).encode()) == "a4f46cd341b46054"
