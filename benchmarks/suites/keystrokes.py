"""A keystroke in an editor: `didChange`, then the hints for a screenful of lines."""

from benchmarks.errors import Failed
from benchmarks.options import Options
from benchmarks.results import Findings, Table, Target
from benchmarks.source import AN_HOUR, Source, save
from benchmarks.systems.hashline import OverLsp, OverSocket

SMALL, LARGE = 200, 20_000
REPEATS, WARM_UPS = 200, 20
SCREEN_LINES = 60
LARGE_TO_SMALL = 3


class Typist:
    """Types a comment, letter by letter, on a blank line in the middle of a file."""

    def __init__(self, hashline: OverSocket, source: Source) -> None:
        self._hashline, self._path, lines = hashline, source.path, source.lines()
        self._line = lines.index("", len(lines) // 3)
        self._typed, self._version = "", 1
        self._document = {"uri": (hashline.root / source.path).as_uri()}
        save(hashline.root / source.path, source.content(), AN_HOUR)
        opened = {"languageId": "", "version": self._version, "text": source.content().decode()}
        hashline.client.notify("textDocument/didOpen", textDocument=self._document | opened)
        self.type(source.language.comment)

    def type(self, text: str) -> None:
        client, cursor = self._hashline.client, {"line": self._line, "character": len(self._typed)}
        self._typed += text
        self._version += 1
        client.notify(
            "textDocument/didChange",
            textDocument=self._document | {"version": self._version},
            contentChanges=[{"range": {"start": cursor, "end": cursor}, "text": text}],
        )
        top = max(self._line - SCREEN_LINES // 2, 0)
        screen = {
            "start": {"line": top, "character": 0},
            "end": {"line": top + SCREEN_LINES - 1, "character": 0},
        }
        self._hints = client.request("textDocument/inlayHint", textDocument=self._document, range=screen)

    def verify(self) -> None:
        """An agent must read what was typed, under the anchor that the editor shows."""
        page = self._hashline.read(self._path, self._line + 1, 1)
        labels = {hint["position"]["line"]: hint["label"] for hint in self._hints}
        if len(labels) != SCREEN_LINES or labels[self._line] + self._typed not in page.split("\n"):
            raise Failed(f"the hints for {self._path} are not what an agent reads")


def measure(options: Options) -> Findings:
    repeats = options.repeats_or(REPEATS)
    table = Table(f"A keystroke and {SCREEN_LINES} hints, median ms of {repeats}")
    for kind in (OverSocket, OverLsp):
        with kind() as hashline:
            sizes = sorted({SMALL, LARGE, *options.sizes})
            typists = {_column(size): Typist(hashline, options.source(size)) for size in sizes}
            for column, typist in typists.items():
                for _ in range(WARM_UPS):
                    typist.type("w")
                for _ in range(repeats):
                    with table.timing(kind.name, column):
                        typist.type("x")
                typist.verify()
    large, small = _column(LARGE), _column(SMALL)
    target = Target(f"keystroke in {large} / {small}", table.ratio(OverSocket.name, large, small), LARGE_TO_SMALL)
    return Findings([table], [target])


def _column(size: int) -> str:
    return f"{size:,} lines"
