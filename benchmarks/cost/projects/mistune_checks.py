"""The hidden checks of mistune.toml. Run in the repository, with a task's name."""

import ast
import importlib
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

# The repository's, which no type checker can see from here.
mistune: Any = importlib.import_module("mistune")
PACKAGE = Path("src/mistune")


def plugins_as_list() -> None:
    with patch.object(mistune, "create_markdown", wraps=mistune.create_markdown) as create:
        for _ in range(2):
            assert mistune.markdown("~~old~~", plugins=["strikethrough"]) == "<p><del>old</del></p>\n"
        assert create.call_count == 1
    assert mistune.markdown("~~old~~ ==new==", plugins=("mark",)) == "<p>~~old~~ <mark>new</mark></p>\n"
    assert mistune.markdown("~~old~~") == "<p>~~old~~</p>\n"


def longest_abbreviation() -> None:
    definitions = ["*[HTML]: Old", "*[HTML5]: New"]
    for order in (definitions, definitions[::-1]):
        html = mistune.create_markdown(plugins=["abbr"])("\n".join(["HTML5 and HTML", "", *order]))
        assert html == '<p><abbr title="New">HTML5</abbr> and <abbr title="Old">HTML</abbr></p>\n', html


def escaped_include() -> None:
    directives: Any = importlib.import_module("mistune.directives")
    convert = mistune.create_markdown(escape=False, plugins=[directives.RSTDirective([directives.Include()])])
    files = {"a.c": "if a < b && c\n", "b.html": "<b>bold</b>\n", "c.md": "*soft*\n"}
    with TemporaryDirectory() as folder:
        for name, text in (files | {"page.md": "".join(f".. include:: {name}\n\n" for name in files)}).items():
            Path(folder, name).write_text(text)
        html = convert.read(f"{folder}/page.md")[0]
    for expected in ("if a &lt; b &amp;&amp; c", "<b>bold</b>", "<em>soft</em>"):
        assert expected in html, html


def link_rel() -> None:
    text, plain = '[a](/b "c")', '<p><a href="/b" title="c">a</a></p>\n'
    marked = plain.replace('"c"', '"c" rel="nofollow ugc"')
    assert mistune.create_markdown(link_rel="nofollow ugc")(text) == marked
    assert mistune.Markdown(mistune.HTMLRenderer(link_rel="nofollow ugc"))(text) == marked
    assert [mistune.markdown(text, link_rel=rel) for rel in (None, "nofollow ugc", None)] == [plain, marked, plain]
    assert 'rel="a&quot;b"' in mistune.markdown(text, link_rel='a"b')
    command = [sys.executable, "-B", "-m", "mistune", "--link-rel", "nofollow ugc", "-m", text]
    assert marked in subprocess.check_output(command, text=True)
    assert "link_rel" in mistune.create_markdown.__doc__
    assert "--link-rel" in Path("docs/cli.rst").read_text()
    assert re.search(r"Unreleased.*link.rel.*Version 3\.0\.2", Path("docs/changes.rst").read_text(), re.DOTALL)


def rename_scanner() -> None:
    for parser in (mistune.BlockParser(), mistune.InlineParser()):
        assert parser.compile_scanner().flags & re.MULTILINE == parser.scanner_flags
    assert (mistune.BlockParser.scanner_flags, mistune.InlineParser.scanner_flags) == (re.MULTILINE, 0)
    for file in [*PACKAGE.rglob("*.py"), *Path("tests").rglob("*.py"), *Path("docs").rglob("*.rst")]:
        assert not re.search(r"\b(compile_sc|sc_flag)\b", file.read_text(encoding="utf-8")), file


def move_states() -> None:
    moved = {"BlockState", "InlineState"}
    for name in moved:
        assert getattr(mistune, name).__module__ == "mistune.state" and getattr(mistune, name).__doc__
    assert mistune.BlockParser.state_cls is mistune.BlockState
    assert not hasattr(importlib.import_module("mistune.core"), "_LINE_END")
    for file in PACKAGE.rglob("*.py"):
        for node in nodes_of(file):
            if isinstance(node, ast.ImportFrom) and moved & {alias.name for alias in node.names}:
                assert (node.module or "").endswith("state"), file
    for file in (PACKAGE / "core.py", PACKAGE / "state.py"):
        imports = [node for node in nodes_of(file) if isinstance(node, ast.Import | ast.ImportFrom)]
        used = {node.id for node in nodes_of(file) if isinstance(node, ast.Name)}
        assert used >= {alias.name for node in imports for alias in node.names}, file


def nodes_of(file: Path) -> list[ast.AST]:
    return list(ast.walk(ast.parse(file.read_bytes())))


if __name__ == "__main__":
    globals()[sys.argv[1]]()
