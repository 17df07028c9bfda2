"""Run from the checkout, as `python -m benchmarks.reformat`. It measures $HASHLINE, or else `hashline`."""

import argparse
import random
import re
import socket
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.errors import Refused
from benchmarks.markdown import table
from benchmarks.reformat import corpus, truth
from benchmarks.systems.daemon import private_daemon
from benchmarks.systems.wire import LspClient

FORMATTERS = {"prettier": corpus.under_prettier, "ruff format": corpus.under_ruff}
ROW = re.compile(r"(?m)^(\w{3})│")
# Each row's label, what it counts, and among what.
SHARES = [
    ("Needless refusals, of lines left alone", "needless", "left alone"),
    ("... of those that are unique in the file", "needless, unique", "left alone, unique"),
    ("Edits that landed on a wrong line", "wrong", "landed"),
    ("Refusals that show the right line", "shown", "refused"),
    ("Refusals that do not, and say that no read is needed", "misleading", "refused"),
]


def anchors_of(agent: LspClient, file: Path) -> list[str]:
    anchors, offset = [], 1
    while offset:
        page = agent.request("hashline/read", path=file.name, offset=offset)
        anchors, offset = anchors + ROW.findall(page["text"]), page["details"]["nextOffset"]
    return anchors


def try_edits(agent: LspClient, file: Path, texts: corpus.Reformatted, most: int, rng: random.Random) -> Counter[str]:
    """Reads the file, has it reformatted, and tries to replace single lines by their old anchors."""
    before, after = (text.split("\n") for text in texts)
    if not (places := truth.places(before, after)):
        return Counter()
    file.write_text(texts.before, "utf-8")
    anchors = anchors_of(agent, file)
    file.write_text(texts.after, "utf-8")
    counts, refusals = Counter(files=1), {}
    for index in rng.sample(sorted(places), min(most, len(places))):
        edit = {"op": "replace", "path": file.name, "first": anchors[index], "lines": ["edited"]}
        try:
            [result] = agent.request("hashline/edit", edits=[edit], dry_run=True)["details"]["files"]
            counts.update(landed=1, wrong=result["firstChangedLine"] != places[index] + 1)
        except Refused as refusal:
            refusals[index] = str(refusal)
        if (line := before[index]) == after[places[index]]:
            for kind in ["", ", unique"] if before.count(line) == after.count(line) == 1 else [""]:
                counts.update({f"left alone{kind}": 1, f"needless{kind}": index in refusals})
    anchors = anchors_of(agent, file)
    for index, text in refusals.items():
        is_shown = anchors[places[index]] in ROW.findall(text)
        counts.update(refused=1, shown=is_shown, misleading=not is_shown and "No read is needed" in text)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.reformat", description=__doc__)
    parser.add_argument("--files", type=int, default=120, help="at most, for each formatter")
    parser.add_argument("--lines", type=int, default=60, help="at most, in each file")
    parser.add_argument("--seed", type=int, default=0)
    options, columns = parser.parse_args(), []
    with TemporaryDirectory() as folder, private_daemon(root := Path(folder)) as daemon:
        stream = socket.socket(socket.AF_UNIX)
        stream.connect(daemon.socket)
        agent = LspClient(stream, root)
        for name, formatted in FORMATTERS.items():
            rng, counts = random.Random(options.seed), Counter[str]()
            for number, texts in enumerate(formatted(options.files, rng)):
                # As plain text, so that no time goes to parsing.
                counts += try_edits(agent, root / f"{name} {number}.txt", texts, options.lines, rng)
            columns.append(counts)
        agent.close()
    rows = [["Files", *(str(counts["files"]) for counts in columns)]]
    for label, part, whole in SHARES:
        rows.append([label, *(f"{c[part] / c[whole]:.1%} ({c[part]:,} of {c[whole]:,})" for c in columns)])
    print(table(["", *FORMATTERS], rows), end="")


if __name__ == "__main__":
    main()
