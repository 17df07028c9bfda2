"""`#name` shows or counts every definition, under its whole name."""

import pytest

from hashline_server.workspace.search.definitions import MAX_PARSED_FILES
from tests.support.wire import refused

TOTAL = "def total():\n    pass\n"
TERRAFORM = """variable "vpc" {
  type = string
}
module "vpc" {
  source = "./vpc"
}
output "vpc" {}
data "aws_vpc" "vpc" {}
resource aws_vpc vpc {}
locals {
  vpc = 1
}
"""


def extents(result):
    return [(item["firstLine"], item["lastLine"]) for item in result.details["items"]]


def headers(result):
    return [line for line in result.text.split("\n") if "│" not in line]


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("main.tf", 'variable "total" {\n  type = number\n}\n'),
        ("a.sql", "CREATE TABLE total (\n  id int\n);\n"),
        ("a.json", '{\n  "total": 1\n}\n'),
        ("a.go", "package a\n\ntype (\n\ttotal int\n)\n"),
        ("a.h", "typedef struct {\n  int a;\n} total;\n"),
        ("a.md", "Total\n=====\n"),
        ("a.ts", "class Cart { total() { return 1; } }\n"),
        ("a.js", "const count = 1, total = 2;\n"),
        ("a.js", "function total() {\n} function other() {\n}\n"),
        ("b.py", "def outer():\n    def inner():\n        class total: pass\n"),
        ("run", "#!/bin/sh\nif a; then total () {\n  :\n}\nfi\n"),
    ],
)
def test_a_definition_of_any_shape_is_shown_beside_a_plain_one(agent, put, name, code):
    files = [put("plain.py", TOTAL), put(name, code)]
    put("use.py", "print(total())\n")
    result = agent.read("#total")
    assert {item["path"] for item in result.details["items"]} == set(map(str, files))
    assert result.details["notes"] == []


@pytest.mark.parametrize(
    ("name", "code", "note"),
    [
        ("a.rs", "cfg_if! {\n    pub fn total() {}\n}\n", "a.rs:2"),
        ("a.pyx", "import os\r\ndef total(int a):\r\n    pass\r\n", "a.pyx:2"),
        ("deep.py", TOTAL + "".join(" " * depth + "if 'a':\n" for depth in range(700)), "parsed: deep.py"),
        ("long.py", TOTAL + "\n" * 240_000, "parsed: long.py"),
    ],
    ids=["in a macro", "no grammar", "the parser fails", "too long"],
)
def test_what_may_be_a_definition_but_cannot_be_shown_is_named(agent, put, name, code, note):
    put(name, code)
    with refused("E_NOT_FOUND", note):
        agent.read("#total")
    put("plain.py", TOTAL)
    result = agent.read("#total")
    assert (extents(result), note in result.text, note in result.details["notes"][0]) == ([(1, 2)], True, True)


def test_code_in_a_string_or_in_prose_draws_no_note(agent, put):
    put("plain.py", f'{TOTAL}SAMPLE = """\n{TOTAL}"""\n'), put("a.md", f"```\n{TOTAL}```\n")
    assert headers(agent.read("#total")) == ["plain.py:1-2 total"]


def test_files_past_the_limit_are_counted(agent, put):
    for number in range(MAX_PARSED_FILES + 3):
        put(f"{number}.py", "f(total=1)\n")
    with refused("E_NOT_FOUND", "3 more files may define 'total'"):
        agent.read("#total")
    put("0.py", TOTAL)
    assert "3 more files may define 'total'" in agent.read("#total").text


def test_definitions_that_do_not_fit_are_counted(daemon, root, put):
    for number in range(40):
        put(f"{number:02}.py", TOTAL)
    result = daemon.connect(root, maxOutputBytes=1000).read("#total")
    shown, cut = result.lines.count("    pass"), result.text.count("[Cut. ")
    assert shown > 5
    assert f"[{40 - shown - cut} more did not fit: {shown + cut:02}.py:" in result.text
    assert len(result.text.encode()) <= 1000


def test_a_header_has_the_whole_name(agent, put):
    put("a.ts", "".join(f"class {name} {{\n  unwrap() {{\n  }}\n}}\n" for name in ("Maybe", "Lazy")))
    put("b.rs", "mod shop {\n    impl Cart {\n        fn unwrap() {}\n    }\n}\n")
    put("c.go", "package c\n\nfunc (b *Box) unwrap() {}\n")
    result = agent.read("#unwrap")
    expected = ["a.ts:2-3 Maybe.unwrap", "a.ts:6-7 Lazy.unwrap", "b.rs:3-3 shop.Cart.unwrap", "c.go:3-3 Box.unwrap"]
    assert headers(result) == expected
    for header, item in zip(expected, result.details["items"], strict=True):
        assert headers(agent.read(f"#{item['names'][0]}")) == [header]


def test_numbered_rows_keep_the_header_that_a_patch_repeats(agent, put):
    file = put("a.py", "class A:\n    def f(self):\n        pass\n")
    name, header, *_ = agent.read("#f", format="numbered").text.split("\n")
    agent.patch(f"{header}\nPUT 3:\n+        return")
    assert (name, file.read_text()) == ("a.py:2-3 A.f", "class A:\n    def f(self):\n        return\n")


@pytest.mark.parametrize("name", ["total", "shop::total"])
def test_a_namespace_that_is_far_above_is_a_part_of_the_name(agent, put, name):
    others = "".join(f"int f{n}() {{\n  return {n};\n}}\n\n" for n in range(600))
    put("a.cpp", f"namespace shop {{\n\n{others}int total() {{\n}}\n\n{others}}}\n")
    assert headers(agent.read(f"a.cpp#{name}")) == ["a.cpp:2403-2404 shop.total"]


@pytest.mark.parametrize(
    ("address", "lines"),
    [
        ("var.vpc", [(1, 3)]),
        ("module.vpc", [(4, 6)]),
        ("output.vpc", [(7, 7)]),
        ("data.aws_vpc.vpc", [(8, 8)]),
        ("aws_vpc.vpc", [(8, 9)]),
        ("local.vpc", [(11, 11)]),
    ],
)
def test_terraform_is_read_by_its_own_addresses(agent, put, address, lines):
    put("a.tf", TERRAFORM)
    assert extents(agent.read(f"a.tf#{address}")) == lines


@pytest.mark.parametrize(
    "signature",
    ["(at place: SourceLocation = #_sourceLocation)", "(_ a: consuming A) throws(Fault)", "<T: ~Copyable>(_ a: T)"],
)
def test_newer_swift_hides_no_definition(agent, put, signature):
    put(
        "a.swift",
        f"struct Checks {{\n    func check{signature} {{\n        run()\n    }}\n\n    func second() {{\n    }}\n}}\n",
    )
    assert headers(agent.call("read", paths=["#Checks.check", "#Checks.second"])) == [
        "a.swift:2-4 Checks.check",
        "a.swift:6-7 Checks.second",
    ]


@pytest.mark.parametrize("line", ["    a = = 1", "=======", "oops)", "oops"])
def test_a_definition_with_a_syntax_error_says_that_its_end_is_unsure(agent, put, line):
    put("a.py", f"def f():\n    a = 1\n{line}\n    return 0\n")
    assert "f in a.py has a syntax error" in agent.read("a.py#f").text


def test_a_name_may_have_accents(agent, put):
    put("a.py", "def café():\n    pass\n"), put("B.java", "class B {\n  Thé café() {}\n}\n"), put("c.py", "f(café())\n")
    assert headers(agent.read("#café")) == ["B.java:2-2 B.café", "a.py:1-2 café"]
