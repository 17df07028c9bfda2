"""Claude Code's hooks, as `hashline setup` writes them and a shell runs them, beside a bare Python and beside git."""

import json
import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.agent import Agent
from benchmarks.errors import Failed, expect
from benchmarks.features.git import git
from benchmarks.features.tree import SMALLEST_TREE, tree_of
from benchmarks.options import Options
from benchmarks.results import Findings, Table, Target
from benchmarks.suites.start_up import BARE, CALL_TO_BARE_PYTHON, REPEATS, SIZE, python_of_the_command
from benchmarks.systems.daemon import COMMAND, run, run_hashline
from benchmarks.systems.hashline import OverCommandLine

HOOK = "hook"
BOTH_HOOKS, THEIR_START, GIT_TWICE = "both hooks", "two hooks on a prompt", "`git status` twice"
MANY_FILES = 10_000
TREE_REPEATS = 7
HOOKS_TO_GIT = 1.5


def measure(options: Options) -> Findings:
    source, repeats, python = options.source(SIZE), options.repeats_or(REPEATS), python_of_the_command()
    table = Table(f"A hook, in a repository with a file of {SIZE} lines, median ms of {repeats}")
    with OverCommandLine() as hashline:
        Agent(hashline, source)
        root, file, command = hashline.root, hashline.root / source.path, _hook_command(hashline.daemon.home)
        _commit_all(root)

        def hook(row: str, event: str, tool: str = "", **fields: object) -> None:
            with table.timing(row, HOOK):
                _hook(command, root, event, tool, **fields)
            with table.timing(row, BARE):
                run([python, "-c", "pass"], root)

        for count in range(repeats + 1):
            hook("on a prompt", "UserPromptSubmit")
            hook("before our tool", "PreToolUse", "mcp__hashline__read", tool_input={})
            shown = {"file": {"filePath": str(file), "content": file.read_text()}}
            hook("after a read", "PostToolUse", "Read", tool_input={}, tool_response=shown)
            write = {"file_path": str(file), "content": f"{file.read_text()}# {count}\n"}
            hook("before a write", "PreToolUse", "Write", tool_input=write)
            file.write_text(write["content"])
            hook("after a write", "PostToolUse", "Write", tool_input=write)
            hook("before a command", "PreToolUse", "Bash", tool_input={"command": "ls"})
            hook("after a command", "PostToolUse", "Bash", tool_input={"command": "ls"})

        for number in range(MANY_FILES):
            (folder := root / f"folder{number // 20}").mkdir(exist_ok=True)
            (folder / f"{number}.txt").write_text(f"{number}\n")
        _commit_all(root)
        for _ in range(repeats + 1):
            hook(f"before a command, in {MANY_FILES:,} files", "PreToolUse", "Bash", tool_input={"command": "ls"})
            hook(f"after a command, in {MANY_FILES:,} files", "PostToolUse", "Bash", tool_input={"command": "ls"})
        in_tree, against_git = _around_commands(options, command, hashline.daemon.home)
        if Path(hashline.daemon.home, "hook-failure.txt").exists():
            raise Failed("a hook failed")
    table.drop_first_samples()
    targets = [
        Target(f"A hook {row} / {BARE}", table.ratio(row, HOOK, BARE), CALL_TO_BARE_PYTHON) for row in table.samples
    ]
    return Findings([table, in_tree], targets + against_git)


def _around_commands(options: Options, hook_command: str, home: str) -> tuple[Table, list[Target]]:
    tree, repeats = tree_of(options.files, options.seed), options.repeats_or(TREE_REPEATS)
    root, file, made = tree.root, tree.path(0), options.files // 2
    table = Table(
        f"Around a shell command, in {options.files:,} files, median ms of {repeats}, or of one if it makes files"
    )

    def around(row: str, command: str) -> None:
        about, began = {"tool_input": {"command": command}}, time.perf_counter()
        _hook(hook_command, root, "PreToolUse", "Bash", **about)
        before = time.perf_counter() - began
        run(["sh", "-c", command], root).check_returncode()
        began = time.perf_counter()
        _hook(hook_command, root, "PostToolUse", "Bash", **about)
        table.add(row, BOTH_HOOKS, (before + time.perf_counter() - began) * 1000)
        with table.timing(row, THEIR_START):
            for _ in range(2):
                _hook(hook_command, root, "UserPromptSubmit")
        with table.timing(row, GIT_TWICE):
            for _ in range(2):
                git(root, "status")

    def expect_latest(words: str) -> None:
        entry = run_hashline(["history", "--limit=1"], home, root)
        expect(words in entry, entry)

    original = (root / file).read_bytes()
    try:
        for _ in range(repeats + 1):
            around("that changes nothing", "true")
            around("that changes a file", f"echo >> {file}")
        expect_latest("shell: echo")
        table.drop_first_samples()
        targets = [
            Target(
                f"Hooks around a command {row}, less their start / {GIT_TWICE}",
                table.ratio(row, BOTH_HOOKS, GIT_TWICE) - table.ratio(row, THEIR_START, GIT_TWICE),
                HOOKS_TO_GIT,
            )
            for row in table.samples
        ]
        around("that makes a 1 GiB file", "mkdir made; dd if=/dev/zero of=made/huge bs=1048576 count=1024")
        expect_latest("made/huge (too large)")
        around(f"that makes {made:,} files", f"seq {made} | split -l 1 -a 5 - made/")
        expect_latest("(too many)" if made > SMALLEST_TREE else "split")
    finally:  # Other suites share the tree.
        (root / file).write_bytes(original)
        shutil.rmtree(root / "made", ignore_errors=True)
    return table, targets


def _hook(command: str, root: Path, event: str, tool: str = "", **fields: object) -> None:
    about = {"session_id": "s", "cwd": str(root), "tool_use_id": tool}
    payload = json.dumps({"hook_event_name": event, "tool_name": tool, **about, **fields})
    if run(["sh", "-c", command], root, payload).stdout:
        raise Failed(f"the hook {event} denied its call")


def _commit_all(root: Path) -> None:
    time.sleep(1)  # git reads a file again and again if it is as new as the index.
    for words in (["init"], ["add", "."], ["-c", "user.name=a", "-c", "user.email=a@b", "commit", "-m", "All"]):
        run(["git", "-c", "gc.auto=0", *words], root).check_returncode()


def _hook_command(home: str) -> str:
    with TemporaryDirectory(prefix="hashline-claude-") as settings:
        run([*COMMAND, "setup", "claude"], Path(settings), HASHLINE_HOME=home, CLAUDE_CONFIG_DIR=settings)
        [plugin] = Path(settings).rglob("plugin.json")
        return json.loads(plugin.read_text())["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
