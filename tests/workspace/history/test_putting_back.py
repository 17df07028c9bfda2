"""The person's undo puts back secrets, ignored files and repositories, where that loses no bytes and stores none."""

import itertools
import time
from contextlib import suppress

import pytest

from hashline_server.system.files.tree import FRESH_NS
from tests.reliability.commands import picture_of, run
from tests.reliability.forms import sized
from tests.reliability.sabotage import DEATH, ERRORS, Saboteur
from tests.support.claude import Claude
from tests.support.daemons import Daemon
from tests.support.git import git
from tests.support.stores import files_holding
from tests.support.wire import Refused, refused

SECRET = "sk_live_51Hx"
PROJECT = f"""
    git init -b main; echo one > a.txt; printf '.env\\n*.log\\nbuilt/\\n' > .gitignore; echo {{}} > .mcp.json
    echo customers.csv > .hashlineignore; echo alice,{SECRET} > customers.csv; git add .; git commit -m one
    echo KEY={SECRET} > .env; echo trace > debug.log; mkdir -m 700 built config; echo out > built/app.js
    echo {SECRET} of the server > config/server.key; echo port > config/app.ini
    echo draft > draft.txt; echo '{{"a": 1}}' > .mcp.json
    git init tool; cd tool; mkdir in; echo x > in/x.py; echo y > y.py; git add .; git commit -m one; echo z >> y.py"""


@pytest.fixture(scope="module")
def shared_daemon(tmp_path_factory):
    """No other test's command is running in this one."""
    daemon = Daemon(tmp_path_factory.mktemp("home")).start()
    yield daemon
    daemon.stop()
    assert not files_holding(daemon, SECRET.encode())


@pytest.fixture
def claude(daemon, root):
    run(root, PROJECT)
    time.sleep(FRESH_NS / 1e9)
    return Claude(daemon, root, is_direct=True)


@pytest.fixture
def person(daemon, root):
    return daemon.connect(root, isPerson=True)


def last_command(person):
    return next(entry["id"] for entry in person.call("history").details["edits"] if entry["kind"] == "shell")


@pytest.mark.parametrize("is_read", [False, True])
@pytest.mark.parametrize(
    "script",
    [
        "mv .env moved",
        "mv .env a.txt",
        "mv .env moved; ln -s moved .env",
        "mv config moved",
        "mv built moved",
        "mv debug.log a.txt",
        "mv a.txt built/",
        "cp .env copy; cp -a config copies",
        "chmod -R go+rx .env built config",
        "rm customers.csv .hashlineignore",
        "echo more >> .mcp.json",
        "cp .env draft.txt",
        "cp a.txt customers.csv",
        "cp -a tool copy",
        "mv tool config/",
        "mv tool moved; ln -s moved tool",
    ],
)
def test_the_tree_comes_back_and_goes_again(root, claude, person, script, is_read):
    before = picture_of(root)
    if is_read:
        person.call("read", paths=["a.txt", "debug.log", ".mcp.json", "tool/y.py"])
    claude.run(script)
    after = picture_of(root)

    undo = person.undo(id=last_command(person))
    assert picture_of(root) == before != after
    assert git(root / "tool", "status", "--short") == " M y.py\n"
    assert "not taken back" not in undo.text and SECRET not in f"{undo.text}{undo.details}"
    person.undo(id=undo.details["editId"])
    assert picture_of(root) == after
    assert SECRET not in person.call("diff").text + person.call("search", pattern="sk_").text


def to_review(person, **params):
    return [hunk["path"] for hunk in person.call("review", **params).details["hunks"]]


@pytest.mark.parametrize(
    ("mover", "script", "folder"),
    [
        ("a command", "mv tool moved", "moved"),
        ("a command", "mv tool config/; echo more >> config/tool/y.py", "config/tool"),
        ("a command", "mv tool moved; ln -s moved tool", "moved"),
        ("the person", "mv tool moved", "moved"),
        ("the person", "mkdir vendor; mv tool vendor/", "vendor/tool"),
    ],
)
def test_a_file_keeps_its_history_when_its_repository_moves(root, claude, person, bob, mover, script, folder):
    bob.change("x", "bob", path="tool/in/x.py")
    claude.run(script) if mover == "a command" else run(root, script)
    path = f"{folder}/in/x.py"
    assert to_review(person, by=bob.name) == [str(root / path)]
    assert person.call("blame", path=path).details["lines"][0]["session"] == bob.name
    person.call("undo", by=bob.name)
    assert (root / path).read_text() == "x\n"


@pytest.mark.parametrize("is_edited_first", [False, True])
@pytest.mark.parametrize(("name", "line"), [("in/x.py", "x"), ("y.py", "z")])
def test_a_file_keeps_its_history_when_the_move_of_its_repository_is_undone(
    root, claude, person, bob, name, line, is_edited_first
):
    before = picture_of(root)
    if is_edited_first:
        bob.change(line, "bob", path=f"tool/{name}")
    claude.run("mv tool moved")
    if not is_edited_first:
        bob.change(line, "bob", path=f"moved/{name}")
    undo = person.call("undo", by=claude.session, shell=True)
    assert to_review(person) == [f"{root}/tool/{name}"]
    undo = person.undo(id=undo.details["editId"])
    assert to_review(person, by=bob.name) == [f"{root}/moved/{name}"]
    person.undo(id=undo.details["editId"])
    person.call("undo", by=bob.name)
    assert picture_of(root) == before


@pytest.mark.parametrize("link", ["", "; ln -s moved tool"])
def test_an_undo_takes_no_file_out_of_a_repository_that_stays_where_it_was_moved(root, claude, person, link):
    claude.run(f"mv tool moved; echo more >> moved/y.py{link}")
    assert "moved/y.py" in person.undo(id=last_command(person)).text.partition("moved with their repository")[2]
    assert (root / "moved/y.py").read_text() == (root / "tool/y.py").read_text() == "y\nz\n"
    assert not (root / "tool").is_symlink()


def test_the_copies_at_a_repositorys_old_place_lack_the_work_that_is_undone(root, claude, person):
    claude.edit("tool/y.py", "z", "claude"), claude.write("tool/new.py", "new\n")
    claude.run("mv tool moved")
    person.call("undo", by=claude.session, shell=True)
    assert (root / "moved/y.py").read_text() == (root / "tool/y.py").read_text() == "y\nz\n"
    assert not list(root.glob("*/new.py"))


def test_a_file_is_not_followed_into_another_project(daemon, root, claude, person, bob):
    bob.change("one", "bob")
    run(root.parent, f"cp -a {root.name} other; rm -rf {root.name}")
    entries = daemon.connect(root.parent).call("history").details["edits"]
    assert not [path for entry in entries for path in entry["paths"] if path.startswith(f"{root.parent}/other")]


def test_a_repository_that_is_copied_and_removed_has_not_moved(root, claude, person):
    claude.run("cp -a tool copy; rm -rf tool")
    person.undo(id=last_command(person))
    assert (root / "tool/y.py").read_text() == (root / "copy/y.py").read_text()


def test_several_commands_are_put_back_together(root, claude, person):
    before = picture_of(root)
    for script in ("mv .env one", "chmod 600 one; echo 1 >> .mcp.json", "mv one two; echo 2 >> .mcp.json"):
        claude.run(script)
    person.call("undo", by=claude.session, shell=True)
    assert picture_of(root) == before


def test_undo_by_leaves_a_move_that_has_been_committed(root, claude, person):
    claude.run("git mv customers.csv moved && git commit -m moved")
    with refused("E_NOTHING_TO_UNDO", "customers.csv"):
        person.call("undo", by=claude.session, shell=True)


@pytest.mark.parametrize(
    ("script", "later", "left"),
    [
        ("echo more >> .env", "", ".env"),
        ("echo more >> customers.csv", "", "customers.csv"),
        ("mv .env moved", "echo more >> moved", "moved"),
        ("mv .env moved", "echo new > .env", "moved"),
        ("cp .env copy", "rm .env", "copy"),
        ("cp .env copy; rm .env", "", "copy"),
        ("tar cf all.tar .env", "", "all.tar"),
        ("echo new > built/new.js", "", "built/new.js"),
        ("cp -a tool copy", "echo more >> copy/in/x.py", "copy/in/x.py"),
        ("mv tool moved; echo more >> moved/in/x.py", "", "moved/in/x.py"),
    ],
)
def test_bytes_that_are_nowhere_else_stay_and_are_named(root, claude, person, script, later, left):
    claude.run(f"{script}; echo two >> a.txt")
    run(root, later)
    content = (root / left).read_bytes()
    reply = person.undo(id=last_command(person)).text
    assert left.removesuffix("/in/x.py") in reply.partition("Not kept")[2]
    assert ((root / left).read_bytes(), (root / "a.txt").read_text()) == (content, "one\n")


def test_only_the_person_puts_back_and_never_during_a_command(root, claude, person, agent):
    claude.run("mv .env moved; echo more >> .mcp.json; echo two >> a.txt")
    entry, control = last_command(person), (root / ".mcp.json").read_text()
    assert ".env" in agent.undo(id=entry).text.partition("Not kept")[2]
    _, end = claude.begin("Bash", command="hashline undo")
    with pytest.raises(Refused):
        person.undo(id=entry)
    end()
    assert ((root / ".env").exists(), (root / ".mcp.json").read_text()) == (False, control)

    undo = person.undo(id=entry).details["editId"]
    with refused("E_UNDO_UNAVAILABLE", ".env"):
        agent.undo(id=undo)
    assert (root / ".env").exists()


def test_a_secret_is_one_under_the_name_that_it_gets_back(root, claude, person, agent):
    claude.run("cp .env one")
    claude.run("mv one two; cp customers.csv one")
    person.undo(id=last_command(person))
    assert (root / "one").read_text() == (root / ".env").read_text()
    with refused("E_PROTECTED"):
        agent.read("one")


def test_forget_erases_the_text_of_a_control(own_daemon, root):
    run(root, f"git init; echo {SECRET} > .mcp.json")
    Claude(own_daemon, root, is_direct=True).run("rm .mcp.json; echo x > a.txt")
    own_daemon.connect(root).call("forget", path=".mcp.json")
    assert not files_holding(own_daemon, SECRET.encode())


@pytest.mark.parametrize("fault", [DEATH, ERRORS[0]], ids=str)
def test_putting_back_is_whole_or_absent_after_a_fault(launch, root, fault):
    saboteur, stride = Saboteur(), sized(23, 1)
    daemon = launch(saboteur.seams)
    for at in itertools.count(stride // 2, stride):
        (tree := root / str(at)).mkdir()
        run(tree, PROJECT), time.sleep(FRESH_NS / 1e9)
        before = picture_of(tree)
        script = "mv .env a.txt; mv config tool built/; cp customers.csv copy; chmod 600 customers.csv"
        Claude(daemon, tree, is_direct=True).run(script)
        person, after = daemon.connect(tree, isPerson=True), picture_of(tree)
        entry = last_command(person)

        saboteur.arm(fault, at)
        with suppress(Refused, ConnectionError):
            person.undo(id=entry)
        has_struck = saboteur.has_struck
        daemon.stop(kill=True)
        assert not files_holding(daemon, SECRET.encode())
        saboteur.disarm(), daemon.start()

        assert picture_of(tree) in (before, after), saboteur.trace[-5:]
        if not has_struck:
            assert picture_of(tree) == before
            return
        if picture_of(tree) == after:
            # A late rollback writes a file anew, which is then no longer taken for the one that the command left.
            reply = daemon.connect(tree, isPerson=True).undo(id=entry).text
            assert picture_of(tree) == before or (fault is not DEATH and "Not kept" in reply)
