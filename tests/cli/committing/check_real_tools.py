"""`hashline commit` under the real pre-commit, husky, lint-staged and GnuPG. `scripts/test-git-hooks` runs this."""

import json
import os
import shutil
import subprocess
import tempfile

import pytest

from tests.support.claude import Claude
from tests.support.git import git

PRE_COMMIT_CONFIG = """
default_install_hook_types: [pre-commit, post-commit]
default_stages: [pre-commit]
repos:
  - repo: local
    hooks:
      - {id: format, name: format, entry: ruff format --no-cache, language: system, types: [python]}
      - {id: endings, name: endings, entry: end-of-file-fixer, language: system, types: [text]}
      - {id: branch, name: branch, entry: no-commit-to-branch -b release, language: system, pass_filenames: false}
      - {id: after, name: after, entry: "true", language: system, stages: [post-commit], always_run: true}
"""


@pytest.fixture
def run(root, tmp_path, env):
    env["PRE_COMMIT_HOME"] = str(tmp_path / "pre-commit")
    return lambda *words: subprocess.run(words, cwd=root, env=os.environ | env, check=True)


@pytest.fixture
def two_agents(daemon, root, repository):
    return Claude(daemon, root, is_direct=True), Claude(daemon, root, is_direct=True)


def test_pre_commit_formats_one_agents_work_and_the_next_try_passes(root, put, run, two_agents, commit):
    alice, bob = two_agents
    put(".pre-commit-config.yaml", PRE_COMMIT_CONFIG.lstrip()), put("a.py", "a = 1\n\nb = 2\n\nc = 3\n")
    git(root, "add", "."), git(root, "commit", "-m", "Hooks"), run("pre-commit", "install")
    (
        alice.edit("a.py", "a = 1", "a = { 'x':1 }"),
        alice.write("notes.txt", "no newline"),
        bob.edit("a.py", "c = 3", "c=4"),
    )

    failed = commit(alice)
    assert failed.code == 1 and "files were modified by this hook" in failed.stderr
    assert (root / "a.py").read_text() == 'a = {"x": 1}\n\nb = 2\n\nc=4\n'
    assert commit(alice).code == 0 and git(root, "show", "HEAD:a.py") == 'a = {"x": 1}\n\nb = 2\n\nc = 3\n'
    assert git(root, "show", "HEAD:notes.txt") == "no newline\n"
    assert [commit(bob).code, commit(bob).code] == [1, 0] and not git(root, "status", "--short")

    git(root, "switch", "-c", "release"), bob.edit("a.py", "b = 2", "b = 5")
    assert commit(bob).code == 1 and git(root, "status", "--short") == " M a.py\n"


def test_lint_staged_under_husky_formats_one_agents_work_and_leaves_no_reversal(root, put, run, two_agents, commit):
    alice, bob = two_agents
    shutil.copytree(os.environ["HOOK_NODE_MODULES"], root / "node_modules", symlinks=True)
    (
        put("package.json", json.dumps({"lint-staged": {"*.js": "prettier --write"}})),
        put(".husky/pre-commit", "lint-staged\n"),
    )
    put("a.js", "let a = 1;\n\nlet b = 2;\n\nlet c = 3;\n")
    git(root, "add", "."), git(root, "commit", "-m", "Hooks"), run("node_modules/.bin/husky")
    alice.edit("a.js", "a = 1;", "a={x:1}"), bob.edit("a.js", "c = 3;", "c=4")

    assert commit(alice).code == 0
    assert git(root, "show", "HEAD:a.js") == "let a = { x: 1 };\n\nlet b = 2;\n\nlet c = 3;\n"
    assert (root / "a.js").read_text() == "let a = { x: 1 };\n\nlet b = 2;\n\nlet c=4\n"
    assert commit(bob).code == 0 and not git(root, "status", "--short") and not git(root, "stash", "list")

    bob.edit("a.js", "b = 2;", "b = (;")
    assert commit(bob).code == 1 and "b = (;" in (root / "a.js").read_text()


def test_gnupg_signs_the_commit(root, run, alice, commit, env):
    with tempfile.TemporaryDirectory() as env["GNUPGHOME"]:  # Its socket needs a short path.
        try:
            run("gpg", "--batch", "--passphrase", "", "--quick-generate-key", "Ann <ann@example.com>", "ed25519")
            assert commit(alice, "-m", "Signed", "--", "-S").code == 0
            run("git", "verify-commit", "HEAD")
        finally:
            run("gpgconf", "--kill", "all")
