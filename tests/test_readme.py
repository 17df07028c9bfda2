"""The examples of the README and the guide do what they show, and the manual's links lead somewhere."""

import contextlib
import os
import pty
import re
import shutil
import subprocess
import sys
import termios
from pathlib import Path

import pytest

from hashline_server.protocol.hosts import SHELL_MARKS
from tests.support.wire import TIMEOUT_SECONDS

CHECKOUT = Path(__file__).parent.parent
README = (CHECKOUT / "README.md").read_text()
GUIDE = (CHECKOUT / "docs/guide.md").read_text()
# Anchors and edit ids differ from run to run, and later commands cite them.
DRAWN = re.compile(r"\b\w{3}(?=│)|\be[0-9a-f]{11}\b")
# Times, the ids of commits and trailing spaces are not compared.
IGNORED = re.compile(r"\d{4}-\d\d-\d\d [\d:]+|(?<=\[main )\w+| +$", re.MULTILINE)
ANSWER = re.compile(r"(?<=\]\? )\w\n")


@pytest.fixture
def type_in(daemon):
    """Runs a command at a terminal, with any answers typed ahead, and gives what the terminal shows."""
    env = daemon.env | dict.fromkeys(SHELL_MARKS, "") | {"NO_COLOR": "1", "GIT_PAGER": "cat"}
    env["PATH"] = f"{Path(sys.executable).parent}:{env['PATH']}"
    for role in ("AUTHOR", "COMMITTER"):
        env |= {f"GIT_{role}_NAME": "Test", f"GIT_{role}_EMAIL": "test@example.com"}

    def run(command, folder, answers=""):
        screen, terminal = pty.openpty()
        modes = termios.tcgetattr(terminal)
        modes[3] &= ~termios.ECHO
        termios.tcsetattr(terminal, termios.TCSANOW, modes)
        os.write(screen, answers.encode())
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
        process = subprocess.Popen(command, shell=True, cwd=folder, env=env, **streams)
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):  # Linux reports the end as an error.
            while chunk := os.read(screen, 2**16):
                shown += chunk
        os.close(screen)
        process.wait(TIMEOUT_SECONDS)
        return shown.decode().replace("\r\n", "\n")

    return run


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


def steps(transcript):
    return re.split(r"(?m)^\$ ", transcript)[1:]


def assert_is_real(transcript, type_in, folder):
    todays = {}

    def as_today(text):
        return re.sub(r"\w+", lambda word: todays.get(word[0], word[0]), text)

    for step in steps(transcript):
        command, end, shown = step.partition("\nEOF\n" if "<<'EOF'" in step else "\n")
        output = type_in(as_today(command + end), folder, "".join(ANSWER.findall(shown)))
        for printed, drawn in zip(DRAWN.findall(shown), DRAWN.findall(output), strict=False):
            todays.setdefault(printed, drawn)
        assert IGNORED.sub("", output) == IGNORED.sub("", as_today(ANSWER.sub("", shown)))


def test_the_guide_is_real(type_in, root):
    [set_up] = blocks(GUIDE, "sh")
    type_in(set_up, root)
    assert_is_real("".join(blocks(GUIDE, "console")), type_in, root / "shop")
    assert type_in("git status --short", root / "shop") == ""


def test_the_readme_opens_with_steps_of_the_guide():
    assert set(steps(blocks(README, "console")[0])) <= set(steps("".join(blocks(GUIDE, "console"))))


def test_the_refusal_in_the_readme_is_real(type_in, root):
    (root / "cart.py").write_text("def total(items):\n    return 0\n")
    assert_is_real(blocks(README, "console")[1], type_in, root)


def test_the_first_command_reads_a_real_file(type_in, root):
    read = blocks(README, "sh")[0].split(" && ")[-1]
    name = read.split()[-1]
    (root / name).parent.mkdir(parents=True)
    shutil.copy(CHECKOUT / name, root / name)
    (root / ".venv").mkdir()
    (root / ".venv/bin").symlink_to(Path(sys.executable).parent)
    assert re.sub(r"(?m)^\w{3}│", "", type_in(read, root)) == (root / name).read_text()


def headings(page):
    """Gives the fragment by which GitHub links to each heading of a page."""
    titles = re.findall(r"(?m)^#+ (.+)", page.read_text())
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md")], ids=lambda page: page.name)
def test_every_link_within_the_project_leads_somewhere(page):
    for name, fragment in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists()
        assert not fragment or fragment in headings(target), name
