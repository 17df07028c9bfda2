"""Each language's released files, its real formatter, and the untidy code that the agents write in it."""

import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks.cost.cache import fetched
from benchmarks.errors import Failed
from benchmarks.reformat.corpus import NPM, PRETTIER, python_packages
from benchmarks.systems.wire import JsonLines, spawned

TYPESCRIPT = ["rxjs@7.8.1", "zod@3.25.76", "immer@10.1.1", "mobx@6.13.5"]
# These and their dependencies bring the Markdown.
DOCUMENTED = ["express@4.21.2", "request@2.88.2", "mocha@8.4.0"]
GO_PACKAGES = ["net", "encoding", "text", "archive"]
# One process formats every text, since prettier takes far longer to start than to run.
PRETTIER_SERVER = """
const prettier = require("prettier");
require("readline").createInterface({ input: process.stdin }).on("line", async (line) => {
  const { text, filepath } = JSON.parse(line);
  console.log(JSON.stringify({ text: await prettier.format(text, { filepath }).catch(() => null) }));
});
"""


class Language(NamedTuple):
    """In `statements` and `new_import`, each `@` stands for a new word that names the agent."""

    name: str
    grammar: str
    file_name: str
    files: list[Path]
    command: str
    format: Callable[[str], str | None]  # None if the formatter rejects the text.
    bodies: tuple[str, ...]  # The nodes in which a statement may be added.
    statements: tuple[str, ...]
    imports: tuple[str, ...] = ()  # The nodes that the formatter sorts.
    new_import: str = ""


def python() -> Language:
    site = python_packages()
    ruff = [site / "bin/ruff", "--isolated", "--quiet"]

    def sort_and_format(text: str) -> str | None:
        is_sorted = _piped([*ruff, "check", "--select", "I", "--fix", "--exit-zero", "-"], text)
        return is_sorted and _piped([*ruff, "format", "-"], is_sorted)

    statements = (
        "@=compute( 'a',1 )",
        "@ = {'first':@,'second':[1,2,3],'third':lookup(@,default='none'),'fourth':(@,@),'fifth':None}",
        "@(@,\n  @,\n  key = @)",
        "if (@): @( 'x' )",
        "for (key,value) in @.items():\n  @[key]=value*2  #doubled\n  @+=1",
        "def @(a,b = 2):\n    '''Returns @.'''\n    return (@+a*b)",
        "@ = @ + \\\n  @",
    )
    imports = ("import_statement", "import_from_statement")
    command = "ruff check --select I --fix . && ruff format ."
    files = list(site.rglob("*.py"))
    return Language(
        "Python",
        "python",
        "a.py",
        files,
        command,
        sort_and_format,
        ("module", "block"),
        statements,
        imports,
        "import @",
    )


def go() -> Language:
    if not (shutil.which("go") and shutil.which("gofmt")):
        raise Failed("Go is not on the PATH. Install it, or leave it out with --languages.")
    source = Path(_piped(["go", "env", "GOROOT"], "").strip(), "src")
    statements = (
        "@:=compute( 1,2 )",
        'if (@>0){ @(1);@("x") }',
        "for _,item:=range @{\n  @+=item*2\n  @(item) //each\n}",
        '@ := Options{\nName:"@",\nLongerName:@,\n}',
        "var @   =[]int{1,2,3};",
    )
    files = [path for package in GO_PACKAGES for path in (source / package).rglob("*.go")]
    return Language(
        "Go",
        "go",
        "a.go",
        files,
        "gofmt -w .",
        lambda text: _piped(["gofmt"], text),
        ("statement_list",),
        statements,
        ("import_spec",),
        '  "@"',
    )


@contextmanager
def under_prettier() -> Iterator[dict[str, Language]]:
    folder = fetched([*NPM, PRETTIER, *TYPESCRIPT, *DOCUMENTED])
    modules = folder / "node_modules"
    code = (
        "const @=compute( 'a',1.0 )",
        "const @ = {'first':@,second:[1,2,3],third:lookup(@,'none'),fourth:new Map,fifth:@,sixth:x=>x+1}",
        "@(@,\n    @,\n    {key:@})",
        "if(@){ @('x');@() }",
        "for(const item of @){\n    @.push((item*2))\n    @++\n}",
        "function @(a:number,b='x'){\n\treturn (@+a)\n}",
    )
    prose = (
        "The  *@* option is __@__ by default.\n",
        "* The first is @.\n* The second is *@*.\n\nAnd @ ends it.\n",
        "About @\n-----\nSee [@](https://example.com 'the page').\n",
        "Name|@\n-|:-:\n`@`|yes\n`@`|no\n",
        "```js\nconst @={a:'@'}\n```\n",
    )
    sources = [path for name in TYPESCRIPT for path in (modules / name.partition("@")[0] / "src").rglob("*.ts")]
    with spawned(["node", "-e", PRETTIER_SERVER], folder) as child:
        server = JsonLines(child.stdio)

        def language(
            name: str, file_name: str, files: list[Path], bodies: tuple[str, ...], statements: tuple[str, ...]
        ) -> Language:
            def prettier(text: str) -> str | None:
                server.send({"text": text, "filepath": file_name})
                return server.receive()["text"]

            return Language(
                name, name.lower(), file_name, files, "npx prettier --write .", prettier, bodies, statements
            )

        yield {
            "typescript": language("TypeScript", "a.ts", sources, ("program", "statement_block"), code),
            "markdown": language("Markdown", "a.md", list(modules.rglob("*.md")), ("section",), prose),
        }


def _piped(command: list[str | Path], text: str) -> str | None:
    done = subprocess.run(command, input=text.encode(), capture_output=True)
    return None if done.returncode else done.stdout.decode()
