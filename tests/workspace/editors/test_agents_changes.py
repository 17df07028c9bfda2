"""What an agent changes with its host's tool or a command reaches an editor as our own edits do."""

import pytest

from tests.support.claude import Claude
from tests.support.daemons import wait_for
from tests.support.editors import Editor
from tests.support.git import git

BASE = "one = 1\ntwo = 2\nthree = 3\nfour = 4\n"
TYPING = "# typed\n# by hand\n"

every_route = pytest.mark.parametrize("route", ["a host's tool", "a command"])


@pytest.fixture
def file(root, put):
    file = put("a.py", BASE)
    for words in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "one"]):
        git(root, *words)
    return file


@pytest.fixture
def editor(daemon, root, file):
    with Editor(daemon, root) as editor:
        editor.open("a.py")
        yield editor


@pytest.fixture
def claude(daemon, root):
    return Claude(daemon, root, is_direct=True)


def change(claude, route, old, new, meanwhile=lambda: None):
    """A host's tool is turned away from unsaved text, so typing can only begin `meanwhile`."""
    file = claude.root / "a.py"
    if route == "a command":
        denial, end = claude.begin("Bash", command="sed")
    else:
        denial, end = claude.begin("Edit", file_path=str(file), old_string=old, new_string=new)
    assert denial is None
    meanwhile()
    file.write_text(file.read_text().replace(old, new))
    end()


@every_route
def test_it_is_brought_into_unsaved_typing_and_can_be_undone_after_the_save(editor, claude, file, route):
    change(claude, route, "three = 3", "three = 33", meanwhile=lambda: editor.type("a.py", 0, TYPING))

    wait_for(lambda: editor.texts["a.py"] == TYPING + BASE.replace("= 3", "= 33"))
    wait_for(lambda: editor.problems("a.py") == [])
    editor.save("a.py")
    claude.wire.undo(by=claude.session, shell=True)
    assert file.read_text() == TYPING + BASE


@pytest.mark.parametrize(
    ("there", "back"), [("git stash", "git stash pop"), ("cp a.py ../old; sed -i /two/d a.py", "cp ../old a.py")]
)
def test_a_change_that_a_later_command_takes_back_leaves_the_typing_too(editor, claude, file, there, back):
    editor.retype("a.py", "= 3", "= 30"), editor.save("a.py")
    saved = file.read_text()
    claude.read("a.py"), editor.type("a.py", 0, TYPING)
    for script in (there, back):
        claude.run(script)
        wait_for(lambda: editor.texts["a.py"] == TYPING + file.read_text())
    editor.save("a.py")
    assert file.read_text() == TYPING + saved


@every_route
def test_a_clash_with_the_typing_is_a_conflict_that_changes_neither(editor, claude, file, route):
    change(claude, route, "three = 3", "three = 33", meanwhile=lambda: editor.retype("a.py", "= 3", "= 30"))

    assert "three = 33" in claude.wire.read("a.py").lines
    wait_for(lambda: editor.problems("a.py") == ["E_BUFFER_CONFLICT"])
    assert (editor.texts["a.py"], file.read_text()) == (BASE.replace("= 3", "= 30"), BASE.replace("= 3", "= 33"))


@every_route
@pytest.mark.parametrize("typing", ["", TYPING], ids=["saved", "under typing"])
def test_its_syntax_error_is_shown_at_its_line_under_its_name(editor, claude, route, typing):
    change(claude, route, "three = 3", "three = = 3", meanwhile=lambda: editor.type("a.py", 0, typing))
    if not typing:
        editor.reload("a.py")

    wait_for(lambda: editor.problems("a.py") == ["W_SYNTAX"])
    [problem] = editor.diagnostics[editor.uri("a.py")]
    assert problem.range.start.line == 2 + typing.count("\n")
    assert claude.session in problem.message


def test_a_commands_syntax_error_is_shown_in_a_file_that_nobody_has_opened(editor, claude):
    claude.run("echo 'f(]' > new.js")

    wait_for(lambda: editor.problems("new.js") == ["W_SYNTAX"])


def test_an_agents_switch_of_branch_is_not_brought_in(editor, claude, root, file):
    editor.type("a.py", 0, TYPING)
    git(root, "worktree", "add", "-b", "other", str(other := root.parent / "other"))
    (other / "a.py").write_text(BASE.replace("= 4", "= 44"))
    git(other, "commit", "-am", "two")

    claude.run("git checkout --detach other")

    claude.wire.read("a.py")
    wait_for(lambda: editor.problems("a.py") == ["E_BUFFER_CONFLICT"])
    assert editor.texts["a.py"] == TYPING + BASE


def test_a_change_on_top_of_another_programs_is_not_brought_in(editor, claude, file):
    editor.type("a.py", 0, TYPING)
    file.write_text(BASE.replace("= 4", "= 44"))

    change(claude, "a command", "three = 3", "three = 33")

    claude.wire.read("a.py")
    wait_for(lambda: editor.problems("a.py") == ["E_BUFFER_CONFLICT"])
    assert editor.texts["a.py"] == TYPING + BASE
