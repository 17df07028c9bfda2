"""`review` and `agents` over the same pending work, after some committed history and after ten times as much."""

from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.errors import expect
from benchmarks.features.git import git, start_repository
from benchmarks.options import Options
from benchmarks.results import Findings, Table, Target
from benchmarks.systems.daemon import private_daemon
from benchmarks.systems.hashline import connect
from benchmarks.systems.wire import LspClient

COMMITS = {"after 3 commits": 3, "after 30": 30}
AGENTS, FILES_PER_AGENT, LINES = 3, 10, 100
REPEATS = 21
MUCH_TO_LITTLE = 1.5


def measure(options: Options) -> Findings:
    repeats = options.repeats_or(REPEATS)
    table = Table(f"{AGENTS} agents have changed {FILES_PER_AGENT} files each, as before each commit, median ms")
    with ExitStack() as cleanup:
        people = {column: _after(commits, cleanup) for column, commits in COMMITS.items()}
        for _ in range(repeats + 1):
            for view, field, count in (("review", "hunks", AGENTS * FILES_PER_AGENT), ("agents", "agents", AGENTS)):
                for column, person in people.items():
                    with table.timing(view, column):
                        details = person.request(f"hashline/{view}")["details"]
                    expect(len(details[field]) == count, f"{view} has {len(details[field])} {field}")
    table.drop_first_samples()
    little, much = COMMITS
    targets = [
        Target(f"{row} {much} / {little}", table.ratio(row, much, little), MUCH_TO_LITTLE) for row in table.samples
    ]
    return Findings([table], targets)


def _after(commits: int, cleanup: ExitStack) -> LspClient:
    """Gives a person's connection. Half of each round's files are new, and the others were changed in every round."""
    root = Path(cleanup.enter_context(TemporaryDirectory(prefix="hashline-committed-"))).resolve()
    (root / "README").write_text("")
    start_repository(root)
    daemon = cleanup.enter_context(private_daemon(root))
    agents = [cleanup.enter_context(closing(connect(daemon.socket, root, f"agent-{n}"))) for n in range(AGENTS)]
    for round_number in range(commits + 1):
        if round_number:
            git(root, "add", ".")
            git(root, "commit", "--quiet", "--message=Work")
        text = "".join(f"{'new ' * (line < round_number)}line {line}\n" for line in range(LINES))
        for number, agent in enumerate(agents):
            for file in range(FILES_PER_AGENT):
                name = f"{number}-{file}-{round_number if file % 2 else 'all'}.txt"
                agent.request("hashline/write", path=name, content=f"{name}\n{text}")
    return cleanup.enter_context(closing(connect(daemon.socket, root)))
