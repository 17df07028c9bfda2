"""Feeds a real daemon mangled files in every language, and fails if it stops serving or logs a bug."""

import random
import re
import time
from collections import Counter
from contextlib import suppress
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.errors import Failed
from benchmarks.processes import memory_mb
from benchmarks.syntax.corpus import sampled
from benchmarks.systems.daemon import private_daemon
from hashline_server import Client, Refusal
from hashline_server.syntax.languages.language import Language
from hashline_server.syntax.languages.lookup import language_of
from hashline_server.syntax.languages.table import LANGUAGES
from tests.syntax.samples import SAMPLES

# What scanners keep a stack or a buffer for.
TROUBLE = [
    *"([{<>\"'`\\#*-|$\t\r",
    "${",
    '"${',
    "#{",
    "<<",
    "<<A",
    "/*",
    "(*",
    "{-",
    "<a>",
    "- ",
    "> ",
    '"""',
    "\ufeff",
]
REPEATS = (2, 30, 255, 256, 1024, 1100, 5000)
MAX_CHARACTERS = 100_000
SEED_FILES = 10


def run(seconds: float, seed: int, corpus: Path | None) -> str:
    rng, tally = random.Random(seed), Counter[str]()
    real = sampled(corpus, SEED_FILES, seed) if corpus else {}
    with TemporaryDirectory() as folder, private_daemon(Path(folder)) as daemon:
        client, deadline = Client(folder, home=daemon.home), time.monotonic() + seconds
        peak = 0.0
        for language in cycle(LANGUAGES):
            if time.monotonic() > deadline:
                break
            own = [sample for sample in SAMPLES if language_of(sample.path) is language]
            seeds = [sample.text().data for sample in own] + [path.read_bytes() for path in real.get(language.name, [])]
            _try(client, Path(folder, own[0].path), rng.choice(seeds).decode(), rng)
            tally.update(files=1)
            if language is LANGUAGES[-1]:
                peak = max(peak, memory_mb(daemon.pid))
            _check_health(client, daemon.pid, Path(daemon.home, "daemon.log"), language)
        tally.update(re.findall(r"No answer about a file in (.*)\.", Path(daemon.home, "daemon.log").read_text()))
        client.close()
    lines = [f"{tally.pop('files')} files in {len(LANGUAGES)} languages, and the daemon still serves."]
    lines.append(f"Between rounds it and its workers held {peak:.0f} MB at most.")
    return "\n".join(lines + [f"{count:5} in {what}" for what, count in tally.most_common()])


def _try(client: Client, path: Path, text: str, rng: random.Random) -> None:
    path.write_bytes((text := _mangled(text, rng)).encode())
    with suppress(Refusal):
        client.outline(str(path))
        client.diagnostics(str(path))
        rows = re.findall(r"(?m)^(\w{3})│", client.read(str(path)).text)
        for is_block in (False, True) if rows else ():
            lines = _mangled(rng.choice(text.splitlines() or [""]), rng).splitlines()
            client.edit(
                [{"op": "replace", "path": str(path), "first": rng.choice(rows), "block": is_block, "lines": lines}]
            )
            client.outline(str(path))


def _mangled(text: str, rng: random.Random) -> str:
    for _ in range(rng.randint(1, 4)):
        start = rng.randint(0, len(text))
        stop = min(start + rng.choice((0, 1, 5, 50)), len(text))
        piece = rng.choice((text[start:stop], rng.choice(TROUBLE), rng.choice(TROUBLE) + rng.choice("A \n")))
        staircase = "".join(f"\n{' ' * depth}{piece}" for depth in range(300))
        middle = rng.choice(("", piece, piece * rng.choice(REPEATS), staircase, chr(rng.randrange(1, 0x3000))))
        text = (text[:start] + middle + text[stop:])[:MAX_CHARACTERS]
    return text


def _check_health(client: Client, pid: int, log: Path, language: Language) -> None:
    if client.status()["pid"] != pid:
        raise Failed(f"a file in {language.name} killed the daemon")
    if " ERROR " in (logged := log.read_text()):
        raise Failed(f"a file in {language.name} met a bug:\n{logged[logged.index(' ERROR ') :]}")
