import json

from tests.client.rigs import Shell, unstarted_daemon
from tests.support.wire import TIMEOUT_SECONDS


def frame(method, params=None, **fields):
    body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **fields}).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


def initialize(root):
    return frame("initialize", {"processId": None, "rootUri": root.as_uri(), "capabilities": {}}, id=1)


def test_it_starts_the_daemon_and_ends_with_0_after_exit(tmp_path, root):
    with unstarted_daemon(tmp_path / "home") as daemon, Shell(daemon, root).start("lsp", "--stdio") as relay:
        relay.stdin.write(initialize(root) + frame("shutdown", id=2))
        relay.stdin.flush()
        assert relay.stdout.readline().startswith(b"Content-Length")
        relay.stdin.write(frame("exit"))
        relay.stdin.flush()
        assert relay.wait(TIMEOUT_SECONDS) == 0
        assert daemon.is_listening()


def test_requests_sent_before_stdin_closed_are_answered(daemon, root):
    content = "é" * 2**20
    write = frame("hashline/write", {"path": "a.txt", "content": content}, id=2)
    finished = Shell(daemon, root)("lsp", stdin=initialize(root) + write)
    assert (finished.code, finished.text.count('"result"')) == (0, 2)
    assert (root / "a.txt").read_text() == content


def test_it_exits_3_when_the_daemon_dies(own_daemon, root):
    with Shell(own_daemon, root).start("lsp") as relay:
        relay.stdin.write(initialize(root))
        relay.stdin.flush()
        relay.stdout.readline()
        own_daemon.stop(kill=True)
        assert relay.wait(TIMEOUT_SECONDS) == 3
        assert b"closed the connection" in relay.stderr.read()
