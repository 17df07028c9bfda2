"""The plugins, under Node.js with a stand-in for their host: they pass on a denial, and nothing else stops a call."""

import json
import shutil
import subprocess

import pytest

from hashline_server.hosts.rules import CallSite
from hashline_server.hosts.setup.recipe import Target
from tests.support.daemons import HASHLINE
from tests.support.wire import TIMEOUT_SECONDS

# Each prints why the plugin stops a write of a.txt, if it does.
STAND_INS = {
    "pi": """
        const handlers = {};
        plugin.default({ registerMcpServer() {}, on: (name, handler) => (handlers[name] = handler) });
        const context = { cwd: process.cwd(), sessionManager: { getSessionId: () => process.cwd() } };
        const input = { path: "a.txt", content: "x".repeat(1e6) };
        console.log((await handlers.tool_call({ toolName: "write", toolCallId: "1", input }, context))?.reason ?? "");
    """,
    "opencode": """
        const refuse = async () => { throw new Error("not now"); };
        const client = { session: { get: refuse }, app: { agents: refuse } };
        const hooks = await plugin.Hashline({ client, directory: process.cwd() });
        const args = { filePath: "a.txt", content: "x".repeat(1e6) };
        const call = { tool: "write", sessionID: process.cwd(), callID: "1" };
        await hooks["tool.execute.before"](call, { args }).catch((error) => console.log(error.message));
    """,
}
BROKEN = [["/no/hashline"], ["sh", "-c", "echo 'no such command' >&2; exit 2"], ["echo"], ["sh", "-c", "echo null"]]


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
@pytest.mark.parametrize("host", STAND_INS)
@pytest.mark.parametrize("program", [HASHLINE, *BROKEN])
def test_only_a_denial_stops_a_call(daemon, root, put, host, program):
    put("a.txt", "unseen\n")
    target = Target(host, CallSite("/", "/", {}), None, program, {"HASHLINE_HOME": str(daemon.home)}, False)
    file = put("plugin.mjs", target.plugin("").text)
    script = f"import * as plugin from {json.dumps(file.as_uri())};{STAND_INS[host]}"
    words = ["node", "--input-type=module", "--eval", script]
    said = subprocess.check_output(words, cwd=root, text=True, timeout=TIMEOUT_SECONDS)
    assert "│unseen" in said if program == HASHLINE else not said.strip()
