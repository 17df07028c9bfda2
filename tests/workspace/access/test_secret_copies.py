"""A file that a command gives a secret's lines is a secret while it has them, and no other file is."""

import json

import pytest

from tests.client.rigs import Shell
from tests.reliability.commands import run
from tests.support.claude import Claude
from tests.support.editors import Editor
from tests.support.git import git
from tests.support.stores import configure, files_holding
from tests.support.wire import refused

KEY = "DUMMY01"
SETTINGS = "# Where it listens\nPORT=3000\nDEBUG=true\nAPI_URL=http://localhost:3000/api\n"
SHARED = "DB_PASSWORD=postgres\n"
NOTES = f"The customer {KEY} owes a lot\nand will not pay this year\n"


class Project:
    """A repository with an ignored `.env`, and a folder that the host denies."""

    def __init__(self, daemon, root, put):
        self.daemon, self.root = daemon, root
        put(".gitignore", ".env\nlocal.yml\nbuilt/\n"), put("a.cfg", "name = a\n"), put("old.cfg", SHARED)
        put(".claude/settings.json", json.dumps({"permissions": {"deny": ["Read(./private/**)"]}}))
        put(".env.example", f"{SETTINGS}API_KEY=fill-me-in\n")
        git(root, "init", "-b", "main"), git(root, "add", "."), git(root, "commit", "-m", "Start")
        git(root, "config", "user.name", "t"), git(root, "config", "user.email", "t@example.com")
        put(".env", f"{SETTINGS}{SHARED}API_KEY=fill-me-in\nKEY={KEY}"), put("private/notes.txt", NOTES)
        self._connect()

    def _connect(self):
        self.claude, self.reader = Claude(self.daemon, self.root, is_direct=True), self.daemon.connect(self.root)

    def restart(self):
        self.daemon.restart()
        self._connect()

    def command(self, *scripts):
        for script in scripts:
            _, end = self.claude.begin("Bash", command=script)
            run(self.root, script)
            end()

    def commit(self):
        """Commits the agents' work, and gives the patch."""
        Shell(self.daemon, self.root)("commit", "--by", "claude", "-m", "Work")
        return git(self.root, "show")

    def assert_withheld(self, name):
        with refused("E_PROTECTED", "the setting `allow`"):
            self.reader.read(name)
        assert KEY not in self.reader.call("search", pattern="DUMMY", glob=name).text + self.reader.call("diff").text
        assert KEY not in self.commit()
        self.daemon.stop()
        assert not files_holding(self.daemon, KEY.encode())


@pytest.fixture
def project(own_daemon, root, put):
    return Project(own_daemon, root, put)


@pytest.mark.parametrize(
    ("name", "scripts"),
    [
        ("prod.cfg", ["cp .env prod.cfg", "echo PORT=1 >> prod.cfg"]),
        ("prod.cfg", ["cp .env prod.cfg", "sed -i 's/^/# /' prod.cfg"]),
        ("last.cfg", ["cp .env prod.cfg", "grep DUMMY prod.cfg > last.cfg; rm .env prod.cfg"]),
        ("pub/notes.txt", ["mv private pub", "echo more >> pub/notes.txt", "sed -i /year/d pub/notes.txt"]),
        ("a.cfg", ["cat .env >> a.cfg"]),
        ("a.cfg", ["cat private/notes.txt >> a.cfg"]),
        ("b.cfg", ["cat .env > b.cfg; echo X=1 >> b.cfg"]),
        ("b.cfg", ["grep ^KEY .env > b.cfg"]),
        ("b.cfg", ["grep ^KEY .env > b.cfg; sed -i 's/=/ = /' b.cfg"]),
        ("b.yml", ["sed 's/=/: /' .env > b.yml"]),
        ("b.json", [r"""sed -E 's/(.*)=(.*)/  "\1": "\2",/' .env > b.json"""]),
        ("b.cfg", ["cp private/notes.txt b.cfg", "cat .env >> b.cfg", "sed -i 1,2d b.cfg"]),
        (".env.example", ["cp .env .env.example"]),
        ("b.cfg", ["rm .env", f"echo KEY={KEY} > .env; cp .env b.cfg"]),
        ("a.cfg", ["rm .env", f"echo KEY={KEY} > .env.local; cat .env.local >> a.cfg"]),
    ],
)
def test_a_file_that_has_a_secrets_lines_is_withheld_and_named(project, name, scripts):
    project.command(*scripts)
    not_kept = [entry["notKept"] or "" for entry in project.reader.call("history").details["edits"]]
    assert any(name in each and "`allow`" in each for each in not_kept)
    project.assert_withheld(name)


@pytest.mark.parametrize(
    "line",
    [
        f"SECRET_KEY='django-insecure-7k@x({KEY})e5y'",
        f"SECRET_KEY=k(x{KEY}!",
        f"DB_PASSWORD={KEY} # prod (eu)",
        f"DB_PASSWORD_PROD=my{KEY[:5]}",
        f"API_KEY_2={KEY}",
        f'SMTP_PASSWORD="my red {KEY}"',
        f"PASSWORD=true{KEY}",
        f"export API_KEY={KEY}",
    ],
)
def test_a_credential_is_known_however_it_is_written(project, put, line):
    put(".env", f"{line}\nPORT=3000\n")
    project.command("sed -e 's/^export //' -e 's/ #.*//' .env >> a.cfg")
    project.assert_withheld("a.cfg")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_credential_is_known_in_another_encoding(project, put, encoding):
    put(".env", f"API_KEY={KEY}\r\nPORT=3000\r\n".encode(encoding))
    project.command(f"""python3 -c 'print(open(".env", encoding="{encoding}").read())' >> a.cfg""")
    project.assert_withheld("a.cfg")


@pytest.mark.parametrize(
    "line",
    ["AUTH_PROVIDER=google", "TOKEN_URL=https://h1.example/v2", "KEY=${OTHER}", "key=read_key(v2)", "KEY= # 1234"],
)
def test_a_setting_that_only_has_a_secrets_word_in_its_name_locks_no_file(project, put, line):
    put(".env", f"{line}\nPORT=3000\n")
    project.command("cat .env >> a.cfg")
    assert line in project.reader.read("a.cfg").text


def test_a_password_that_starts_like_a_path_is_a_credential(project, put):
    put("private/db.yml", f"password: /{KEY}\nhost: the main database\n")
    project.command("grep ^pass private/db.yml >> a.cfg")
    project.assert_withheld("a.cfg")


def test_a_file_is_withheld_though_an_agent_has_changed_it_before(project):
    project.claude.edit("a.cfg", "name = a", "name = b")
    project.command("cat .env >> a.cfg")
    project.assert_withheld("a.cfg")


@pytest.mark.parametrize("secret", [".env", ".env.local"])
def test_a_file_is_withheld_while_the_command_that_wrote_the_secret_still_runs(project, root, secret):
    project.claude.edit("a.cfg", "name = a", "name = b")
    script = f"echo TOKEN={KEY}x2 > {secret}; cat {secret} >> a.cfg"
    project.command("sed -i /DUMMY/d .env")
    _, end = project.claude.begin("Bash", command=script)
    run(root, script)
    with refused("E_PROTECTED"):
        project.reader.read("a.cfg")
    end()
    project.assert_withheld("a.cfg")


@pytest.mark.parametrize("source", [".env", "private/notes.txt"])
@pytest.mark.parametrize(
    "steps",
    [
        ["mv copy last"],
        ["mv copy last; echo more >> last"],
        ["restart", "mv copy last"],
        ["restart", "echo more >> copy", "restart", "read", "mv copy last"],
    ],
)
def test_a_copy_is_followed_through_what_a_person_does(project, root, source, steps):
    project.command(f"cp {source} copy")
    for step in steps:
        if step == "restart":
            project.restart()
        elif step == "read":
            with refused("E_PROTECTED"):
                project.reader.read("copy")
        else:
            run(root, step)
    project.assert_withheld("last")


@pytest.mark.parametrize(
    ("source", "text", "is_followed"),
    [
        ("^KEY .env", f'KEY = "{KEY}"\n', True),
        ("^KEY .env", f"name = a\ntoken: str = '{KEY}'\n", True),
        ("^KEY .env", f'name = b\nKEY = (\n    "{KEY}"\n)\n', False),
        ("^DB_ .env", "name = b\nDB_PASSWORD = 'postgres';\n", False),
        ("^DB_ .env", '{"DB_PASSWORD": "postgres"}\n', True),
        ("^DB_ .env", "name = a DB_PASSWORD=postgres\n", False),
        (". private/notes.txt", f"# The customer\n# {KEY} owes a lot and will\n# not pay this year\n", True),
    ],
)
def test_a_copy_stays_one_in_another_layout(project, put, source, text, is_followed):
    project.command(f"grep {source} >> a.cfg")
    if not is_followed:
        project.daemon.stop()
    put("a.cfg", text)
    for _ in range(2):
        if not is_followed:
            project.restart()
        with refused("E_PROTECTED"):
            project.reader.read("a.cfg")
        is_followed = False
    put("a.cfg", "name = a\nengine = postgres\n")
    assert project.reader.read("a.cfg")


def test_a_list_of_copies_whose_places_count_the_signs_still_holds(project, root, put):
    project.command("grep ^KEY .env >> a.cfg")
    project.daemon.stop()
    [saved] = project.daemon.home.glob("*copies*")
    copies = json.loads(saved.read_text())
    copies[str(root / "a.cfg")] |= {"spans": [[6, 17], [10, 17]], "bare_size": len(f"name=akey={KEY}")}
    saved.write_text(json.dumps(copies))
    project.restart()
    with refused("E_PROTECTED"):
        project.reader.read("a.cfg")
    put("a.cfg", "name = a\n")
    assert project.reader.read("a.cfg")


@pytest.mark.parametrize("way_out", ["by hand", "by a command", "with no daemon", "allow"])
def test_a_person_has_a_way_out(project, root, put, way_out):
    project.command("cat .env >> a.cfg")
    if way_out == "allow":
        configure(project.daemon, allow=["a.cfg"])
    elif way_out == "by a command":
        project.command("sed -i /KEY/d\\;/PASSWORD/d a.cfg")
    else:
        put("a.cfg", f"name = a\n{SETTINGS}")
    if way_out == "with no daemon":
        project.restart()
    assert "PORT=3000" in project.reader.read("a.cfg").text


@pytest.mark.parametrize(
    ("name", "script"),
    [
        ("a.cfg", "grep -v -e KEY -e PASSWORD .env >> a.cfg"),
        ("a.cfg", "cat .env.ex* >> a.cfg"),
        (".env.example", "echo NEW=1 >> .env.example"),
        ("old.cfg", "echo more >> old.cfg"),
        ("new.cfg", "mv old.* new.cfg"),
        ("new.cfg", "cp old.cfg new.cfg"),
        ("a.cfg", "echo and will not pay this year >> a.cfg"),
        ("new.cfg", "cp .env.example .env; cp .env new.cfg"),
        (".env.sample", "echo KEY=fill-in-1 > .env.sample; cp .env.sample .env.local"),
        ("new.cfg", "cp .env copy; rm copy; echo PORT=3000 > new.cfg"),
    ],
)
@pytest.mark.parametrize("is_read", [False, True])
def test_lines_that_are_harmless_or_were_no_secret_lock_no_file(project, name, script, is_read):
    if is_read:
        project.reader.call("read", paths=["a.cfg", "old.cfg", ".env.example"])
    project.command(script)
    assert project.reader.read(name) and name in project.commit()


def test_a_backup_of_an_ignored_file_is_neither_stored_nor_committed_but_a_copy_is(project, put):
    put("local.yml", "pw: DUMMY04\n"), put("built/page.html", "<p>Built</p>\n")
    project.command("sed -i.bak s/pw/pass/ local.yml; cp local.yml local.old.yml; cp built/page.html page.html")
    [entry] = project.reader.call("history").details["edits"]
    assert "local.yml.bak" in entry["notKept"] and "DUMMY04" in project.reader.read("local.yml.bak").text
    assert "Built" in (patch := project.commit()) and "DUMMY04" not in patch
    project.daemon.stop()
    assert not files_holding(project.daemon, b"DUMMY04")


def test_the_review_and_the_diff_name_a_file_that_has_become_a_secret(project):
    project.command("echo 'size = 2' >> a.cfg", "cat .env >> a.cfg")
    for result in (project.reader.call("review"), project.reader.call("diff", by=project.claude.session)):
        assert "[Left out, as protected or unreadable now: a.cfg.]" in result.details["notes"]
        assert KEY not in result.text


@pytest.mark.parametrize("since", ["echo KEY=OTHER02 > .env", "rm .env"])
@pytest.mark.parametrize(
    "script", ["git show HEAD~:.env > old.txt", "git cat-file -p 'main^:./.env' | tail -1 > old.txt"]
)
def test_a_secret_from_an_earlier_commit_is_one_too(project, since, script):
    run(project.root, f"git add -f .env; git commit -m one; {since}; git commit -am two")
    project.command(f"{script}; echo more >> a.cfg")
    project.assert_withheld("old.txt")


@pytest.mark.parametrize(
    "script",
    [
        "cd private && cp ../../away/.env ../b.cfg",
        "(cd ../away; cat < .env) > b.cfg",
        "D=../away; cp $D/.env b.cfg",
        'export UP=..; D="$UP/away"; cp "${D}"/.env b.cfg; D=other',
        "D=../away; cd $D && cp .env ../work/b.cfg",
        "D=../away sh -c 'cat $D/.env' > b.cfg",
    ],
)
def test_a_secret_outside_the_tree_is_found_after_a_cd_and_through_a_variable(project, root, script):
    (away := root.with_name("away")).mkdir()
    (away / ".env").write_text(f"TOKEN={KEY}x2\n")
    (root / ".env").unlink()
    project.command(f"{script}; echo more >> {root}/a.cfg")
    project.assert_withheld("b.cfg")


@pytest.mark.parametrize("cleaning", ["git checkout a.cfg", "rm a.cfg"])
def test_a_copy_stays_a_secret_while_an_editor_has_its_lines(project, cleaning):
    project.command("cat .env >> a.cfg")
    with Editor(project.daemon, project.root) as editor:
        editor.open("a.cfg")
        editor.type("a.cfg", 0, "typed\n")
        project.command(cleaning, cleaning)
        with refused("E_PROTECTED"):
            project.reader.read("a.cfg")
        assert KEY not in project.reader.call("search", pattern="KEY").text
        editor.type("a.cfg", 0, "clean\n", len(editor.texts["a.cfg"]))
        assert "clean" in project.reader.read("a.cfg").text
