"""The README's examples do what it shows."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parent.parent
README = (CHECKOUT / "README.md").read_text()
# What differs from run to run: anchors, and edit ids.
DRAWN = re.compile(r"\b\w{3}(?=│)|\be[0-9a-f]{11}\b")


@pytest.fixture
def shell(daemon, root):
    env = daemon.env | {"HASHLINE_SESSION": root.parent.name}
    env["PATH"] = f"{Path(sys.executable).parent}:{env['PATH']}"
    return lambda command: subprocess.run(command, shell=True, cwd=root, env=env, capture_output=True, text=True)


def test_the_opening_transcript_is_real(shell, root):
    (root / "cart.py").write_text("def total(items):\n    return 0\n")
    [transcript] = re.findall(r"```console\n(.*?)```", README, re.DOTALL)
    todays = {}

    def as_today(text):
        return re.sub(r"\w+", lambda word: todays.get(word[0], word[0]), text)

    for step in transcript.split("$ ")[1:]:
        command, _, shown = step.partition("\n")
        output = shell(as_today(command)).stdout
        for printed, drawn in zip(DRAWN.findall(shown), DRAWN.findall(output), strict=True):
            todays.setdefault(printed, drawn)
        assert output == as_today(shown)


def test_the_first_commands_read_edit_and_undo(shell, root):
    set_up, edit_and_undo, *_ = re.findall(r"```sh\n(.*?)```", README, re.DOTALL)
    read = set_up.split(" && ")[-1]
    name = read.split()[-1]
    (root / name).parent.mkdir(parents=True)
    shutil.copy(CHECKOUT / name, root / name)
    (root / ".venv").mkdir()
    (root / ".venv/bin").symlink_to(Path(sys.executable).parent)

    edit, history, undo = edit_and_undo.replace("ANCHOR", shell(read).stdout[:3]).splitlines()
    assert shell(edit).returncode == 0
    assert (root / name).read_text().startswith("# Edited by anchor.\n")
    assert name in shell(history).stdout
    assert shell(undo).returncode == 0
    assert (root / name).read_bytes() == (CHECKOUT / name).read_bytes()


@pytest.mark.parametrize("page", [CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md")], ids=lambda page: page.name)
def test_every_link_within_the_project_leads_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
