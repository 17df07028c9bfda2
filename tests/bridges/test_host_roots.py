"""A host's MCP roots count, however it spells them."""

import json

from tests.support.hosts import APPLIED, Host


class HostWithRoots(Host):
    roots = ()

    def _send(self, *messages):
        if messages[0].get("method") == "initialize":
            messages[0]["params"]["capabilities"] = {"roots": {}}
        super()._send(*messages)

    def _reply_to(self, request_id):
        while "method" in (message := json.loads(self._process.stdout.readline())):
            self._send({"id": message["id"], "result": {"roots": self.roots}})
        return message


def test_a_bare_path_is_a_root_and_one_that_is_not_valid_spoils_no_other(daemon, root, put):
    bare, proper = put("../50%41 é#/a.txt", "a\n").resolve(), put("../proper/b.txt", "b\n").resolve()
    with HostWithRoots(daemon, root) as host:
        written = [str(bare.parent), "vscode-remote://box/x", "relative", 3, proper.parent.as_uri()]
        host.roots = [None, *({"uri": each} for each in written)]
        assert [host.outcome("read", path=str(file)) for file in (bare, proper)] == [APPLIED, APPLIED]
        assert host.outcome("read", path=str(put("../c.txt", "c\n"))) == "E_OUTSIDE_ROOT"
