"""Changes that did not come through hashline: each has its kind, and an author only where that is certain."""

from concurrent import futures
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import pytest

from hashline_server.workspace.chronicle import survey
from tests.support.claude import Claude
from tests.support.editors import Editor
from tests.support.git import git
from tests.support.wire import refused
from tests.workspace.texts import numbered_lines

TEXT = numbered_lines(20)


def authors(entries):
    return [(entry["kind"], entry["session"]) for entry in entries]


def by_hand(file, old, new):
    file.write_bytes(file.read_bytes().replace(old.encode(), new.encode()))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"a\nb\n", b"a\nb \nc"),
        (b"a\r\nb\r\n", b"a\nb\n"),
        (b"\xef\xbb\xbfa\n", b"a\n"),
        ("é\nb\n".encode("utf-16"), "é\nc\n".encode("utf-16")),
        (b"\xe9\nb\n", b"\xe9\n"),
        (b"a\n", b""),
        (b"", b"\n"),
        (b"a\n", b"\0\1"),
        (b"a\n", None),
    ],
)
@pytest.mark.parametrize("restart", [False, True])
def test_an_outside_change_is_undone_to_the_byte(own_daemon, root, put, before, after, restart):
    file = put("a b\té.txt", before)
    file.chmod(0o751)
    own_daemon.connect(root).read(file.name)
    if restart:
        own_daemon.restart()
    file.unlink() if after is None else file.write_bytes(after)
    person = own_daemon.connect(root)
    [entry] = person.call("history").details["edits"]
    person.undo(id=entry["id"])
    assert (entry["kind"], file.read_bytes(), file.stat().st_mode & 0o777) == ("outside", before, 0o751)


def test_a_file_that_no_agent_has_read_has_no_entries(daemon, root, file, entries):
    editor = Editor(daemon, root)
    editor.open("a.txt")
    editor.type("a.txt", 0, "typed")
    editor.save("a.txt")
    assert entries() == []
    editor.quit()


def test_a_run_of_saves_is_one_entry_until_one_would_lose_work(file, root, alice, person, entries):
    alice.read("a.txt")
    for length in range(4, 30, 3):
        file.write_text(TEXT + "a sentence that is being typed"[:length])
        assert len(entries()) == 1
    typed = file.read_text()
    git(root, "checkout", "--", "a.txt")
    checkout, _ = entries()
    person.undo(id=checkout["id"])
    assert file.read_text() == typed


def test_changes_that_arrive_together_are_one_entry_and_later_work_is_kept(file, put, alice, person, entries):
    other = put("deep/b.txt", TEXT)
    alice.call("read", paths=["a.txt", "deep/b.txt"])
    by_hand(file, "line 3\n", ""), by_hand(other, "line 3\n", "three\n")
    alice.change("line 9", "alice")
    [entry] = entries(by="outside")
    person.undo(id=entry["id"])
    assert (file.read_text(), other.read_text()) == (TEXT.replace("line 9\n", "alice\n"), TEXT)


def test_a_switch_of_branch_is_gits_and_what_it_wipes_out_is_not(file, put, root, alice, entries):
    other = put("b.txt", "one\n")
    git(root, "add", "."), git(root, "commit", "-m", "two"), git(root, "checkout", "-b", "side")
    by_hand(file, "line 3\n", "side\n")
    git(root, "commit", "-am", "side")
    alice.read("a.txt")
    alice.change("one", "not committed", path="b.txt")
    git(root, "reset", "--hard", "main")
    assert {entry["kind"]: entry["paths"] for entry in entries(by="outside")} == {
        "git": [str(file)],
        "outside": [str(other)],
    }


def test_a_slow_git_in_one_project_holds_up_no_other(held_git, file, root, tmp_path):
    (daemon, hold), other = held_git, tmp_path / "other"
    other.mkdir()
    daemon.connect(root, session="s").read("a.txt")
    with hold("reflog") as wait_until_held:
        by_hand(file, "line 3\n", "three\n")
        git(root, "stash")
        by_hand(file, "line 4\n", "four\n")
        wait_until_held()

        Claude(daemon, other, is_direct=True).run("true")
        agent = daemon.connect(other, session="t")
        agent.write("b.txt", "b\n")
        agent.undo("b.txt")
        assert not (other / "b.txt").exists()


def test_a_commit_is_nobodys_change(file, root, alice, entries):
    alice.read("a.txt")
    by_hand(file, "line 3\n", "three\n")
    git(root, "commit", "-am", "two")
    assert authors(entries()) == [("outside", None)]


def test_a_hosts_edits_are_its_sessions_turn_by_turn(file, claude, person, entries):
    for prompt in (lambda: claude.edit("a.txt", "line 3\n", "three\n"), lambda: claude.write("new.txt", "new\n")):
        claude.hook("UserPromptSubmit", prompt="go")
        prompt()
    assert [(each["kind"], each["turn"]) for each in entries(by=claude.session)] == [("host", 2), ("host", 1)]
    person.call("undo", by=claude.session, turn=2)
    assert (file.with_name("new.txt").exists(), "three" in file.read_text()) == (False, True)


@pytest.mark.parametrize("is_noticed_first", [False, True])
def test_a_persons_change_during_a_hosts_edit_stays_the_persons(file, claude, person, entries, is_noticed_first):
    _, end = claude.begin("Edit", file_path=str(file), old_string="line 3\n", new_string="three\n")
    by_hand(file, "line 9\n", "by hand\n")
    if is_noticed_first:
        entries()
    by_hand(file, "line 3\n", "three\n")
    if is_noticed_first:
        entries()
    end()
    person.call("undo", by=claude.session)
    assert file.read_text() == TEXT.replace("line 9\n", "by hand\n")


@pytest.mark.parametrize(
    ("command", "program"),
    [
        ("rm -r a.txt deep", "rm"),
        ("TOKEN=hunter2 sed -i s/e/hunter2/ a.txt dirty.txt deep/only.txt", "sed"),
        ("git checkout . && git clean -fd", "git checkout, git clean"),
        ("git reset --hard", "git reset"),
        ("git stash -u", "git stash"),
        ("mv deep moved; cp run.sh copy.sh; rm run.sh", "mv, cp, rm"),
        ("cat > a.txt <<E\nhunter2\nE", "cat"),
    ],
)
def test_a_command_loses_no_work_of_files_that_nobody_has_read(
    file, put, root, claude, person, entries, command, program
):
    (
        put(".gitattributes", "a.txt text eol=crlf\n"),
        put("dirty.txt", "committed\n"),
        put("run.sh", "true\n").chmod(0o755),
    )
    git(root, "add", "."), git(root, "commit", "-m", "two")
    file.unlink(), git(root, "checkout", ".")
    put("dirty.txt", "not committed\n"), put("deep/only.txt", "the only copy\n"), put("deep/data.bin", b"\0\1")

    def tree():
        files = (path for path in root.rglob("*") if path.is_file() and ".git" not in path.parts)
        return {path: (path.read_bytes(), path.stat().st_mode) for path in files}

    before = tree()
    claude.run(command)
    [entry] = entries()
    assert (entry["kind"], entry["session"], entry["program"]) == ("shell", claude.session, program)
    with refused("E_NOTHING_TO_UNDO", "add --shell"):
        person.call("undo", by=claude.session)
    person.call("undo", by=claude.session, shell=True)
    assert tree() == before


def test_a_commands_change_is_undone_around_a_later_edit(file, claude, bob, person, entries):
    claude.run("sed -i 's/^line 3$/three/' a.txt")
    bob.change("line 9", "bob")
    person.call("undo", by=claude.session, shell=True)
    assert file.read_text() == TEXT.replace("line 9\n", "bob\n")


def test_a_command_that_switches_branch_makes_an_entry_that_by_leaves_alone(file, root, claude, person, entries):
    claude.run("git checkout -b side && echo side >> a.txt && git commit -am side")
    claude.run("git checkout main")
    assert authors(entries()) == [("git", claude.session), ("shell", claude.session)]


@pytest.mark.parametrize(
    "command", ["git stash && git stash pop", "git commit -am two", "true", ": > .gitignore; git checkout .gitignore"]
)
def test_a_command_that_leaves_all_as_it_was_makes_no_entry(file, put, claude, entries, command):
    by_hand(file, "line 3\n", "three\n"), put("built/x", "x")
    claude.run(command)
    assert entries() == []


def test_a_file_that_is_no_longer_ignored_was_not_made_by_the_command(file, put, root, claude, entries):
    put("built/x", "x")
    claude.run("sleep 0.05")
    claude.run(": > .gitignore")
    assert [entry["paths"] for entry in entries()] == [[str(root / ".gitignore")]]


def test_a_folder_that_a_command_has_moved_goes_back(file, put, root, claude, person):
    put("old/deep/tracked.txt", "one\n"), put("built/tracked.txt", "ignored\n")
    git(root, "add", "."), git(root, "commit", "-m", "two")
    put("old/untracked.txt", "two\n")
    claude.run("sleep 0.05")
    claude.run("mv old new; : > .gitignore")
    person.call("undo", by=claude.session, shell=True)
    names = {str(path.relative_to(root)) for path in root.rglob("*.txt")}
    assert names == {"a.txt", "old/deep/tracked.txt", "old/untracked.txt", "built/tracked.txt"}


def test_what_others_report_during_a_command_is_theirs(daemon, root, file, put, claude, bob, person, entries):
    typed = put("typed.txt", "one\n")
    editor = Editor(daemon, root)
    editor.open("typed.txt")
    _, end = claude.begin("Bash", command="sed")
    claude.shell("sed -i 's/^line 3$/three/' a.txt")
    bob.change("line 9", "bob"), bob.write("bobs.txt", "bob\n")
    editor.type("typed.txt", 0, "typed ")
    editor.save("typed.txt")
    claude.shell("sed -i 's/^line 15$/fifteen/' a.txt")
    end()
    editor.quit()
    assert [entry["paths"] for entry in entries(by=claude.session)] == [[str(file)]]
    person.call("undo", by=claude.session, shell=True)
    assert (file.read_text(), typed.read_text()) == (TEXT.replace("line 9\n", "bob\n"), "typed one\n")


def test_where_two_commands_could_have_made_a_change_it_is_neithers(daemon, root, file, claude, entries):
    other = Claude(daemon, root, is_direct=True)
    _, end = claude.begin("Bash", command="one")
    claude.shell("echo first > first.txt")
    _, other_end = other.begin("Bash", command="other")
    claude.shell("echo both > both.txt")
    end()
    claude.shell("echo last > last.txt")
    other_end()
    found = {path.rpartition("/")[2]: entry["session"] for entry in entries() for path in entry["paths"]}
    assert found == {"first.txt": claude.session, "both.txt": None, "last.txt": other.session}


def test_a_command_that_never_ends_makes_nothing_its_own(file, claude, alice, entries):
    alice.read("a.txt")
    claude.begin("Bash", command="rm -r .")
    by_hand(file, "line 3\n", "three\n")
    claude.run("true")
    assert authors(entries()) == [("outside", None)]


@pytest.mark.parametrize("event", ["UserPromptSubmit", "Stop"])
def test_a_command_that_is_interrupted_loses_no_work(file, put, claude, person, entries, event):
    by_hand(file, "line 3\n", "three\n")
    notes = put("notes.txt", "the only copy\n")
    claude.begin("Bash", command="git checkout . && git clean -fd && sleep 100")
    claude.shell("git checkout . && git clean -fd")
    claude.hook(event)
    claude.run("true")
    [entry] = entries()
    assert authors([entry]) == [("outside", None)]
    person.undo(id=entry["id"])
    assert (file.read_text(), notes.read_text()) == (TEXT.replace("line 3\n", "three\n"), "the only copy\n")


def test_a_command_that_ends_while_git_is_asked_about_another_keeps_its_change(held_git, file, root, put):
    daemon, hold = held_git
    alice, bob = Claude(daemon, root, is_direct=True), Claude(daemon, root, is_direct=True)
    notes = put("notes.txt", "the only copy\n")
    _, end = alice.begin("Bash", command="rm notes.txt")
    git(root, "commit", "--allow-empty", "-m", "git is asked again once HEAD has moved")
    with ThreadPoolExecutor() as threads:
        with hold("status") as wait_until_held:
            beginning = threads.submit(bob.begin, "Bash", command="ls")
            wait_until_held()
            notes.unlink()
            ending = threads.submit(end)
            # Nothing tells that the hook waits for its turn, but one that does not is soon done.
            futures.wait([ending], timeout=0.2)
        ending.result(), beginning.result()
    [entry] = daemon.connect(root).call("history").details["edits"]
    assert entry["session"] != bob.session
    daemon.connect(root).undo(id=entry["id"])
    assert notes.read_text() == "the only copy\n"


def test_what_a_command_forgets_is_not_recorded_at_its_end(own_daemon, root, file):
    claude, person = Claude(own_daemon, root, is_direct=True), own_daemon.connect(root)
    by_hand(file, "line 3\n", "key = hunter2\n")
    person.read("a.txt")
    _, end = claude.begin("Bash", command="sed -i /key/d a.txt && hashline forget a.txt")
    claude.shell("sed -i /key/d a.txt")
    person.call("forget", path="a.txt")
    end()
    assert person.call("history").details["edits"] == []
    claude.run("rm a.txt")
    assert authors(person.call("history").details["edits"]) == [("shell", claude.session)]
    own_daemon.stop()
    assert not [file for file in own_daemon.home.iterdir() if file.is_file() and b"hunter" in file.read_bytes()]


@pytest.mark.parametrize("name", ["built/local.cfg", "local.cfg"])
def test_no_undo_deletes_a_file_that_was_ignored_until_a_command_changed_it(file, put, claude, person, name):
    put(".gitignore", "built/\n/local.cfg\n")
    mine = put(name, "port = 1\n")
    claude.run(f": > .gitignore; sed -i s/1/2/ {name}")
    assert f"{name} (git ignores it)" in person.call("undo", by=claude.session, shell=True).text
    assert mine.read_text() == "port = 2\n"


@pytest.mark.parametrize("command", ["sed -i s/b/B/ 'é b.txt'", "rm é*", "printf 'c\\n' > 'é b.txt'"])
@pytest.mark.parametrize(("attributes", "ending"), [("text=auto", b"\r\n"), ("text eol=crlf", b"\n")])
def test_a_file_gets_back_the_endings_that_git_evens_out(file, put, root, claude, person, command, attributes, ending):
    put(".gitattributes", f"*.txt {attributes}\n")
    odd = put("é b.txt", before := b"a\nb\nc\n".replace(b"\n", ending))
    git(root, "add", "."), git(root, "commit", "-m", "two")
    claude.run(command)
    person.call("undo", by=claude.session, shell=True)
    assert odd.read_bytes() == before


def test_blank_lines_are_a_hosts_edits_only_beside_its_own_text(file, claude, person):
    _, end = claude.begin("Edit", file_path=str(file), old_string="3\n", new_string="3\n\n")
    by_hand(file, "line 9\n", "line 9\n\n\n")
    by_hand(file, "line 3\n", "line 3\n\n")
    end()
    person.call("undo", by=claude.session)
    assert file.read_text() == TEXT.replace("line 9\n", "line 9\n\n\n")


def test_outside_a_repository_known_files_are_covered(put, claude, entries):
    known, _ = put("known.txt", "one\n"), put("other.txt", "one\n")
    claude.read("known.txt")
    claude.run("sed -i s/one/two/ *.txt")
    assert [(entry["kind"], entry["paths"]) for entry in entries()] == [("shell", [str(known)])]


def test_nothing_is_kept_of_secrets_ignored_files_or_arguments(own_daemon, root, file, put):
    claude = Claude(own_daemon, root, is_direct=True)
    put(".env", "hunter1\n"), put("built/log", "hunter2\n"), put("key.txt", "-----BEGIN PRIVATE KEY-----\nhunter3\n")
    claude.read("built/log")
    claude.run("sed -i s/hunter/hunter4/ .env built/log key.txt; echo hunter5; echo x > new.txt")
    claude.edit("built/log", "hunter42", "hunter6")
    listed = own_daemon.connect(root).call("history").details["edits"]
    assert [bool(entry["notKept"]) for entry in listed] == [True, True, True]
    own_daemon.stop()
    assert not [file for file in own_daemon.home.iterdir() if file.is_file() and b"hunter" in file.read_bytes()]


@pytest.mark.parametrize("script", ["rm -r svc", "rm svc/.gitignore; sed -i 1d svc/local.yml"])
@pytest.mark.parametrize("by_agent", [False, True])
def test_an_ignored_text_is_not_kept_when_it_goes_with_its_rule(own_daemon, root, file, put, script, by_agent):
    claude, person = Claude(own_daemon, root, is_direct=True), own_daemon.connect(root)
    put("svc/.gitignore", "local.yml\n"), put("svc/local.yml", "a: hunter1\nb: 1\n")
    claude.read("svc/local.yml")
    pid = own_daemon.process.pid  # It is held, since a look between the two steps would find an ordinary file.
    claude.run(script) if by_agent else claude.shell(f"kill -STOP {pid}; {script}; kill -CONT {pid}")
    assert "svc/local.yml" in person.call("history").text and "hunter" not in person.call("diff").text
    own_daemon.stop()
    assert not [file for file in own_daemon.home.iterdir() if file.is_file() and b"hunter" in file.read_bytes()]


def test_a_change_of_a_file_that_was_ignored_until_before_the_command_is_kept(file, put, claude, person):
    page = put("built/page", "one\n")
    claude.read("built/page")
    put(".gitignore", "")
    claude.run("echo two > built/page")
    person.call("undo", by=claude.session, shell=True)
    assert page.read_text() == "one\n"


@pytest.mark.parametrize("word", ["//", "//tmp", "a/" * 127, "~nobody", "/dev/zero", "HEAD://", "\ud800", "\0"])
def test_a_command_is_recorded_whatever_its_words(file, claude, person, word):
    _, end = claude.begin("Bash", command=f"rm a.txt  # {word}")
    file.unlink(), end()
    person.call("undo", by=claude.session, shell=True)
    assert file.read_text() == TEXT


@pytest.mark.parametrize("script", ["ln -sf .gitignore a.txt", "rm a.txt; mkdir a.txt"])
def test_a_file_that_an_undo_puts_in_place_of_a_link_or_folder_is_not_new(file, claude, person, entries, script):
    claude.read("a.txt"), claude.run(script)
    person.call("undo", by=claude.session, shell=True)
    assert "line 1" in person.read("a.txt").text
    assert sorted(entry["kind"] for entry in entries()) == ["edit", "shell"]


def test_an_entry_says_what_was_too_much_to_keep(file, root, claude, person, entries):
    claude.run("rm a.txt; truncate -s 1G huge; mkdir many; cd many; seq 600 | xargs touch")
    [entry] = entries()
    assert all(part in entry["notKept"] for part in ("huge (too large)", "more files (too many)"))
    assert "not taken back" in person.undo(id=entry["id"]).text
    assert (file.read_text(), (root / "huge").exists()) == (TEXT, True)


def test_of_too_many_files_that_a_command_removes_the_rest_are_counted(launch, file, root):
    daemon = launch(keep_ten_files)
    claude, person = Claude(daemon, root, is_direct=True), daemon.connect(root)
    claude.shell("mkdir many; cd many; seq 10 59 | xargs touch")
    claude.run("rm -r many")
    [entry] = person.call("history").details["edits"]
    assert entry["notKept"] == "many/20, many/21, many/22 and 37 more files (too many)"
    person.undo(id=entry["id"])
    assert len(list((root / "many").iterdir())) == 10


def keep_ten_files():
    patch.object(survey, "MAX_KEPT_FILES", 10).start()


def test_a_save_is_not_credited_with_the_agents_edit_that_it_holds(daemon, root, file, alice, person, entries):
    alice.read("a.txt")
    editor = Editor(daemon, root)
    editor.open("a.txt")
    editor.type("a.txt", 0, "typed ")
    alice.change("line 9", "alice")
    editor.save("a.txt")
    [save] = entries(by="outside")
    editor.quit()
    person.undo(id=save["id"])
    assert file.read_text() == TEXT.replace("line 9\n", "alice\n")


def test_a_notice_names_the_author(file, alice, bob, claude):
    for change, author in [
        (lambda: bob.change("line 2", "bob"), bob.name),
        (lambda: claude.edit("a.txt", "line 4\n", ""), f"{claude.session}'s edit tool"),
        (lambda: claude.run("sed -i /^line.6/d a.txt"), f"{claude.session}'s `sed`"),
        (lambda: by_hand(file, "line 8\n", ""), "a person or another program"),
        (lambda: claude.run("rm a.txt"), f"{claude.session}'s `rm`"),
    ]:
        alice.read("a.txt")
        change()
        assert f"a.txt was changed by {author}." in alice.call("history", limit=1).text


def test_forget_follows_a_file_back_through_a_commands_rename(file, claude, alice, entries):
    alice.write("key.txt", "hunter2\n")
    claude.run("mv key.txt moved.txt")
    alice.call("forget", path="moved.txt")
    assert entries() == []


def test_forget_erases_the_texts_at_the_names_that_a_file_has_left(own_daemon, root, file):
    claude, agent = Claude(own_daemon, root, is_direct=True), own_daemon.connect(root)
    agent.write("first.txt", "a password\n")
    claude.run("mv first.txt second.txt"), claude.run("mv second.txt third.txt")
    agent.call("forget", path="third.txt")
    assert not any(b"a password" in each.read_bytes() for each in own_daemon.home.glob("store*"))
