"""Who the agents are, and how `by` and `since` find their work."""

import time

import pytest

from hashline_server.core.authorship.commit_order import commit_order
from hashline_server.system.store.agents import RUNNING_SECONDS, AgentState, Presence
from tests.support.claude import Claude
from tests.support.git import git
from tests.support.stores import configure, files_holding
from tests.support.wire import Refused
from tests.workspace.texts import numbered_lines

START = numbered_lines(20)


@pytest.fixture
def file(root, put):
    put("a.txt", START)
    git(root, "init", "-b", "main"), git(root, "add", "."), git(root, "commit", "-m", "Start")
    return root / "a.txt"


@pytest.fixture
def person(daemon, root):
    return daemon.connect(root, isPerson=True)


def listed(connection):
    return {agent["session"]: agent for agent in connection.call("agents").details["agents"]}


def test_an_agent_is_listed_with_the_first_line_of_each_prompt(daemon, root, file, person):
    agent = Claude(daemon, root, is_direct=True)
    assert not agent.hook(
        "UserPromptSubmit", prompt="<ide_selection>a\nb</ide_selection>\n Tidy\x1b the imports\nand say why"
    )
    agent.edit("a.txt", "line 2\n", "two\n2\n")
    agent.hook("UserPromptSubmit", prompt="é" * 500)
    [found] = listed(person).values()
    assert [(turn["turn"], turn["prompt"]) for turn in found["turns"]] == [(1, "Tidy  the imports"), (2, "é" * 120)]
    assert (found["title"], found["worktree"], found["isRunning"]) == ("Tidy  the imports", str(root), True)
    assert (found["files"], found["added"], found["removed"], found["restsOn"]) == ([str(file)], 2, 1, [])


def test_an_agent_runs_until_its_host_ends_it_and_a_reader_without_a_host_is_none(daemon, root, file, person, agent):
    idle, busy = Claude(daemon, root, is_direct=True), Claude(daemon, root, is_direct=True)
    agent.read("a.txt"), person.call("write", path="mine.txt", content="mine\n")
    busy.edit("a.txt", "line 2\n", "two\n"), idle.hook("Stop")
    assert listed(person).keys() == {idle.session, busy.session}
    idle.hook("SessionEnd"), busy.hook("SessionEnd"), agent.call("write", path="b.txt", content="b\n")
    assert [each["isRunning"] for _, each in sorted(listed(person).items())] == [True, False]


def test_an_agent_that_has_been_silent_for_half_an_hour_is_not_running():
    assert not Presence(time.time() - RUNNING_SECONDS, "/", AgentState.WORKING).is_running


def test_prompts_outlive_the_daemon_until_they_are_forgotten_and_can_be_turned_off(own_daemon, root, file):
    agent = Claude(own_daemon, root)
    agent.hook("UserPromptSubmit", prompt="A private wish")
    own_daemon.restart()
    person = own_daemon.connect(root)
    assert listed(person)[agent.session]["title"] == "A private wish"
    person.call("forget", path=".")
    configure(own_daemon, prompts=False)
    agent.hook("UserPromptSubmit", prompt="A private afterthought")
    assert listed(person)[agent.session]["turns"] == [] and not files_holding(own_daemon, b"A private")


def test_by_takes_a_part_that_only_one_name_has_and_may_be_repeated(daemon, root, person):
    for name in ("ann-1", "ann-12", "bob-2"):
        daemon.connect(root, session=name).call("write", path=name, content="text\n")
    person.call("write", path="mine", content="text\n")

    def authors(by):
        return [entry["session"] for entry in person.call("history", by=by).details["edits"]]

    assert (authors("ann-1"), authors(["bob", "12"]), authors("me")) == (["ann-1"], ["bob-2", "ann-12"], ["the user"])
    for part, complaint in (("ann", "ann-1, ann-12"), ("carl", "no session"), ("", "no session")):
        with pytest.raises(Refused, match=complaint):
            authors(part)


def test_an_agent_includes_its_subagents_unless_one_is_named(daemon, root, file, person):
    parent = Claude(daemon, root, is_direct=True)
    children = [Claude(daemon, root, is_direct=True, session_id=parent.about["session_id"], agent_id=n) for n in "ab"]
    children[0].edit("a.txt", "line 2\n", "two\n"), children[1].edit("a.txt", "line 9\n", "nine\n")
    assert listed(person)[parent.session]["subagents"] == sorted(child.session for child in children)
    person.call("undo", by=children[0].session[-8:])
    assert file.read_text() == START.replace("line 9\n", "nine\n")
    person.call("undo", by=parent.session[-8:])
    assert file.read_text() == START


def test_an_agent_is_found_in_another_worktree_but_not_by_a_client_confined_to_a_folder(daemon, root, file, person):
    git(root, "worktree", "add", other := root.with_name("other"))
    (agent := Claude(daemon, other, is_direct=True)).edit("a.txt", "line 2\n", "two\n")
    assert listed(person)[agent.session]["worktree"] == str(other)
    (root / "part").mkdir()
    with pytest.raises(Refused):
        daemon.connect(root / "part").call("undo", by=agent.session)
    person.call("undo", by=agent.session[-8:], path="a.txt")
    assert (other / "a.txt").read_text() == START


def test_since_takes_a_span(root, agent):
    agent.call("write", path="a.txt", content="a\n")
    assert len(agent.call("history", since="2h").details["edits"]) == 1
    time.sleep(1.1)
    assert agent.call("history", since="1s").details["edits"] == []


def test_agents_come_after_those_they_rest_on_and_together_if_they_rest_on_each_other():
    rests_on = {"a": {"c"}, "b": {"c", "d"}, "c": {"b"}, "d": set(), "e": set()}
    assert commit_order(rests_on) == [["d"], ["e"], ["b", "c"], ["a"]]


def test_agents_are_listed_in_an_order_in_which_they_can_be_committed_and_leave_with_their_commit(
    daemon, root, file, person
):
    first, second = sorted(
        (Claude(daemon, root, is_direct=True) for _ in "ab"), key=lambda each: each.session, reverse=True
    )
    first.edit("a.txt", "line 2\n", "two\n"), second.edit("a.txt", "two\n", "two more\n")
    assert [(name, each["restsOn"]) for name, each in listed(person).items()] == [
        (first.session, []),
        (second.session, [first.session]),
    ]
    second.edit("a.txt", "line 9\n", "nine\n"), first.edit("a.txt", "nine\n", "nine more\n")
    assert listed(person)[first.session]["commitWith"] == [second.session]
    first.hook("SessionEnd"), git(root, "commit", "-am", "Both"), file.write_text("the person's\n")
    assert [(name, each["files"]) for name, each in listed(person).items()] == [(second.session, [])]
