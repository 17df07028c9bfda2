"""Garbled patches and pasted rows: each is applied or refused, and none is a bug."""

import re
from collections import Counter

import pytest

from hashline_server.core.requests.patch_language import parse_patch
from hashline_server.protocol.refusal import Refusal
from tests.reliability.forms import sized
from tests.support.wire import Refused

SOURCE = b"def f(x):\r\n    if x:\n        return [\n            1,\n        ]\n\n    return 2\nf(0)"
HUNKS = [
    *(
        "PUT N:\n+new",
        "PUT N.=N:\n+\n+new",
        "PUT N*:\n+pass",
        "PUT <N:\n+new",
        "PUT >N*:\n+new",
        "PUT >$:\n+",
    ),
    *("CUT N", "CUT N.=N @r", "CUT N* @r", "PUT >N", "PUT <N @r", "PUT N.=N @r", "REM", "MV moved.py"),
]
ATTEMPTS_IN_A_HISTORY = 500  # The undo of a rename replays the file's whole history.
SCRAPS = [*'\n\r +-:.=*<>$@#[]09│é٣\t\f\u2028\ufeff"', "PUT ", "CUT ", "*** End Patch", "9" * 5000, ""]


def garbled(chance, text):
    for _ in range(chance.choice([0, 0, 1, 3])):
        start = chance.randrange(len(text) + 1)
        text = text[:start] + chance.choice(SCRAPS) + text[start + chance.randint(0, 2) :]
    return text


def random_patch(chance, header):
    hunks = "\n".join(chance.choices(HUNKS, k=chance.randint(1, 3)))
    return f"{header}\n" + garbled(chance, re.sub("N", lambda _: str(chance.randint(1, 9)), hunks))


def report(counts, record_property):
    assert counts["applied"] > counts.total() // 10, "too little got past the checks to test what lies behind them"
    for outcome, number in counts.most_common():
        record_property(outcome, number)


@pytest.fixture
def counts():
    return Counter()


@pytest.fixture
def attempt(agent, root, counts):
    """Gives the result and the new bytes of a.py, or None for a refusal. All is then as before."""

    def attempt(method, **params):
        try:
            result = agent.call(method, **params)
        except Refused as refusal:
            assert refusal.number == -32803, params
            assert refusal.text.startswith(f"[{refusal.code}] Nothing was written."), params
            counts[refusal.code] += 1
            outcome = None
        else:
            counts[result.details["classification"]] += 1
            outcome = result, file.read_bytes() if file.exists() else None
            if result.details["editId"]:
                agent.undo(id=result.details["editId"])
        assert {path: path.read_bytes() for path in root.rglob("*")} == {file: SOURCE}, params
        if counts.total() % ATTEMPTS_IN_A_HISTORY == 0:
            agent.call("forget", path=".")
        return outcome

    (file := root / "a.py").write_bytes(SOURCE)
    return attempt


def test_a_patch_parses_or_is_refused_at_one_of_its_lines(chance):
    for _ in range(sized(10_000, 300_000)):
        patch = garbled(chance, random_patch(chance, "[a.py#1A2B]"))
        try:
            batch = parse_patch(patch)
        except Refusal as refusal:
            assert refusal.code == "E_INVALID_PATCH"
            number = int(re.match(r"Patch line (\d+):", refusal.message)[1])
            assert 1 <= number <= max(len(patch.encode().splitlines()), 1), patch
        else:
            bodies = [op.content for op in batch.ops if isinstance(getattr(op, "content", None), list)]
            rows = [line[1:].decode() for line in patch.encode().splitlines() if line.startswith(b"+")]
            assert [line for body in bodies for line in body] == rows, patch


def test_a_garbled_patch_is_refused_or_can_be_undone(agent, attempt, chance, counts, record_property):
    for _ in range(sized(300, 10_000)):
        tag = agent.read("a.py", format="numbered").details["tag"]
        attempt("patch", patch=random_patch(chance, f"[a.py#{tag}]"))
    report(counts, record_property)


def pasted_line(chance, rows):
    anchor, text = chance.choice(rows)
    prefix = chance.choice(["", "", "", f"{anchor}│", f"+{anchor}│", f" {anchor}│", f"-{anchor}│", "qty│", "│"])
    return prefix + chance.choice([text, text, "x = 1", "- item", "+ 1", "&amp;\\n"])


def test_new_lines_change_only_with_a_warning_and_never_when_verbatim(agent, attempt, chance, counts, record_property):
    old = SOURCE.decode().splitlines()
    for _ in range(sized(300, 12_000)):
        rows = agent.read("a.py").rows
        start = chance.randrange(len(rows) - 1)
        stop = chance.randint(start + 1, min(start + 3, len(rows) - 1))
        sent = [pasted_line(chance, rows[max(start - 1, 0) : stop + 1]) for _ in range(chance.randint(1, 3))]
        verbatim = chance.random() < 0.2
        span = {"path": "a.py", "remove_from": rows[start].anchor, "remove_to": rows[stop - 1].anchor}
        outcome = attempt("replace", **span, replacement_lines=sent, verbatim=verbatim)
        if outcome is None:
            assert not verbatim or sent == old[start:stop], sent
            continue

        result, data = outcome
        lines = data.decode().splitlines()
        written = lines[start : len(lines) - len(old[stop:])]
        assert lines == [*old[:start], *written, *old[stop:]], sent
        repairs = {"E_BARE_HASH_PREFIX", "E_INVALID_PATCH", "E_BOUNDARY_REPEAT"} & set(result.warnings)
        assert (written != sent) == bool(repairs), sent
        assert not (verbatim and repairs), sent
        # A repair only strips a prefix or leaves a line out.
        remaining = iter(sent)
        assert all(any(line in (one, one.partition("│")[2]) for one in remaining) for line in written), sent
    report(counts, record_property)
