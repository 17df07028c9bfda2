"""Broken, greedy and vanishing clients cost the daemon little, and other clients nothing."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from unittest.mock import patch

import pytest

from hashline_server.protocol.framing import MAX_BODY_BYTES, MAX_HEADER_BYTES, framed
from hashline_server.rpc import connection
from tests.reliability.forms import sized
from tests.reliability.launcher import linux_only
from tests.reliability.trees import plant
from tests.support.daemons import wait_for
from tests.support.images import encoded, noise
from tests.support.wire import Wire, refused

PARSE_ERROR, INVALID_REQUEST = -32700, -32600
MAX_GROWTH_MEGABYTES = 150
WATCHER_FILES = 3
STORE_THREADS_FILES = 2  # Once the log is long, a thread opens the store and its log to copy that.


def frame_of(method, **params):
    request = {"jsonrpc": "2.0", "id": 0, "method": f"hashline/{method}", "params": params}
    return framed(json.dumps(request).encode())


@pytest.fixture
def daemon(launch):
    return launch()


@pytest.fixture
def wire(daemon):
    with closing(Wire(daemon.socket)) as wire:
        yield wire


@pytest.fixture
def growth(daemon):
    """By how many megabytes the daemon's peak memory has risen."""
    before = daemon.megabytes(peak=True)
    return lambda: round(daemon.megabytes(peak=True) - before)


def assert_is_served(agent):
    assert agent.write("proof.txt", "served\n").lines[-1] == "served"


def wait_until_alone(agent):
    wait_for(lambda: agent.request("hashline/status")["clients"] == 1)


def flood(wire, data, times):
    """Sends until the daemon stops taking it, and tells whether it did."""
    wire.socket.settimeout(1)
    try:
        for _ in range(times):
            wire.socket.sendall(data)
    except (TimeoutError, ConnectionError):
        return True
    return False


def test_a_request_cut_off_at_any_byte_writes_nothing(daemon, agent, root):
    frame = frame_of("write", path="a.txt", content="text\n")
    for length in range(len(frame)):
        with closing(daemon.connect(root)) as client:
            client.socket.sendall(frame[:length])
    wait_until_alone(agent)
    assert not (root / "a.txt").exists()

    for byte in frame:
        agent.socket.sendall(bytes([byte]))
    assert "result" in agent.receive()
    assert (root / "a.txt").read_text() == "text\n"


@pytest.mark.parametrize(
    "start",
    [
        *(b"Content-Length: %b\r\n\r\n" % length for length in (b"", b"-1", b"ten", b"1.5", b"0x10")),
        b"Content-Length: %d\r\n\r\n" % (MAX_BODY_BYTES + 1),
        pytest.param(b"Content-Length: %b\r\n\r\n" % (b"9" * 1000), id="a thousand digits"),
        pytest.param(b"x" * MAX_HEADER_BYTES, id="endless headers"),
        b"Content-Type: text/plain\r\n\r\n",
        b'{"jsonrpc": "2.0", "id": 1, "method": "initialize"}\n',
    ],
)
def test_broken_framing_is_answered_without_waiting_for_a_body_and_ends_the_connection(wire, agent, start):
    wire.socket.sendall(start)

    assert wire.receive()["error"]["code"] == PARSE_ERROR
    with pytest.raises(ConnectionError):
        wire.receive()
    assert_is_served(agent)


@pytest.mark.parametrize("error", [-5, 5])
def test_a_wrong_content_length_writes_nothing(agent, root, error):
    body = frame_of("write", path="a.txt", content="text\n").partition(b"\r\n\r\n")[2]

    agent.socket.sendall(b"Content-Length: %d\r\n\r\n%b%b" % (len(body) + error, body, framed(b"{}")))

    assert agent.receive()["error"]["code"] == PARSE_ERROR
    assert not (root / "a.txt").exists()


@pytest.mark.parametrize(
    ("body", "number"),
    [
        (b"", PARSE_ERROR),
        (b"\xff\xfe{}", PARSE_ERROR),
        (b'{"id": "\xed\xa0\x80"}', PARSE_ERROR),
        pytest.param(b"[" * 100_000, PARSE_ERROR, id="deep arrays"),
        pytest.param(b'{"a":' * 100_000, PARSE_ERROR, id="deep objects"),
        pytest.param(b'{"id": %b}' % (b"9" * 100_000), PARSE_ERROR, id="a huge number"),
        (b"[]", INVALID_REQUEST),
        (b'{"id": 1}', INVALID_REQUEST),
        (b'{"jsonrpc": "2.0", "id": {}, "method": "hashline/status"}', INVALID_REQUEST),
        (b'{"jsonrpc": "2.0", "id": "\\ud800", "method": "hashline/status"}', INVALID_REQUEST),
    ],
)
def test_a_bad_body_is_answered_and_the_connection_goes_on(agent, body, number):
    agent.send_body(body)

    assert agent.receive()["error"]["code"] == number
    assert_is_served(agent)


def test_nesting_of_any_depth_in_a_field_is_refused(agent):
    # Around Python's recursion limit, where the parser passes what a later step cannot take.
    for depth in [*range(900, 1010, 2), 5000]:
        nested = "[" * depth + "]" * depth
        agent.send_body(
            b'{"jsonrpc": "2.0", "id": 0, "method": "hashline/edit", "params": {"edits": %b}}' % nested.encode()
        )
        assert agent.receive()["error"]["data"]["code"] == "E_BAD_SHAPE"
        with refused("E_BAD_SHAPE"):
            agent.call("edit", edits=nested)


@pytest.mark.parametrize("bad", ["\ud800", "\udc80", "\0"], ids=ascii)
def test_a_lone_surrogate_or_a_nul_is_refused_and_its_field_named(agent, root, bad):
    calls = [
        ("write", {"path": "a.txt", "content": "text"}),
        ("replace", {"path": "a.txt", "remove_from": "abc", "remove_to": "abc", "replacement_lines": "x"}),
        ("search", {"pattern": "x", "glob": "*"}),
        ("read", {"path": "a.txt", "encoding": "cp1252"}),
        ("patch", {"patch": "x"}),
        ("undo", {"id": "e1"}),
    ]
    for method, params in calls:
        for field, value in params.items():
            with refused("E_BAD_SHAPE", showing=f"`{field}`"):
                agent.call(method, **params | {field: value + bad})
    assert not list(root.iterdir())


@pytest.mark.parametrize("bad", ["\ud800", "\0"], ids=ascii)
@pytest.mark.parametrize("option", ["session", "cwd"])
def test_a_lone_surrogate_or_a_nul_in_an_option_is_refused(wire, option, bad):
    with refused("E_BAD_SHAPE", showing=f"`{option}`"):
        wire.request("initialize", {"capabilities": {}, "initializationOptions": {option: f"/a{bad}"}})


def test_an_answer_to_no_request_is_ignored(agent):
    agent.send(id=12345, result=None)
    agent.send(id=12345, error="not an object")
    agent.send(id=None, error={"code": PARSE_ERROR, "message": "unreadable"})

    assert_is_served(agent)


@linux_only
@pytest.mark.parametrize(
    "content",
    [
        pytest.param(b"a line of text\n" * 1000, id="pages"),
        pytest.param(encoded(noise(1100, 1100), "PNG"), id="images"),
    ],
)
def test_a_client_that_never_reads_is_no_longer_heard(daemon, agent, root, growth, content, record_property):
    (root / "file").write_bytes(content)

    assert flood(daemon.connect(root), frame_of("read", path="file") * 200, times=1000)

    assert_is_served(agent)
    record_property("megabytes", growth())
    assert growth() < MAX_GROWTH_MEGABYTES
    daemon.stop()
    assert daemon.process.exitcode == 0


@linux_only
def test_an_announced_length_reserves_no_memory(daemon, agent, growth):
    with ExitStack() as wires:
        for _ in range(50):
            wire = wires.enter_context(closing(Wire(daemon.socket)))
            wire.socket.sendall(b"Content-Length: %d\r\n\r\n{" % MAX_BODY_BYTES)

        assert_is_served(agent)
        assert growth() < MAX_GROWTH_MEGABYTES


def allow_few_bytes_arriving():
    patch.multiple(connection, MAX_BYTES_ARRIVING=8 * 2**20).start()


def test_unfinished_bodies_have_one_limit_among_all_clients(launch, root):
    daemon = launch(allow_few_bytes_arriving)
    first, second = daemon.connect(root), daemon.connect(root)
    frame = framed(b" " * 6 * 2**20 + b"[]")
    first.socket.sendall(frame[:-1])

    with suppress(ConnectionError):
        second.socket.sendall(frame[:-1])

    assert second.receive()["error"]["code"] == PARSE_ERROR
    first.socket.sendall(frame[-1:])
    assert first.receive()["error"]["code"] == INVALID_REQUEST


@linux_only
def test_a_body_of_countless_values_is_refused_under_the_cap(agent, growth, record_property):
    with suppress(ConnectionError):
        agent.send_body(b'{"id": 0, "params": [%b{}]}' % (b"{}," * 5_000_000))

    assert "error" in agent.receive()
    record_property("megabytes", growth())
    assert growth() < MAX_GROWTH_MEGABYTES


@linux_only
@pytest.mark.parametrize("lines", [10, 30_000])
def test_a_client_that_vanishes_leaves_its_batch_whole_and_nothing_open(daemon, agent, root, lines):
    paths, rounds = ["a.txt", "b.txt"], sized(10, 200)
    plant(root, dict.fromkeys(paths, "filler\n" * lines))
    open_files = daemon.open_files()

    for number in range(rounds):
        with closing(daemon.connect(root)) as client:
            edits = [{"op": "insert", "path": path, "after": "$", "lines": [f"{number}"]} for path in paths]
            for path in paths:
                client.read(path, offset=lines)
            client.socket.sendall(frame_of("edit", edits=edits))
            client.socket.shutdown(socket.SHUT_RDWR)

    wait_for(lambda: len(agent.call("history", limit=1000).details["edits"]) == rounds)
    assert (root / "a.txt").read_text() == (root / "b.txt").read_text()
    wait_until_alone(agent)
    wait_for(lambda: daemon.open_files() <= open_files + WATCHER_FILES + STORE_THREADS_FILES)


def test_a_hundred_clients_at_once_each_edit_their_own_line(daemon, root, record_property):
    clients, rounds = range(100), sized(2, 30)
    plant(root, {"a.txt": "".join(f"client {number}: 0\n" for number in clients)})
    agents = [daemon.connect(root) for _ in clients]

    def count_up(number):
        agent = agents[number]
        [anchor] = agent.read("a.txt", offset=number + 1, limit=1).anchors
        for value in range(1, rounds + 1):
            line = f"client {number}: {value}"
            anchor = agent.replace("a.txt", anchor, anchor, [line]).anchor_of(line)

    with ThreadPoolExecutor(len(clients)) as threads:
        list(threads.map(count_up, clients))

    assert (root / "a.txt").read_text() == "".join(f"client {number}: {rounds}\n" for number in clients)
    record_property("edits", len(clients) * rounds)
