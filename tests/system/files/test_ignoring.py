"""What is ignored is what git says is."""

import random

import pytest

from hashline_server.system.files.patterns import Patterns
from hashline_server.system.files.repositories import Repositories
from tests.support.git import git

FOLDERS = ["", "a/", "lib/", "a/a/", "a/lib/", "lib/a/", "a/lib/b1/", "sp /"]
FILES = [folder + name for folder in FOLDERS for name in ("x.py", "y.o", "z1")]
PATTERNS = """
    * */ *.py *.o a a/ /a /a/ lib lib/ /lib a/* a/*/ a/** a/**/ **/lib **/lib/* a/lib a/**/x.py */x.py */* b?/ **
    z[[:digit:]] *[[:digit:]] [[:lower:]] *.[![:alpha:]] *.[[:alpha:]] /
"""


@pytest.mark.parametrize("seed", range(3))
def test_any_mix_of_patterns_and_negations_ignores_what_git_does(root, put, seed):
    chance, patterns = random.Random(seed), [*PATTERNS.split(), "sp\\ ", "sp /", "sp\\ /", "lib/ "]
    git(root, "init")
    for name in FILES:
        put(name, "")
    for _ in range(60):
        lists = {
            folder: [chance.choice(["", "!"]) + pattern for pattern in chance.sample(patterns, chance.randint(1, 4))]
            for folder in ("", "a/")
        }
        for folder, lines in lists.items():
            put(f"{folder}.gitignore", "\n".join(lines))
        by_git = set(FILES).difference(git(root, "ls-files", "--others", "--exclude-standard", "-z").split("\0"))
        repositories = Repositories()
        assert {name for name in FILES if repositories.is_ignored(f"{root}/{name}")} == by_git, lists


@pytest.mark.parametrize("seed", range(3))
def test_a_list_of_secrets_hides_at_least_what_git_would_ignore(root, put, seed):
    chance = random.Random(seed)
    git(root, "init")
    for _ in range(300):
        lines = [chance.choice(["", "!"]) + pattern for pattern in chance.sample(PATTERNS.split(), 4)]
        put(".gitignore", "\n".join(lines))
        repositories, patterns = Repositories(), Patterns(lines)
        ignored = [name for name in FILES if repositories.is_ignored(f"{root}/{name}")]
        assert all(map(patterns.hides, ignored)), lines
