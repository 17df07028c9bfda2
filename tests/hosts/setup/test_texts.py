"""A change of settings leaves all else as it was, however they are laid out."""

import random
import re

import pytest

from hashline_server.hosts.setup.json_text import JsonText
from hashline_server.hosts.setup.toml_text import TomlText

GAPS = ["", "", " ", "\n", "\n\t", "\r\n  ", " // note, ] é\n", "/* note } */"]
SERVER = {"command": "my tools/hashline", "args": ["mcp"], "env": {"A": "é"}}


def random_json(rng, depth=0):
    is_object = not depth or rng.random() < 0.5
    members = []
    for key in rng.sample("abcd", rng.randrange(4)):
        value = random_json(rng, depth + 1) if depth < 2 and rng.random() < 0.5 else rng.choice(['"x,}"', "-1", "null"])
        members.append(rng.choice(GAPS) + (f'"{key}": {value}' if is_object else value) + rng.choice(GAPS))
    inside = ",".join(members) + (rng.choice(["", ","]) if members else "") + rng.choice(GAPS)
    return f"{{{inside}}}" if is_object else f"[{inside}]"


def notes_in(text):
    return re.findall(r"// note, \] é\r?\n|/\* note \} \*/|# note.*", text.replace("\r", ""))


def test_json_gains_and_loses_a_value_and_keeps_its_comments():
    for seed in range(500):
        rng = random.Random(seed)
        settings = JsonText(text := rng.choice(GAPS) + random_json(rng) + rng.choice(GAPS))
        holder = expected = settings.data
        keys = []
        while isinstance(holder, dict) and isinstance(holder.get(key := rng.choice("abcd")), dict | list):
            holder, keys = holder[key], [*keys, key]
        if isinstance(holder, list):
            holder.append(None)
        last = len(holder) - 1 if isinstance(holder, list) else "new"
        for value in (SERVER, [1]):
            holder[last] = value
            settings.put([*keys, last], value)
            assert settings.data == expected, seed
        plain = [
            key for key in (range(len(holder)) if isinstance(holder, list) else holder) if holder[key] in (-1, [1])
        ]
        settings.delete([*keys, doomed := rng.choice(plain)])
        del holder[doomed]
        assert (settings.data, notes_in(settings.text)) == (expected, notes_in(text)), seed


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{\n    "a": 1 // one\n}\n', '{\n    "a": 1, // one\n    "b": [\n        2\n    ]\n}\n'),
        ('{\r\n\t"a": 1,\r\n}', '{\r\n\t"a": 1,\r\n\t"b": [\r\n\t\t2\r\n\t],\r\n}'),
        ('{"a": 1}', '{"a": 1, "b": [2]}'),
    ],
)
def test_a_new_value_follows_the_layout_of_its_file(before, after):
    settings = JsonText(before)
    settings.put(["b"], [2])
    assert settings.text == after
    settings.delete(["b"])
    assert settings.text == before


@pytest.mark.parametrize(
    "text",
    [
        '[mcp_servers.other] # note\ncommand = "x"\n\n# note on tui\n[tui]\na = 1',
        'mcp_servers.other.command = "x" # note\r\nmodel = "m"\r\n',
        'mcp_servers = { other = { command = "x" } }\n# note\n',
    ],
)
def test_toml_gains_and_loses_a_table_and_keeps_its_comments(text):
    settings, keys = TomlText(text), ["mcp_servers", "hashline"]
    expected = settings.data
    settings.put(keys, SERVER)
    settings = TomlText(settings.text + "\n# note on later\n[later]\n")
    settings.put([*keys, "env"], {"B": "b"})
    assert settings.data["mcp_servers"]["hashline"] == SERVER | {"env": {"B": "b"}}
    settings.delete(keys)
    assert (settings.data, notes_in(settings.text)) == (expected | {"later": {}}, [*notes_in(text), "# note on later"])
