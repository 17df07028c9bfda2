"""Claude Code's hooks, as `hashline setup` writes them and a shell runs them, beside a Python that does nothing."""

import json
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.agent import Agent
from benchmarks.errors import Failed
from benchmarks.options import Options
from benchmarks.results import Findings, Table, Target
from benchmarks.suites.start_up import BARE, CALL_TO_BARE_PYTHON, REPEATS, SIZE, python_of_the_command
from benchmarks.systems.daemon import COMMAND, run
from benchmarks.systems.hashline import OverCommandLine

HOOK = "hook"
MANY_FILES = 10_000


def measure(options: Options) -> Findings:
    source, repeats, python = options.source(SIZE), options.repeats_or(REPEATS), python_of_the_command()
    table = Table(f"A hook, in a repository with a file of {SIZE} lines, median ms of {repeats}")
    with OverCommandLine() as hashline:
        Agent(hashline, source)
        root, file, command = hashline.root, hashline.root / source.path, _hook_command(hashline.daemon.home)
        _commit_all(root)

        def hook(row: str, event: str, tool: str = "", **fields: object) -> None:
            about = {"session_id": "s", "cwd": str(root), "tool_use_id": tool}
            payload = json.dumps({"hook_event_name": event, "tool_name": tool, **about, **fields})
            with table.timing(row, HOOK):
                said = run(["sh", "-c", command], root, payload).stdout
            with table.timing(row, BARE):
                run([python, "-c", "pass"], root)
            if said or Path(hashline.daemon.home, "hook-failure.txt").exists():
                raise Failed(f"the hook {row} failed or denied its call")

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
    table.drop_first_samples()
    ratios = {row: table.ratio(row, HOOK, BARE) for row in table.samples}
    return Findings([table], [Target(f"A hook {row} / {BARE}", ratios[row], CALL_TO_BARE_PYTHON) for row in ratios])


def _commit_all(root: Path) -> None:
    time.sleep(1)  # git reads a file again and again if it is as new as the index.
    for words in (["init"], ["add", "."], ["-c", "user.name=a", "-c", "user.email=a@b", "commit", "-m", "All"]):
        run(["git", "-c", "gc.auto=0", *words], root).check_returncode()


def _hook_command(home: str) -> str:
    with TemporaryDirectory(prefix="hashline-claude-") as settings:
        run([*COMMAND, "setup", "claude"], Path(settings), HASHLINE_HOME=home, CLAUDE_CONFIG_DIR=settings)
        [plugin] = Path(settings).rglob("plugin.json")
        return json.loads(plugin.read_text())["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
