import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from hashline_server.cli.commands import COMMANDS
from tests.support.wire import TIMEOUT_SECONDS


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_an_example_and_is_in_the_manual(hashline, name):
    assert f"hashline {name}" in hashline(name, "--help").text.partition("example:")[2]
    manual = (Path(__file__).parents[2] / "docs/cli.md").read_text()
    assert f"`{name}" in manual or f"hashline {name}" in manual


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["raed", "a.txt"], "Did you mean `read`?"),
        (["read", "a.txt", "--ofset", "3"], "Did you mean `--offset`?"),
        (["outline", "a.txt", "b.txt"], "b.txt"),
        (["replace", "a.txt", "aB3"], "TO is missing"),
        (["read", "a.txt", "--limit"], "--limit requires"),
        (["read", "a.txt", "--limit", "few"], "--limit takes a whole number, not `few`"),
        (["search", "-i", "x"], "no option `-i`"),
        (["mcp", "--dialect", "diff"], "takes anchors or patch"),
        (["undo"], "PATH, or --id"),
        (["mcp", "--max-output-bytes", "5"], "--max-output-bytes takes a whole number from 1000"),
        (["mcp", "--root", "${workspaceFolder}"], "a folder that exists"),
        (["--json", "status"], "The command comes first"),
    ],
)
def test_a_wrong_call_exits_2_with_advice(hashline, words, advice):
    failed = hashline(*words)
    assert (failed.code, failed.text) == (2, "")
    assert advice in failed.stderr


def test_a_closed_pipe_ends_quietly(hashline, root):
    (root / "a.txt").write_text("one\n")
    reading_end, writing_end = os.pipe()
    os.close(reading_end)
    process = hashline.start("read", "a.txt", stdout=writing_end)
    os.close(writing_end)
    assert (process.communicate(timeout=TIMEOUT_SECONDS)[1], process.returncode) == (b"", 141)


def test_ctrl_c_ends_quietly(hashline, root):
    process = hashline.start("write", "a.txt")
    process.stdin.write(b"x" * 2**20)  # More than a pipe holds, so the command is reading by now.
    process.send_signal(signal.SIGINT)
    assert (process.communicate(timeout=TIMEOUT_SECONDS)[1], process.returncode) == (b"", 130)
    assert not (root / "a.txt").exists()


def test_all_is_utf8_whatever_the_locale(hashline, root):
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0", "PYTHONIOENCODING": "ascii"}
    assert hashline("write", "é.txt", stdin="größe\n", env=ascii_only).lines == ["größe"]
    assert (root / "é.txt").read_bytes() == "größe\n".encode()


def test_a_call_imports_nothing_slow(hashline, root):
    def imported(profile):
        return {line.rpartition("|")[2].strip() for line in profile.splitlines()}

    (root / "a.txt").write_text("one\n")
    bare = subprocess.run([sys.executable, "-X", "importtime", "-m", "this"], capture_output=True, text=True)
    call = hashline("read", "a.txt", env={"PYTHONPROFILEIMPORTTIME": "1"})
    slow = {
        "argparse",
        "asyncio",
        "dataclasses",
        "hashlib",
        "pathlib",
        "shutil",
        "subprocess",
        "typing",
        "urllib",
    }
    assert not slow & imported(call.stderr) - imported(bare.stderr)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("re", "read replace review"), ("read --of", "--offset"), ("mcp --dialect p", "patch"), ("read sr", "")],
)
def test_bash_completes_commands_options_and_choices(hashline, typed, offered):
    ask = f'COMP_WORDS=(hashline {typed}); COMP_CWORD={len(typed.split())}; _hashline; echo "${{COMPREPLY[@]}}"'
    script = hashline("completion", "bash").text
    assert subprocess.check_output(["bash", "-c", script + ask], text=True).strip() == offered
