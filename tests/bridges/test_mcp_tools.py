import json

import jsonschema
import pytest

from hashline_server.bridges.mcp_tools import ANCHORS, DIALECTS, definitions
from hashline_server.protocol.checks import check
from hashline_server.protocol.ops import OPS
from hashline_server.protocol.relay import TOOL_METHODS, TOOL_NAMES

each_dialect = pytest.mark.parametrize("dialect", DIALECTS.values(), ids=DIALECTS)


def schemas_in(schema):
    yield schema
    inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", []), schema.get("items")]
    for each in filter(None, inner):
        yield from schemas_in(each)


@each_dialect
def test_all_definitions_fit_in_8000_bytes(dialect):
    assert len(json.dumps(definitions(dialect))) < 8_000


@each_dialect
def test_schemas_are_flat_enough_for_every_host(dialect):
    for tool in definitions(dialect):
        assert tool["name"] != "replace"
        assert tool["inputSchema"]["type"] == "object"
        for schema in schemas_in(tool["inputSchema"]):
            assert schema.keys() <= {"type", "properties", "required", "items", "enum", "anyOf"}
            assert "path" not in schema.get("required", [])
            assert {"array": "items", "object": "properties"}.get(schema.get("type"), next(iter(schema))) in schema


@each_dialect
def test_only_tools_that_change_files_say_so(dialect):
    for tool in definitions(dialect):
        changes = tool["name"] in ("replace_lines", "edit", "patch", "write", "undo")
        assert tool["annotations"]["readOnlyHint"] is not changes
        assert tool["annotations"].get("destructiveHint", False) is changes


@each_dialect
def test_each_example_passes_the_schema_and_the_daemons_check(dialect):
    for tool in definitions(dialect):
        if "Example: " in tool["description"]:
            example = json.loads(tool["description"].partition("Example: ")[2])
            jsonschema.validate(example, tool["inputSchema"])
            check(TOOL_METHODS[tool["name"]], example)


def test_edit_describes_every_op():
    assert all(op in ANCHORS.descriptions["edit"] for op in OPS)


def test_the_daemon_takes_just_the_tools_that_are_described():
    assert {name: set(each.descriptions) for name, each in DIALECTS.items()} == {
        name: set(tools) for name, tools in TOOL_NAMES.items()
    }
