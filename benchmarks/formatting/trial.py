"""One file: three agents edit it while a formatter runs, and then their work is reviewed, staged and undone."""

import random
from collections import Counter
from collections.abc import Callable

from benchmarks.errors import Refused
from benchmarks.formatting.desk import Desk
from benchmarks.formatting.edits import MARKER, Script
from benchmarks.formatting.languages import Language
from benchmarks.systems.wire import Json

AGENTS = ("alice", "bob", "carol")
RUNNERS = ("a person", "an agent", "a hook")
EDITS, MAX_DRAWS = 6, 60
# After any edit but the last, a person or an agent runs the formatter this often.
RUN_CHANCE = 0.3


class Trial:
    """`counts` has what was measured, and `note` is told each miss."""

    def __init__(self, desk: Desk, language: Language, rng: random.Random, note: Callable[[str], None]) -> None:
        self.counts = Counter[str]()
        self._desk, self._language, self._rng, self._note = desk, language, rng, note
        self._script = Script(language, desk.text, rng)

    def play(self, runner: str) -> None:
        """Alice edits through hashline and the others through their host, but all do that if a hook formats."""
        desk, script = self._desk, self._script
        for _ in range(MAX_DRAWS):
            agent = AGENTS[len(script.edits) % len(AGENTS)]
            if len(script.edits) == EDITS or (text := script.edit(agent, desk.text)) is None:
                continue
            if runner == "a hook":
                desk.edit_by_the_host(agent, text, self._language.format(text))
                continue
            (desk.edit_by_our_tools if agent == "alice" else desk.edit_by_the_host)(agent, text)
            if self._rng.random() < RUN_CHANCE:
                self._run_formatter(runner)
        if runner != "a hook":
            self._run_formatter(runner)

    def measure(self) -> None:
        # A formatter may itself depend on when it is run, and then no text is the right one.
        if not self._is_same_code(self._desk.text, AGENTS):
            self.counts["left out"] += 1
            return
        self.counts["files"] += 1
        self._look_at_lines()
        for agent in sorted({edit.agent for edit in self._script.edits}):
            self._stage(agent)
            self._undo(agent)

    def _run_formatter(self, runner: str) -> None:
        text = self._language.format(self._desk.text) or self._desk.text
        if runner == "an agent":
            self._desk.run_as_agent(self._rng.choice(AGENTS[1:]), self._language.command, text)
        else:
            self._desk.write(text)

    def _look_at_lines(self) -> None:
        desk, name = self._desk, self._desk.file.name
        ranges = [each for hunk in desk.ask("review", path=name)["hunks"] for each in hunk["ranges"]]
        blame: dict[int, Json] = {}
        for number, line in enumerate(desk.text.split("\n"), 1):
            for agent in set(MARKER.findall(line)):
                if number not in blame:
                    blame = {each["line"]: each for each in desk.ask("blame", path=name, offset=number)["lines"]}
                blamed = blame[number]
                self._count("reviewed", any(each["first"] <= number <= each["last"] for each in ranges), line)
                self._count("blamed", blamed["session"] == desk.session_of(agent), f"{blamed['session']}: {line}")

    def _stage(self, agent: str) -> None:
        desk = self._desk
        try:
            desk.ask("stage", by=desk.session_of(agent))
        except Refused as refusal:
            return self._count("staged", False, f"{agent}: {refusal}")
        self._count("staged", self._is_same_code(desk.git("show", f":{desk.file.name}"), [agent]), agent)
        desk.git("reset")
        return None

    def _undo(self, agent: str) -> None:
        desk, before, others = self._desk, self._desk.text, [other for other in AGENTS if other != agent]
        try:
            undo = desk.ask("undo", by=desk.session_of(agent), shell=True)
        except Refused as refusal:
            return self._count("undone", False, f"{agent}: {refusal}")
        theirs = {found[0] for found in MARKER.finditer(before) if found[1] != agent}
        self._count("spared", theirs <= {found[0] for found in MARKER.finditer(desk.text)}, agent)
        self._count("undone", self._is_same_code(desk.text, others), agent)
        if desk.text != before:
            desk.ask("undo", id=undo["editId"])
            self._count("redone", desk.text == before, agent)
        return None

    def _is_same_code(self, text: str, agents: list[str] | tuple[str, ...]) -> bool:
        """Whether the text is the file with only these agents' edits, once both are formatted."""
        formatted = self._language.format(text)
        return formatted is not None and formatted == self._language.format(self._script.text_with(agents))

    def _count(self, what: str, holds: bool, detail: str) -> None:
        self.counts.update({what: holds, f"all {what}": 1})
        if not holds:
            self._note(f"not {what}: {detail}")
