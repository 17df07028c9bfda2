import pytest

from tests.support.claude import Claude
from tests.support.git import GIT_ENV, git
from tests.workspace.texts import numbered_lines


@pytest.fixture
def scratch(tmp_path):
    """The folder in which `hashline commit` makes its scratch checkouts."""
    (tmp_path / "scratch").mkdir()
    return tmp_path / "scratch"


@pytest.fixture
def env(scratch):
    return GIT_ENV | {"TMPDIR": str(scratch), "GIT_EDITOR": "false"}


@pytest.fixture
def repository(root, put):
    put("a.txt", numbered_lines(20))
    put("b.txt", "b\n")
    put(".gitignore", "node_modules/\n")
    git(root, "init", "-b", "main")
    git(root, "config", "user.name", "Ann")
    git(root, "config", "user.email", "ann@example.com")
    git(root, "add", ".")
    git(root, "commit", "-m", "Start")


@pytest.fixture
def alice(daemon, root, repository):
    """An agent that has changed line 2 of a.txt."""
    agent = Claude(daemon, root, is_direct=True)
    agent.edit("a.txt", "line 2\n", "alice\n")
    return agent


@pytest.fixture
def bob(daemon, root, alice):
    """An agent that has changed line 12 of a.txt, and made bob.txt."""
    agent = Claude(daemon, root, is_direct=True)
    agent.edit("a.txt", "line 12\n", "bob\n")
    agent.write("bob.txt", "bob\n")
    return agent


@pytest.fixture
def commit(hashline, env, scratch):
    def commit(agent, *words, **options):
        done = hashline("commit", "--by", agent.session, *(words or ("-m", "Work")), env=env, **options)
        assert not list(scratch.glob("hashline-*"))
        return done

    return commit
