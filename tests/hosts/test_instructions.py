"""A result names, once, the instruction files that the host would have loaded for the files that it touches."""

import re

import pytest

from hashline_server.hosts.known import HOSTS
from tests.support.claude import Claude, NamedHost
from tests.support.git import git
from tests.support.hosts import APPLIED


def named(result):
    return {name for line in re.findall(r"\[W_INSTRUCTIONS\].*: (.*)", result.text) for name in line.split(", ")}


def rule(entry):
    return f"---\n{entry}\n---\nDo so.\n"


@pytest.fixture(autouse=True)
def file(root, put):
    git(root, "init")
    return put("p/q/a.py", "def total():\n    pass\n")


@pytest.mark.parametrize(
    ("host", "loaded", "others"),
    [
        (
            "claude",
            dict.fromkeys(["p/CLAUDE.md", "p/CLAUDE.local.md", "p/q/.claude/CLAUDE.md", "p/.claude/rules/d/b.md"], ""),
            dict.fromkeys(["CLAUDE.md", "z/CLAUDE.md", "p/AGENTS.md", ".claude/rules/always.md"], ""),
        ),
        ("claude", {"p/AGENTS.md": ""}, {"AGENTS.md": ""}),
        ("claude", {}, {"CLAUDE.md": "", "p/AGENTS.md": ""}),
        (
            "claude",
            {
                ".claude/rules/a.md": rule('paths:\n  - "z/**"\n  - "p/**/*.{py,md}"').replace("\n", "\r\n"),
                ".claude/rules/b.md": rule("description: a: b\npaths: z/**, *.py"),
                ".claude/rules/c.md": rule("paths: **/*.py"),
                "p/.claude/rules/d.md": rule("paths: q/**"),
            },
            {".claude/rules/e.md": rule("paths: z/**"), "p/.claude/rules/f.md": rule("paths: p/q/*")},
        ),
        ("claude", {}, {"p/CLAUDE.md": "", ".claude/settings.json": {"claudeMdExcludes": ["**/p/CLAUDE.md"]}}),
        ("gemini", {"p/GEMINI.md": ""}, {"GEMINI.md": "", "p/CLAUDE.md": ""}),
        ("gemini", {"p/q/NOTES.md": ""}, {".gemini/settings.json": {"context": {"fileName": ["NOTES.md"]}}}),
        ("opencode", {"p/AGENTS.md": "", "p/q/CLAUDE.md": ""}, {"AGENTS.md": "", "p/CLAUDE.md": ""}),
        ("cursor", {"p/AGENTS.md": "", ".cursor/rules/a.mdc": rule("globs: *.py")}, {".cursor/rules/b.mdc": ""}),
        ("copilot", {"p/AGENTS.md": "", ".github/instructions/a.instructions.md": rule("applyTo: '**/*.py'")}, {}),
        ("qwen", {".qwen/rules/a.md": rule("paths: ['p/**']")}, {".qwen/rules/b.md": "", "QWEN.md": ""}),
        ("codex", {}, {"p/AGENTS.md": ""}),
    ],
)
def test_a_first_read_names_what_the_host_would_load(daemon, root, put, host, loaded, others):
    for name, text in (loaded | others).items():
        put(name, text)
    put("p/q/b.py", "")
    with NamedHost(daemon, root, HOSTS[host].client_names[0]) as bridge:
        assert named(bridge.call("read", path="p/q/a.py")) == loaded.keys()
        assert not named(bridge.call("read", paths=["p/q/a.py", "p/q/b.py"]))


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("read", {"paths": ["#total"]}),
        ("outline", {"path": "p/q/a.py"}),
        ("write", {"path": "p/new.py", "content": "x = 1\n"}),
        ("edit", {"edits": [{"path": "p/q/a.py", "old": "total", "new": "sum"}]}),
    ],
)
def test_any_first_touch_names_them_but_a_search_or_a_refusal(daemon, root, put, tool, arguments):
    put("p/CLAUDE.md", "")
    with NamedHost(daemon, root, "claude-code") as bridge:
        assert not named(bridge.call("search", pattern="total"))
        assert bridge.outcome("read", path="p/missing.py") != APPLIED
        assert named(bridge.call(tool, **arguments)) == {"p/CLAUDE.md"}


def test_each_context_is_told_of_what_it_has_not_had(daemon, root, put):
    put("p/CLAUDE.md", "x\n"), put("p/q/CLAUDE.md", "x\n"), put("p/b.py", "x\n")
    parent = Claude(daemon, root)
    child = Claude(daemon, root, session_id=parent.about["session_id"], agent_id="a")
    with NamedHost(daemon, root, "claude-code") as bridge:
        parent.read("p/b.py")
        assert named(parent.through(bridge).call("read", path="p/q/a.py")) == {"p/q/CLAUDE.md"}
        assert named(child.through(bridge).call("read", paths=["p/CLAUDE.md", "p/q/a.py"])) == {"p/q/CLAUDE.md"}
        assert not named(parent.through(bridge).call("read", path="p/q/a.py"))
        parent.hook("SessionStart", source="compact")
        assert named(parent.through(bridge).call("read", path="p/q/a.py")) == {"p/CLAUDE.md", "p/q/CLAUDE.md"}
