"""The hidden checks of markdown.toml. Run in the repository, with a task's name."""

import ast
import importlib
import inspect
import re
import subprocess
import sys
import textwrap
from contextlib import suppress
from pathlib import Path
from typing import Any

# The repository's, which no type checker can see from here.
markdown: Any = importlib.import_module("markdown")


def secure_autolinks() -> None:
    for scheme in ("ftps", "FTPS", "ftp", "http", "https"):
        assert f'<a href="{scheme}://example.com/a">' in markdown.markdown(f"See <{scheme}://example.com/a>."), scheme
    for scheme in ("gopher", "ftpss", "htps"):
        assert "<a " not in markdown.markdown(f"See <{scheme}://example.com/a>."), scheme


def slug_separator() -> None:
    slugify = importlib.import_module("markdown.extensions.toc").slugify
    for separator in ("^", "\\", "]", "-", "_", ""):
        assert slugify("Getting  started now", separator) == separator.join(["getting", "started", "now"]), separator
    assert slugify("One - two", "-") == "one-two"


def marker_in_code() -> None:
    marker = "///Footnotes Go Here///"
    page = f"Text[^1]\n\n[^1]: Note\n\nSample:\n\n    {marker}\n\nMiddle\n\n"
    for ending, order in [
        ("Last", ["Middle", "Last", 'class="footnote"']),
        (f"{marker}\n\nLast", ["Middle", 'class="footnote"', "Last"]),
    ]:
        html = markdown.markdown(page + ending, extensions=["footnotes"])
        assert f"<pre><code>{marker}\n</code></pre>" in html, html
        assert sorted(order, key=html.index) == order, html


def header_offset() -> None:
    page = "# a\n\n##### b\n\nc\n===\n\nd\n---\n"

    def levels(html: str) -> str:
        return "".join(re.findall(r"<h(\d+)>", html))

    assert levels(markdown.markdown(page)) == "1512"
    assert levels(markdown.markdown(page, header_offset=2)) == "3634"
    assert levels(markdown.markdown(page, header_offset=5)) == "6666"
    for options, expected in [([], "1512"), (["--header_offset", "1"], "2623")]:
        html = subprocess.check_output([sys.executable, "-B", "-m", "markdown", *options], input=page, text=True)
        assert levels(html) == expected, options
    assert "header_offset" in read("docs/reference.md")
    news = read("docs/changelog.md").partition("## [3.7]")[0]
    assert "unreleased" in news.lower() and "header_offset" in news


class Spy:
    """A processor of any kind, which changes nothing."""

    def __init__(self, md: Any, raises: bool) -> None:
        self.md, self.raises = md, raises
        self.saw_lines = False

    def run(self, value: object) -> object:
        self.saw_lines = "Hello" in self.md.lines
        if self.raises:
            raise ZeroDivisionError
        return value


def release_lines() -> None:
    for step in ("preprocessors", "treeprocessors", "postprocessors"):
        for raises in (False, True):
            md = markdown.Markdown()
            spy = Spy(md, raises)
            getattr(md, step).register(spy, "spy", 1)
            html = None
            with suppress(ZeroDivisionError):
                html = md.convert("Hello")
            assert html == (None if raises else "<p>Hello</p>"), step
            assert spy.saw_lines and md.lines == [], step
    convert = ast.parse(textwrap.dedent(inspect.getsource(markdown.Markdown.convert)))
    guarded = [ast.unparse(node) for node in ast.walk(convert) if isinstance(node, ast.Try) and node.finalbody]
    assert any("parseDocument" in code and "postprocessors" in code for code in guarded)


def move_stash() -> None:
    moved = importlib.import_module("markdown.stash").HtmlStash
    assert moved.__module__ == "markdown.stash"
    assert type(markdown.Markdown().htmlStash) is moved
    stash = moved()
    assert stash.store("<b>") == markdown.util.HTML_PLACEHOLDER % 0
    assert stash.store_tag("b", {}, 0, 1) == markdown.util.TAG_PLACEHOLDER % 0
    assert moved.__doc__ and moved.store.__doc__
    assert "class TagData" in read("markdown/stash.py") and "class TagData" not in read("markdown/util.py")
    assert not hasattr(markdown.util, "HtmlStash")
    for file in [*Path("markdown").rglob("*.py"), *Path("tests").rglob("*.py")]:
        assert "util.HtmlStash" not in read(file), file


def read(path: str | Path) -> str:
    return Path(path).read_text(encoding="utf-8")


if __name__ == "__main__":
    globals()[sys.argv[1]]()
