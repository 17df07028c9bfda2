import json

import pytest

from hashline_server.core.text.text import Text


@pytest.mark.parametrize(
    ("path", "code", "top", "row"),
    [
        ("a.py", "f()\n@a\n# why\n@b(\n)\ndef total():\n    pass\n", 1, 5),
        ("a.ts", "f();\n@A()\nexport class total {\n}\n", 1, 2),
        ("a.ts", "class A {\n  b = 1;\n  @C()\n  @D\n  total() {}\n}\n", 2, 4),
        ("a.rs", "/// Sums.\n#[a]\n// why\n#[b]\nfn total() {}\n", 1, 4),
        ("A.java", "class A {\n  @B\n  public void total() {}\n}\n", 1, 2),
        ("a.cs", "class A {\n  [B]\n  void total() {}\n}\n", 1, 2),
        ("a.cpp", "int a;\ntemplate <class T>\nT total() {}\n", 1, 2),
        ("a.kt", "class A {\n  @B\n  fun total() {}\n}\n", 1, 2),
        ("a.php", "<?php\n#[A]\nfunction total() {}\n", 1, 2),
        ("a.dart", "class A {\n  @b\n  void total() {}\n}\n", 1, 2),
        ("a.groovy", "class A {\n  @B\n  def total() {\n  }\n}\n", 1, 2),
        ("a.ex", 'defmodule A do\n  @b 1\n  @doc "c"\n  @spec total :: 1\n  def total, do: 1\nend\n', 2, 4),
        ("a.rst", "Text.\n\n=====\ntotal\n=====\n", 2, 3),
        ("a.go", "package a\n// Sums.\nfunc total() {}\n", 2, 2),
    ],
)
def test_a_definition_starts_with_its_decorators(grammars, path, code, top, row):
    symbol = grammars.outline(path, Text(code.encode()))[-1]
    assert (symbol.name, symbol.top, symbol.lines.start) == ("total", top, row)


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.go", "package a\nfunc (c *Cart[T]) total() {}\n"),
        ("a.go", "package a\nfunc (Cart) total() {}\n"),
        ("a.rs", "impl<'a, T> Sum<T> for &'a shop::Cart<T> {\n    fn total() {}\n}\n"),
        ("a.cpp", "template <class T> const T &Cart<T>::total() {}\n"),
        ("a.lua", "function Cart:total() end\n"),
        ("a.kt", "fun <T> Cart<T>.total() {}\n"),
        ("a.swift", "extension Cart {\n  func total() {}\n}\n"),
    ],
)
def test_a_method_outside_its_type_has_a_plain_name_and_an_owner(grammars, path, code):
    symbol = grammars.outline(path, Text(code.encode()))[-1]
    assert (symbol.owner, symbol.name, symbol.is_function) == ("Cart", "total", True)


def test_a_definition_that_shares_its_line_with_the_start_of_another_is_no_entry(grammars):
    assert grammars.outline("a.ts", Text(b"type A = 1; f(\n);\n")) == []


def test_a_broken_definition_is_still_listed(grammars):
    assert [symbol.name for symbol in grammars.outline("a.py", Text(b"def f():\n    a = = 1\n"))] == ["f"]


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.rs", "impl Cart {\n" + "    fn f() {}\n" * 9 + "}\n", "impl Till {\n" + "    fn f() {}\n" * 9 + "}\n"),
        ("a.rs", "fn a() {}\n\n#[b]\n#[c]\nfn d() {}\n", "fn a() {}\n#[z]\n\n#[b]\n#[c]\nfn d() {}\n"),
        ("a.py", "class A:\n" + "    def f(): pass\n" * 9, "if A:\n" + "    def f(): pass\n" * 9),
        ("a.js", "f();\n" + "function g() {}\n" * 9 + "// */\n", "/*\n" + "function g() {}\n" * 9 + "// */\n"),
    ],
)
def test_an_edit_changes_entries_far_from_it(grammars, path, old, new):
    before = grammars.outline(path, Text(old.encode()))
    assert (
        before != grammars.outline(path, Text(new.encode())) == grammars.outline(f"/fresh/{path}", Text(new.encode()))
    )


def test_a_notebook_is_outlined_by_what_its_cells_say(agent, root):
    cells = [{"cell_type": "code", "source": [f"plot({{{number}}})\n", "show()"]} for number in range(2)]
    (root / "a.ipynb").write_text(json.dumps({"cells": cells}, indent=1))
    rows = agent.call("outline", path="a.ipynb").text.splitlines()
    assert "plot({0})" in rows[-2] and "plot({1})" in rows[-1]


def test_a_function_whose_name_is_below_its_type_is_listed_once_in_a_file_with_errors(grammars):
    code = "static void\ntotal(int a)\n{\n\treturn;\n}\n\nint other(void)\n{\n\tEACH(a, b) c d e;\n}\n"
    text = Text(code.encode())
    assert not grammars.reads_cleanly("a.c", text, range(text.line_count))
    symbols = grammars.outline("a.c", text)
    assert [(symbol.name, symbol.lines) for symbol in symbols] == [("total", range(5)), ("other", range(6, 10))]
