"""The bridge, as the official MCP client meets it."""

import base64
import json
import os
import signal
from contextlib import asynccontextmanager, closing
from functools import partial

import anyio
import pytest
from mcp import Client, MCPError, StdioServerParameters, types
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS

from hashline_server.bridges.mcp_greeting import HANDSHAKE_REVISIONS, STATELESS_REVISIONS
from tests.client.rigs import LossyLine, Text, unstarted_daemon
from tests.support import hosts
from tests.support.daemons import HASHLINE, Daemon, wait_for

pytestmark = pytest.mark.anyio

GIF = base64.b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")


@pytest.fixture
def anyio_backend():
    return "asyncio"


class Host:
    def __init__(self, client):
        self.client = client

    async def tool_names(self):
        return [tool.name for tool in (await self.client.list_tools()).tools]

    async def call(self, tool, refused=None, **arguments):
        result = await self.client.call_tool(tool, arguments)
        text = result.content[0].text
        assert result.is_error is (refused is not None), text
        assert (refused or "") in text
        assert result.structured_content is None
        return Text(text)

    async def replace(self, first, last, lines, **arguments):
        span = {"path": "a.txt", "remove_from": first, "remove_to": last}
        return await self.call("replace_lines", **span, replacement_lines=lines, **arguments)


@asynccontextmanager
async def bridge(daemon, cwd, *options, env=None, **client_options):
    server = StdioServerParameters(
        command=HASHLINE[0], args=[*HASHLINE[1:], "mcp", *options], cwd=cwd, env=daemon.env | (env or {})
    )
    async with Client(server, **client_options) as client:
        yield Host(client)


@pytest.fixture
def file(root):
    (root / "a.txt").write_text("one\ntwo\nthree\n")
    return root / "a.txt"


async def assert_shows_an_image(host, root):
    (root / "dot.gif").write_bytes(GIF)
    image = (await host.client.call_tool("read", {"path": "dot.gif"})).content[-1]
    assert (image.mime_type, base64.b64decode(image.data)) == ("image/gif", GIF)


async def test_the_anchors_dialect(daemon, root):
    file = root / "a.py"
    async with bridge(daemon, root, mode="legacy") as host:
        names = ["read", "search", "outline", "edit", "replace_lines", "write", "undo", "diagnostics"]
        assert await host.tool_names() == names
        await host.call("write", path="a.py", content="def f():\n    x = 1\n    return x\n")
        first, _, last = (await host.call("read", path="a.py")).anchors

        file.write_text("def f():\n    x = 2\n    return x\n")
        edit = {"path": "a.py", "remove_from": first, "remove_to": last}
        edit["replacement_lines"] = ["def g():", "    pass"]
        assert "    x = 2" in (await host.call("replace_lines", refused="[E_RANGE_STALE]", **edit)).lines
        await host.call("replace_lines", **edit)

        [function] = (await host.call("outline", path="a.py")).anchors
        [body] = (await host.call("search", pattern="pass")).anchors
        edits = [
            {"op": "insert", "path": "a.py", "before": function, "lines": ["import os"]},
            {"op": "substitute", "path": "a.py", "first": body, "old": "pass", "new": "pass = ("},
        ]
        await host.call("edit", edits=edits)
        assert (await host.call("diagnostics", path="a.py")).rows
        await host.call("undo", path="a.py")
        assert file.read_text() == "def g():\n    pass\n"
        await assert_shows_an_image(host, root)


async def test_the_patch_dialect(daemon, root):
    async with bridge(daemon, root, "--dialect", "patch") as host:
        assert await host.tool_names() == [
            "read",
            "search",
            "outline",
            "patch",
            "write",
            "undo",
            "diagnostics",
        ]
        shown = [await host.call("write", path="a.py", content="def f():\n    return 1\n")]
        page = await host.call("read", path="a.py")
        header, *rows = page.text.splitlines()
        assert rows == ["1:def f():", "2:    return 1"]

        (root / "a.py").write_text("def f():\n    x = 1\n    return 1\n")
        body = "+def g():\n+    return ("
        refusal = await host.call("patch", refused="[E_RANGE_STALE]", patch=f"{header}\nPUT 1.=2:\n{body}")
        header = refusal.text.splitlines()[1]
        shown.append(await host.call("patch", patch=f"{header}\nPUT 1.=3:\n{body}"))
        shown.append(await host.call("diagnostics", path="a.py"))
        shown.append(await host.call("undo", path="a.py"))
        shown.append(await host.call("search", pattern="return"))
        shown.append(await host.call("outline", path="a.py"))
        assert all("[a.py#" in each.text and "│" not in each.text for each in shown), [*map(vars, shown)]
        assert (root / "a.py").read_text() == "def f():\n    x = 1\n    return 1\n"
        await assert_shows_an_image(host, root)


async def test_what_real_hosts_send_is_understood_and_the_rest_is_named(daemon, root, file):
    async with bridge(daemon, root, "--max-output-bytes", "1000") as host:
        one, *_ = (await host.call("read", file_path="a.txt", limit="2", wait_for_previous=True)).anchors
        await host.replace(one, one, json.dumps(["x", "y"]), session=None)
        assert file.read_text() == "x\ny\ntwo\nthree\n"

        await host.call("read", refused="`lines`", path="a.txt", lines=3)
        await host.call("read", refused="`path` is missing")
        await host.call("read", refused="`session`", path="a.txt", session=["x"])
        with pytest.raises(MCPError, match="replace_lines"):
            await host.call("replace")

        file.write_text("a line of text\n" * 200)
        assert len((await host.call("read", path="a.txt")).text.encode()) <= 1000


async def test_no_two_agents_share_a_session(daemon, root, file):
    async with bridge(daemon, root) as host, bridge(daemon, root) as other_host:
        await host.call("write", path="b.txt", content="b\n")
        await other_host.call("undo", refused="[E_NOTHING_TO_UNDO]", path="b.txt")
        await host.call("undo", refused="[E_NOTHING_TO_UNDO]", path="b.txt", session="worker")

        one, _, three = (await host.call("read", path="a.txt", session="worker")).anchors
        await other_host.replace(one, three, ["x"], refused="[E_", session="worker")
        for number in range(40):
            await host.call("read", path="b.txt", session=f"helper-{number}")
        await host.replace(one, three, ["x"], session="worker")


async def test_the_bridge_starts_the_daemon_and_the_session_survives_its_death(tmp_path, root, file):
    with unstarted_daemon(tmp_path / "home") as daemon:
        async with bridge(daemon, root) as host:
            await host.tool_names()
            one, _, three = (await host.call("read", path="a.txt")).anchors

            with closing(daemon.connect(root)) as witness:
                os.kill(witness.request("hashline/status")["pid"], signal.SIGKILL)
            wait_for(lambda: not daemon.is_listening())

            await host.replace(one, three, ["all"])
    assert file.read_text() == "all\n"


async def test_an_edit_whose_reply_is_lost_is_not_sent_again(daemon, tmp_path, root, file):
    with closing(LossyLine(daemon, tmp_path / "line")) as line:
        async with bridge(Daemon(line.home), root) as host:
            one, *_ = (await host.call("read", path="a.txt")).anchors
            line.lose_reply_to("replace_lines")
            await host.replace(one, one, ["1"], refused="[E_OUTCOME_UNKNOWN]")
            assert (await host.call("read", path="a.txt")).lines == ["1", "two", "three"]
    assert line.sent.count(b"replace_lines") == 1


async def test_a_slow_search_holds_up_no_call_and_the_others_keep_their_order(tmp_path, root):
    gate, ripgrep = tmp_path / "gate", tmp_path / "rg"
    os.mkfifo(gate)
    ripgrep.write_text(f"#!/bin/sh\n[ -e '{gate}.passed' ] || read _ < '{gate}'\n: > '{gate}.passed'\nexit 1\n")
    ripgrep.chmod(0o700)
    with unstarted_daemon(tmp_path / "home") as daemon:
        async with (
            bridge(daemon, root, env={"PATH": str(tmp_path)}) as host,
            anyio.create_task_group() as slow,
        ):
            slow.start_soon(partial(host.call, "search", pattern="x"))
            async with await anyio.open_file(gate, "w"), anyio.create_task_group() as others:
                for number in range(10):
                    others.start_soon(partial(host.call, "write", path="a.txt", content=f"{number}\n"))
    assert (root / "a.txt").read_text() == "9\n"


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_started_in_no_project_it_takes_the_hosts_roots(daemon, root, file, mode):
    async def list_roots(_):
        return types.ListRootsResult(roots=[types.Root(uri=root.as_uri())])

    async with bridge(
        daemon, root.parent, env={"HOME": str(root.parent)}, mode=mode, list_roots_callback=list_roots
    ) as host:
        assert (await host.call("read", path="a.txt")).lines == ["one", "two", "three"]
        await host.call("write", refused="[E_OUTSIDE_ROOT]", path="../b.txt", content="b")


async def test_with_no_roots_at_all_it_asks_for_one(daemon, root, file):
    async with bridge(daemon, root, env={"HOME": str(root)}) as host:
        await host.call("read", refused="--root", path="a.txt")


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_with_the_daemon_out_of_reach_the_host_still_starts_and_a_call_names_the_remedy(root, file, mode):
    async with bridge(Daemon(file / "home"), root, mode=mode) as host:
        assert "read" in await host.tool_names()
        await host.call("read", refused="HASHLINE_HOME", path="a.txt")


def test_the_bridge_offers_the_revisions_that_the_daemon_speaks():
    assert (HANDSHAKE_REVISIONS, STATELESS_REVISIONS) == (HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS)


async def test_the_hosts_roots_count_as_they_change(daemon, root, file):
    added = root.parent / "added"
    added.mkdir()
    folders = [root, added]

    async def list_roots(_):
        return types.ListRootsResult(roots=[types.Root(uri=folder.as_uri()) for folder in folders])

    async with bridge(daemon, root, mode="legacy", list_roots_callback=list_roots) as host:
        await host.call("write", path="../added/b.txt", content="b")
        folders.pop()
        await host.client.session.send_notification(types.RootsListChangedNotification())
        await host.call("read", refused="[E_OUTSIDE_ROOT]", path="../added/b.txt")


@pytest.mark.parametrize(
    ("name", "setting", "page_bytes"), [("claude-code", None, 50_000), ("other", None, 11_000), ("pi", 3000, 3000)]
)
async def test_a_page_is_as_large_as_the_host_takes_unless_the_person_says(own_daemon, root, name, setting, page_bytes):
    (root / "a.txt").write_text(f"{'x' * 60}\n" * 1500)
    if setting:
        (own_daemon.home / "config.json").write_text(json.dumps({"maxOutputBytes": setting}))
    async with bridge(own_daemon, root, client_info=types.Implementation(name=name, version="1")) as host:
        assert 0.9 * page_bytes < len((await host.call("read", path="a.txt")).text.encode()) <= page_bytes


def test_a_tools_name_that_cannot_be_sent_back_leaves_the_link_working(daemon, root, file):
    with hosts.Host(daemon, root) as host:
        host.ask(("\ud83d", {}))
        assert host.call("read", path=file.name).lines
