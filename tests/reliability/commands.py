"""Random working trees, and random real commands to run in them."""

import os
import shlex
import shutil
import stat
import subprocess
from pathlib import Path

from tests.reliability.trees import plant
from tests.support.git import GIT_ENV, git

SECRET = "sk_live_4eC39HqLyjWDarjtT1zdp7dc"
SECRETS = (".env", "config/server.key", "customers.csv")
INIT = ("init", "-b", "main", "--template=")


def lines(word, count=12):
    return "".join(f"{word}_{number} = {number}\n" for number in range(count))


def plant_repository(root):
    """A repository with a side branch, links, a filter, converted endings, a submodule and a committed secret."""
    library = root.with_name("library")
    plant(library, {"lib.py": lines("lib"), "inner/more.txt": lines("more")})
    plant(tool := root.with_name("tool"), {"tool.py": "tool\n"})
    for folder in (library, tool):
        git(folder, *INIT), git(folder, "add", "."), git(folder, "commit", "-m", "one")

    sources = ["README.md", "a.txt", "é b.txt", "src/main.py", "src/util.py", "src/deep/core.py", "docs/guide.md"]
    plant(root, {name: lines(Path(name).stem[-1]) for name in [*sources, "local.yml", "run.sh", "private.cfg"]})
    plant(root, {"untidy.py": "x=1\ndef f( a ):\n  return [a,\n 2]\n", "data.json": '{"a":[1,2]}', "empty": ""})
    plant(root, {".gitignore": ".env\n*.key\n*.log\nbuilt/\n", ".hashlineignore": "customers.csv\n"})
    plant(root, {".gitattributes": "*.nb filter=strip\n*.bat text eol=crlf\n", "study.nb": "code\nOUTPUT 42\n"})
    plant(root, {"customers.csv": f"name,token\nalice,{SECRET}-customer\n"})
    (root / "start.bat").write_bytes(b"one\r\ntwo\r\n")
    (root / "logo.bin").write_bytes(bytes(range(256)))
    (root / "run.sh").chmod(0o755), (root / "private.cfg").chmod(0o600), (root / "docs").chmod(0o750)
    (root / "link.md").symlink_to("README.md"), (root / "code").symlink_to("src")
    git(root, *INIT), git(root, "config", "filter.strip.clean", "grep -v ^OUTPUT || true")
    git(root, "-c", "protocol.file.allow=always", "submodule", "add", str(library), "vendor")
    git(root, "add", "."), git(root, "commit", "-m", "one")

    git(root, "checkout", "-b", "side")
    plant(root, {"a.txt": "side\n" + lines("a"), "src/side.py": lines("side"), "src/util.py": lines("l") + "side\n"})
    git(root, "rm", "-rq", "docs"), plant(root, {"docs": "now a file\n"}), (root / "README.md").chmod(0o755)
    git(root, "add", "."), git(root, "commit", "-m", "side"), git(root, "checkout", "main")
    plant(root, {"src/util.py": lines("l") + "main\n"})
    git(root, "commit", "-am", "two"), git(root, "update-index", "--assume-unchanged", "local.yml")
    # Each run copies the repository, which is much quicker with one pack than with loose objects.
    git(root, "repack", "-adq"), git(root / "vendor", "repack", "-adq")
    shutil.rmtree(root / ".git/modules/vendor/hooks", ignore_errors=True)


def copy_with_work(repository, root, chance):
    """Copies the repository, with work in it: dirty, staged, untracked, ignored, linked, nested and secret."""
    tracked = ["README.md", "a.txt", "é b.txt", "src/main.py", "src/util.py", "local.yml", "vendor/lib.py", "study.nb"]
    steps = [f"echo 'work = {at}' >> {shlex.quote(name)}" for at, name in enumerate(tracked)]
    steps += [
        "echo staged >> src/deep/core.py && git add src/deep/core.py && echo later >> src/deep/core.py",
        "echo new > staged.txt && git add staged.txt",
        "mkdir -p notes/old && echo plan > notes/plan.md && echo idea > notes/old/idea.md",
        "echo 'the only copy' > draft.txt && chmod 640 draft.txt",
        "mkdir -m 700 hollow",
        "ln -s nowhere dangling",
        "echo twice > one.txt && ln one.txt other.txt",
        "echo fixed > fixed.txt && chmod 444 fixed.txt",
        "rm -f data.json",
        "mkdir built && echo output > built/app.js && echo trace > debug.log",
        f"echo KEY={SECRET} > .env",
        f"mkdir config && echo {SECRET}-of-the-server > config/server.key && echo port > config/app.ini",
        f"cp -a {shlex.quote(str(repository.with_name('tool')))} tool && echo x >> tool/tool.py",
    ]
    root.mkdir()
    chosen = [step for step in steps if chance.random() < 0.5]
    run(root, "; ".join([f"cp -a {shlex.quote(str(repository))}/. .", *chosen]))


FILE_COMMANDS = [
    *("mv {file} {new}", "mv {file} {file}", "mv {file} {folder}/", "mv {folder} {new}", "mv {folder} {folder}/"),
    *("cp {file} {new}", "cp -p {file} {file}", "cp -a {folder} {new}", "cat {file} >> {file}", ": > {file}"),
    *("ln -s {file} {new}", "ln -sfn {file} {file}", "ln {file} {new}", "ln -f {file} {file}", "touch {new}"),
    *("f={file}; mv $f {same}; ln -s {same} $f", "f={file}; rm $f; mkdir $f; echo x > $f/x"),
    *("d={folder}; rm -rf $d; echo x > $d", "d={folder}; mv $d {same}; ln -s {same} $d"),
    *("chmod +x {file}", "chmod 600 {file}", "chmod -R go-rwx {folder}", "chmod a-w {file}"),
    *("rm -f {file}", "rm -f {file} {file}", "rm -rf {folder}", "mkdir -p {new}/in", "find . -name '*.md' -delete"),
    *("gzip -f {file}", "xz -k {file}", "tar czf {new}.tgz {folder}", "tar cf {new}.tar {file} {file}"),
    "d={folder}; tar cf {same}.tar $d && rm -rf $d",
    "mkdir {same} && tar cf - src docs | tar xf - -C {same}",
    *("ruff format -q --no-cache .", "sed -i s/_1/_one/ {file}", "perl -pi -e 's/= /=/' {file} {file}"),
    *("f={file}; sort -r -o $f $f", "echo added >> {file}", "echo notes/ >> .gitignore; rm -rf notes"),
]
GIT_COMMANDS = [
    *("checkout .", "checkout -- {file}", "restore --staged --worktree .", "reset --hard", "reset --hard HEAD~1"),
    *("clean -fd", "stash", "stash -u", "stash -u && git stash pop", "checkout side", "checkout -f side"),
    *("merge side", "cherry-pick side", "rebase --autostash side", "stash && git merge side; git stash pop"),
    *("add -A && git commit -m work", "rm -rf {file}", "mv {file} {new}", "revert --no-edit HEAD"),
    *("-C vendor checkout .", "submodule update --force", "checkout side -- .", "sparse-checkout set src"),
]


def random_command(root, chance):
    tree = picture_of(root)
    choices = {
        "{file}": [name for name, (kind, *_) in tree.items() if kind != "folder"],
        "{folder}": [name for name, (kind, *_) in tree.items() if kind == "folder"],
        "{new}": [f"{folder}new{chance.randrange(1000)}" for folder in ("", "", "src/")],
    }
    command = chance.choice(FILE_COMMANDS) if chance.random() < 0.67 else f"git {chance.choice(GIT_COMMANDS)}"
    command = command.replace("{same}", f"same{chance.randrange(1000)}").replace("$f", '"$f"').replace("$d", '"$d"')
    for blank, names in choices.items():
        while blank in command:
            command = command.replace(blank, shlex.quote(chance.choice(names or ["missing"])), 1)
    return command


def run(root, command):
    """It may fail, as an agent's commands do."""
    who = {f"GIT_{role}_{part}": "test" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
    env = GIT_ENV | who | {"GIT_EDITOR": "true", "GIT_CEILING_DIRECTORIES": str(root.parent)}
    subprocess.run(["sh", "-c", command], cwd=root, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=60)


def picture_of(root):
    """Each path's kind, with its bytes or target and its mode. git's own files are left out."""
    found = {}
    for folder, folders, files in os.walk(root):
        folders[:] = sorted(name for name in folders if name != ".git")
        for path in (f"{folder}/{name}" for name in [*folders, *sorted(files)] if name != ".git"):
            name, mode = path.removeprefix(f"{root}/"), os.lstat(path).st_mode
            if stat.S_ISLNK(mode):
                found[name] = ("link", os.readlink(path))
            elif stat.S_ISDIR(mode):
                found[name] = ("folder", stat.S_IMODE(mode))
            else:
                found[name] = ("file", Path(path).read_bytes(), stat.S_IMODE(mode))
    return found
