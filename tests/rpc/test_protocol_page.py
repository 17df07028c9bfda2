"""The protocol's pages are true of a real daemon."""

import json
import re
from pathlib import Path

import pytest

from hashline_server.protocol.codes import Code
from hashline_server.protocol.methods import METHODS
from hashline_server.protocol.ops import OPS
from tests.support.wire import Wire

PROJECT = Path(__file__).parents[2]
PAGE = (PROJECT / "docs/protocol.md").read_text()
SOURCE = "".join(path.read_text() for path in (PROJECT / "hashline_server").rglob("*.py"))
EXCHANGE = re.compile(r"^--> (\S+) (.*?)^<-([-!]) (.*?)(?=^-->|^```)", re.MULTILINE | re.DOTALL)
VARYING = re.compile(r"\b(aB3|k9Q|Zt7|e1a2d\w+)\b")
PAGE_ROOT = "/home/me/shop"


def assert_fits(example, actual, real):
    """`real` learns what each anchor and id of the page is in this run."""
    match example:
        case dict():
            for key, value in example.items():
                assert_fits(value, actual[key], real)
        case list():
            for pair in zip(example, actual, strict=True):
                assert_fits(*pair, real)
        case str():
            found = re.fullmatch(r"(\w+)".join(map(re.escape, VARYING.split(example)[::2])), actual)
            assert found, actual
            for name, value in zip(VARYING.findall(example), found.groups(), strict=True):
                assert real.setdefault(name, value) == value
        case _:
            assert example == actual


def test_the_conversation_runs_as_shown(daemon, root, request):
    (root / "cart.py").write_text("def total(items):\n    return 0\n")
    wire, real = Wire(daemon.socket), {}
    request.addfinalizer(wire.close)
    exchanges = EXCHANGE.findall(PAGE.replace(PAGE_ROOT, str(root)))
    assert {f"hashline/{method}" for method in METHODS} < {method for method, *_ in exchanges}

    for method, params, kind, answer in exchanges:
        wire.send(id=1, method=method, params=json.loads(VARYING.sub(lambda name: real[name[0]], params)))
        while "method" in (reply := wire.receive()):
            pass
        assert_fits({"result" if kind == "-" else "error": json.loads(answer)}, reply, real)


@pytest.mark.parametrize("method", METHODS)
def test_each_methods_section_has_its_params_with_the_required_ones_in_bold(method):
    section = PAGE.partition(f"### hashline/{method}\n")[2].partition("\n#")[0]
    for name, field in METHODS[method].fields.items():
        assert (f"**`{name}`**" if field.required else f"`{name}`") in section


def test_every_op_and_message_is_named():
    names = {*OPS, *(name for op in OPS.values() for name in op.fields)}
    names |= set(re.findall(r'"(hashline/\w+)"', SOURCE))
    assert [name for name in names if not re.search(rf"`{name}[`:]|### {name}\n", PAGE)] == []


def test_the_codes_are_those_of_the_source():
    listed = PAGE.partition("\n## Codes\n")[2]
    assert set(re.findall(r"`([EW]_\w+)`", listed)) == set(re.findall(r"Code\.([EW]_\w+)", SOURCE)) == set(Code)


def test_the_patch_pages_example_runs_as_shown(agent, root):
    page = (PROJECT / "docs/patch-language.md").read_text()
    *reads, patch = re.findall(r"```text\n(.*?)\n```", page, re.DOTALL)
    for read in reads:
        name = re.match(r"\[(.+)#", read)[1]
        (root / name).write_text("".join(re.findall(r"(?m)^\d+:(.*\n)", f"{read}\n")))
        assert agent.read(name, format="numbered").text == read

    assert agent.patch(patch).warnings == []
    assert (root / "cart.py").read_text() == "def total(items):\n    return sum(items)\n"
    assert (root / "tax.py").read_text() == "RATE = 5\n\ndef tax(amount):\n    return amount / 5\n"
