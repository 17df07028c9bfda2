"""The guard is the same however an edit is spelled."""

import pytest

from tests.support.wire import Refused


@pytest.fixture(params=["replace", "edit", "patch"])
def send(request, put):
    """Puts a text at a line of a file, and gives the classification or the refusal's code."""
    put("a", "1\n2\n")
    put("b", "1\n2\n")

    def send(agent, path="a", number=1, text=None, **params):
        lines = [text or str(number)]
        anchor = agent.read(path).anchors[number - 1]
        try:
            match request.param:
                case "replace" if not params:
                    result = agent.replace(path, anchor, anchor, lines)
                case "patch":
                    tag = agent.read(path, format="numbered").details["tag"]
                    result = agent.patch(f"[{path}#{tag}]\nPUT {number}:\n+{lines[0]}", **params)
                case _:
                    result = agent.edit({"op": "replace", "path": path, "first": anchor, "lines": lines}, **params)
        except Refused as refusal:
            return refusal.code
        return result.details["classification"]

    return send


def test_a_hint_twice_and_then_the_refusal(agent, send):
    assert [send(agent) for _ in range(4)] == ["noop", "noop", "E_NOOP_LOOP", "E_NOOP_LOOP"]


def test_sessions_count_apart(agent, other_agent, send):
    assert [send(one) for one in [agent, other_agent] * 3] == ["noop"] * 4 + ["E_NOOP_LOOP"] * 2


def test_real_paths_count_apart(agent, send):
    assert [send(agent, path) for path in ["a", "b", "./a", "b", "x/../a"]] == ["noop"] * 4 + ["E_NOOP_LOOP"]


def test_another_payload_restarts_the_count(agent, send):
    assert [send(agent, number=number) for number in (1, 1, 2, 1, 1)] == ["noop"] * 5


def test_an_applied_edit_clears_the_count(agent, send):
    assert [send(agent), send(agent), send(agent, number=2, text="x")] == ["noop", "noop", "applied"]
    assert [send(agent) for _ in range(3)] == ["noop", "noop", "E_NOOP_LOOP"]


def test_a_dry_run_neither_counts_nor_clears(agent, send):
    assert [send(agent), send(agent, dry_run=True), send(agent)] == ["noop"] * 3
    send(agent, number=2, text="x", dry_run=True)
    assert send(agent) == "E_NOOP_LOOP"
