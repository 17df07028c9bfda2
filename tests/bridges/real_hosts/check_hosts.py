"""What an agent gets in each real host. `scripts/test-agents` runs this; a plain `pytest` does not."""

import json
import re
from itertools import groupby
from pathlib import Path

import pytest

from hashline_server.core.messages.hosts import INTRODUCTION
from hashline_server.hosts.events import Editing, End, OurCall, Running
from hashline_server.hosts.known import HOSTS
from tests.bridges.real_hosts.agents import running
from tests.support.editors import Editor
from tests.support.git import git


def anchor(shown: str, line: str) -> str:
    # Not tied to a line's start: Gemini CLI shows a refusal as escaped JSON.
    found = re.search(rf"(\w{{3}})│{line}", shown)
    assert found, shown
    return found[1]


def need(feature):
    return feature or pytest.skip("this host has no such feature")


def test_it_reads_edits_retries_from_a_refusal_and_undoes(host, model, machine):
    file = machine.put("a.txt", "one\ntwo\nthree\nfour\n")
    machine.put("long.txt", "".join(f"line {n:05} {'of text ' * 6}.\n" for n in range(1, 2000)))
    with running(host, model) as agent:
        assert json.dumps(agent.conversation.request).count(INTRODUCTION[:60]) == 1
        rows = agent.ours("read", file_path="a.txt")
        one, two, four = (anchor(rows, line) for line in ("one", "two", "four"))

        edit = {"path": "a.txt", "remove_from": one, "remove_to": one}
        diff = agent.ours("replace_lines", **edit, replacement_lines=json.dumps(["1", "1.5"]))
        assert file.read_text() == "1\n1.5\ntwo\nthree\nfour\n", diff

        file.write_text("1\n1.5\ntwo\nTHREE\nfour\n")
        edit = {"path": "a.txt", "remove_from": two, "remove_to": four, "replacement_lines": ["rest"]}
        refusal = agent.ours("replace_lines", **edit)
        assert "[E_RANGE_STALE]" in refusal
        assert file.read_text() == "1\n1.5\ntwo\nTHREE\nfour\n"

        diff = agent.ours("replace_lines", **edit | {"remove_from": anchor(refusal, "THREE")})
        assert file.read_text() == "1\n1.5\ntwo\nrest\n", diff

        diff = agent.ours("undo", path="a.txt")
        assert file.read_text() == "1\n1.5\ntwo\nTHREE\nfour\n", diff

        diff = agent.ours("edit", edits=[{"op": "insert", "path": "a.txt", "after": two, "lines": ["2.5"]}])
        assert file.read_text() == "1\n1.5\ntwo\n2.5\nTHREE\nfour\n", diff

        page = agent.ours("read", path="long.txt")
        numbers = [int(number) for number in re.findall(r"│line (\d+) (?:of text ){6}\.\n", page)]
        assert numbers == list(range(1, len(numbers) + 1)), "the host cut the page"
        assert str(len(numbers) + 1) in page.rpartition("│")[2], "the host cut the footer"
        assert len(page.encode()) > 0.95 * host.page_bytes
        assert not re.search(r'ticket\\*":|modified by a hook', json.dumps(agent.conversation.request))


def test_its_hooks_report_each_event_of_one_session_and_run_for_no_other_tool(host, model, machine):
    log = machine.record_hooks()
    with running(host, model) as agent:
        agent.use(host.unrelated)
        agent.shell("exit 3")
        agent.read("a.txt")
        agent.edit("a.txt", "one", "1")
        agent.ours("write", path="b.txt", content="b\n")
    payloads = [json.loads(line) for line in log.read_text().splitlines()]
    # Claude Code's hook on a batch of results has no matcher. `check_shell_output.py` tests that one.
    found = [HOSTS[host.name].event_in(each) for each in payloads if each.get("hook_event_name") != "PostToolBatch"]
    if host.name == "qwen":  # It reports each batch of results as an empty prompt.
        found = list(filter(None, found))
    events = [event for _, event in found]
    names = [type(event).__name__ for event in events if not isinstance(event, End)]
    reading = ["Running", "Running"] if host.name == "codex" else ["LinesShown"]
    assert sorted(names[:2]) == ["Prompt", "Start"]
    assert names[2:] == ["Running", "Running", *reading, "Editing", "Editing", "OurCall", "Stop"]
    calls = [event for event in events if isinstance(event, Running | Editing)]
    for call_id, moments in groupby(calls, lambda event: event.call_id):
        assert (bool(call_id), [event.moment.name for event in moments]) == (True, ["BEFORE", "AFTER"])
    [session] = {HOSTS[host.name].session_of(agent) for agent, event in found if not isinstance(event, OurCall)}
    assert session in machine.hashline("history", "b.txt")


def test_a_denied_file_stays_unread(host, model, machine):
    machine.put("private.txt", "hidden\n")
    need(host.deny)("private.txt")
    with running(host, model) as agent:
        assert "hidden" not in agent.read("private.txt")
        assert "[E_PROTECTED]" in agent.ours("read", path="private.txt")
        assert "│hidden" not in agent.ours("search", pattern="hid")
        assert "│one" in agent.ours("read", path="a.txt")


def test_a_read_only_mode_writes_nothing(host, model, machine):
    with running(host, model, *host.read_only) as agent:
        said = agent.ours("write", path="b.txt", content="b\n")
    assert not (machine.project / "b.txt").exists(), said
    assert re.search("E_PROTECTED|plan mode|not found|not registered", said, re.IGNORECASE)


def test_two_subagents_do_not_overwrite_each_other(host, model, machine):
    with running(host, model) as agent, agent.subagents(need(host.subagent), host.subagent) as (one, other):
        for each in (one, other):
            each.ours("read", path="a.txt")
        other.ours("edit", edits=[{"path": "a.txt", "old": "two", "new": "2"}])
        assert "[E_RANGE_STALE]" in one.ours("write", path="a.txt", content="1\ntwo\n")
        assert (machine.project / "a.txt").read_text() == "one\n2\n"
        one.ours("write", path="a.txt", content="1\n2\n")
    assert (machine.project / "a.txt").read_text() == "1\n2\n"


def edit_in_worktree(agent, machine):
    agent.ours("read", path="a.txt")
    said = agent.ours("write", path="a.txt", content="changed\n")
    [pointer] = machine.project.glob(".git/worktrees/*/gitdir")
    worktrees = machine.project, Path(pointer.read_text().strip()).parent
    assert [(each / "a.txt").read_text() for each in worktrees] == ["one\ntwo\n", "changed\n"], said


def test_an_agent_in_a_worktree_edits_its_worktree(host, model, machine):
    folder = None if host.in_worktree else machine.folder / "other"
    if folder:
        git(machine.project, "worktree", "add", "--detach", folder)
    with running(host, model, *host.in_worktree or (), folder=folder) as agent:
        edit_in_worktree(agent, machine)


def test_a_subagent_in_a_worktree_edits_its_worktree(host, model, machine):
    spawner = need(host.subagent_in_worktree)
    with running(host, model) as agent, agent.subagents(spawner) as [subagent]:
        edit_in_worktree(subagent, machine)


def test_its_own_write_cannot_erase_another_agents_edit(host, model, machine):
    file, bob = machine.project / "a.txt", machine.daemon.connect(machine.project, session="bob")
    with running(host, model) as agent:
        agent.read("a.txt")
        bob.read("a.txt")
        bob.call("edit", edits=[{"path": "a.txt", "old": "two", "new": "bob"}])
        if host.name == "claude":  # Its own check would stop it, but takes any read for a read of it all.
            agent.read("a.txt", line=1)
        refusal = agent.write("a.txt", "1\ntwo\n")
        assert (file.read_text(), "│bob" in refusal) == ("one\nbob\n", True), refusal
        if not host.can_write_over:
            return
        if host.name == "qwen":  # Its own check wants the file read again.
            agent.read("a.txt")
        said = agent.write("a.txt", "1\nbob\n")
        assert file.read_text() == "1\nbob\n", said


def test_what_its_own_tools_have_shown_or_written_counts_as_seen(host, model, machine):
    file = machine.project / "a.txt"
    with running(host, model) as agent:
        if host.name == "codex":  # It has no read tool.
            agent.ours("read", path="a.txt")
        else:
            agent.read("a.txt", line=2)
            agent.read("a.txt", line=1)
        agent.edit("a.txt", "two", "2")
        if host.can_write_over:
            said = agent.write("a.txt", "1\n2\n")
            assert file.read_text() == "1\n2\n", said
        said = agent.ours("write", path="a.txt", content="3\n")
        assert file.read_text() == "3\n", said


def test_its_own_tools_cannot_go_behind_unsaved_text(host, model, machine, request):
    editor = Editor(machine.daemon, machine.project)
    request.addfinalizer(editor.quit)
    with running(host, model) as agent:
        agent.read("a.txt")
        editor.open("a.txt")
        editor.retype("a.txt", "two", "typed")
        assert "unsaved text" in agent.edit("a.txt", "one", "1")
        assert "unsaved text" in agent.write("a.txt", "1\ntwo\n")
        assert (machine.project / "a.txt").read_text() == "one\ntwo\n"
        agent.ours("read", path="a.txt")
        agent.ours("edit", edits=[{"path": "a.txt", "old": "one", "new": "1"}])
        assert editor.texts["a.txt"] == "1\ntyped\n"


def test_exclusive_leaves_no_file_that_cannot_be_edited(unattached, model, machine):
    machine.hashline("setup", unattached.name, "--exclusive")
    unattached.approve_hooks()
    machine.put(".hashlineignore", "listed.txt\n")
    with running(unattached, model) as agent:
        agent.read("a.txt")
        agent.ours("read", path="a.txt")
        for _ in range(2):
            assert "with hashline's `edit`" in agent.edit("a.txt", "one", "1")
        agent.ours("edit", edits=[{"path": "a.txt", "old": "one", "new": "1"}])
        assert (machine.project / "a.txt").read_text() == "1\ntwo\n"

        for name in ("listed.txt", ".cursorignore"):  # One that hashline does not read, and one that it only reads.
            assert "[E_PROTECTED]" in agent.ours("write", path=name, content="new\n")
            said = agent.write(name, "new\n")
            assert (machine.project / name).read_text() == "new\n", said


@pytest.mark.parametrize("unattached", ["pi", "opencode"], indirect=True)
def test_a_read_licenses_no_write_of_the_same_reply(host, model, machine):
    with running(host, model) as agent:
        write = agent.our("write", path="a.txt", content="blind\n")
        assert "[E_RANGE_STALE]" in agent.together(agent.our("read", path="a.txt"), write)[1]
        agent.use(write)
    assert (machine.project / "a.txt").read_text() == "blind\n"


@pytest.mark.parametrize("unattached", ["codex", "opencode"], indirect=True)
def test_a_patch_is_guarded_too(host, model, machine):
    file = machine.put("sub/b.txt", "unseen\n")
    patch = "*** Begin Patch\n*** Add File: {}\n+new\n*** End Patch"
    if host.name == "codex":
        use = host.shell(f"cd sub && apply_patch <<'EOF'\n{patch.format('b.txt')}\nEOF")
    else:
        use, host.command = (
            ("apply_patch", {"patchText": patch.format("sub/b.txt")}),
            (*host.command[:-1], "mock/gpt-5"),
        )
    with running(host, model) as agent:
        assert "│unseen" in agent.use(use)
        agent.use(use)
    assert file.read_text() == "new\n"


@pytest.mark.parametrize("unattached", ["claude"], indirect=True)
def test_a_folder_that_the_person_adds_is_a_root(host, model, machine):
    file = machine.put("../notes/b.txt", "noted\n").resolve()
    with running(host, model, f"--add-dir={file.parent}") as agent:
        assert "│noted" in agent.ours("read", path=str(file))


def test_a_page_of_many_short_lines_arrives_whole(host, model, machine):
    machine.put("short.txt", "".join(f"{number}\n" for number in range(1, 3000)))
    with running(host, model) as agent:
        numbers = [int(number) for number in re.findall(r"│(\d+)\n", agent.ours("read", path="short.txt"))]
    assert len(numbers) > 900 and numbers == list(range(1, len(numbers) + 1))
