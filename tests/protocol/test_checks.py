import json

import pytest

from hashline_server.protocol import checks
from hashline_server.protocol.checks import MAX_EDITS
from hashline_server.protocol.methods import METHODS
from hashline_server.protocol.ops import OPS
from hashline_server.protocol.refusal import Refusal
from tests.support.wire import refused

DELETE = {"op": "delete", "path": "a"}
LINE = {"path": "a", "first": "aB3"}
REPLACE = {"remove_from": "aB3", "remove_to": "aB3"}


def check(method, params):
    """The fields that were taken, as JSON would have them."""
    taken = vars(checks.check(METHODS[method], params))
    if "edits" in taken:
        names = {op: name for name, op in OPS.items()}
        taken["edits"] = [{"op": names[type(edit)], **vars(edit)} for edit in taken["edits"]]
    return taken


def complaint(method, params):
    with pytest.raises(Refusal) as caught:
        check(method, params)
    assert caught.value.code == "E_BAD_SHAPE"
    return caught.value.message


@pytest.mark.parametrize(
    ("method", "sent", "taken"),
    [
        ("history", None, {}),
        ("history", {"path": None, "unknown": None}, {}),
        ("history", {"file_path": "a"}, {"path": "a"}),
        ("history", {"file_path": "a", "path": "a"}, {"path": "a"}),
        ("history", {"limit": "3"}, {"limit": 3}),
        ("history", {"limit": 3.0}, {"limit": 3}),
        ("patch", {"patch": '"x"', "dry_run": "true"}, {"patch": '"x"', "dry_run": True}),
        ("write", {"path": "1", "content": '["x"]'}, {"path": "1", "content": '["x"]'}),
        ("edit", {"edits": [{"op": "delete", "file_path": "a", "overwrite": None}]}, {"edits": [DELETE]}),
        ("edit", {"edits": json.dumps([json.dumps(DELETE)])}, {"edits": [DELETE]}),
    ],
)
def test_loose_spellings_are_taken(method, sent, taken):
    assert check(method, sent) == taken


@pytest.mark.parametrize(
    ("sent", "lines"),
    [('["a", "b"]', ["a", "b"]), ("[]", []), ("[1, 2]", ["[1, 2]"]), ("a", ["a"]), ("7", ["7"])],
)
def test_a_string_is_a_list_of_lines_only_if_it_spells_one(sent, lines):
    assert check("replace", REPLACE | {"replacement_lines": sent})["replacement_lines"] == lines


@pytest.mark.parametrize(
    ("method", "params", "named"),
    [
        ("read", ["a"], "`params` must be an object"),
        ("read", {"path": ""}, "`path`"),
        ("read", {"path": "a\0"}, "`path` holds a NUL"),
        ("read", {"path": "a", "file_path": "b"}, "`file_path`"),
        ("read", {"path": "a", "offset": 0}, "`offset`"),
        ("read", {"path": "a", "offset": True}, "`offset`"),
        ("read", {"path": "a", "limit": 1.5}, "`limit`"),
        ("read", {"path": "a", "max_bytes": 250_001}, "to 250000"),
        ("read", {"path": "a", "format": "plain"}, "anchors, numbered"),
        ("read", {"path": "a", "offset": 1, "around": "aB3"}, "exclude each other"),
        ("write", {"path": "a", "content": "\ud800"}, "`content` holds a lone surrogate"),
        ("write", {"path": "a", "content": "", "overwrite": 1}, "`overwrite`"),
        ("replace", REPLACE | {"replacement_lines": [1]}, "`replacement_lines`"),
        ("replace", REPLACE | {"replacement_lines": '["\\u0000"]'}, "NUL"),
        ("undo", {}, "`path` or `id`"),
        ("edit", {"edits": []}, "`edits`"),
        ("edit", {"edits": [DELETE] * (MAX_EDITS + 1)}, "`edits`"),
    ],
)
def test_a_bad_field_is_named(method, params, named):
    assert named in complaint(method, params)


@pytest.mark.parametrize(
    ("edit", "named"),
    [
        (7, "`edits[1].op`"),
        ({"op": ["delete"]}, "`edits[1].op`"),
        (DELETE | {"lines": []}, "`edits[1].lines` is not a field"),
        ({"op": "replace", **LINE}, "`edits[1].lines` is missing"),
        ({"op": "replace", **LINE, "last": "k9Q", "block": True, "lines": []}, "exclude each other"),
        ({"op": "move", **LINE}, "`edits[1].before` or `edits[1].after`"),
        ({"op": "move", **LINE, "before": "k9Q", "after": "$"}, "exclude each other"),
        ({"op": "insert", "path": "a", "before": "aB3", "block": True, "lines": []}, "exclude each other"),
        ({"op": "substitute", **LINE, "old": "", "new": "x"}, "`edits[1].old` is empty"),
        ({"op": "substitute", **LINE, "old": "", "new": "x"}, "`edits[1].old` is empty"),
    ],
)
def test_a_bad_edit_is_named_by_its_index(edit, named):
    assert named in complaint("edit", {"edits": [DELETE, edit]})


def test_every_fault_is_named_at_once():
    message = complaint("write", {"file": "a", "content": 1})
    assert all(name in message for name in ("`file`", "`content`", "`path` is missing"))


@pytest.mark.parametrize("method", METHODS)
def test_shape_is_checked_before_the_path_is(agent, method):
    with refused("E_BAD_SHAPE", showing="`surprise`"):
        agent.call(method, path="../missing", surprise=1)
