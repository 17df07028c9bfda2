"""Counts what a run's calls cost."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from benchmarks.cost.projects import PROJECTS
from benchmarks.cost.run import Call, Run
from benchmarks.markdown import table

# About what providers charge for a token written, beside one read.
PRICE_OF_WRITING = 5
CountTokens = Callable[[list[str]], list[int]]


class CountedCall(NamedTuple):
    call: Call
    written: int
    read: int


class Tally(NamedTuple):
    calls: int
    refused: int
    written: int
    read: int
    cost: int


@dataclass
class Score:
    run: Run
    definitions: int
    counted: list[CountedCall]

    def total(self) -> Tally:
        return _tally(self.counted)

    def of_tasks(self, *numbers: str) -> Tally:
        return _tally([each for each in self.counted if each.call.task in numbers])

    def of_tool(self, name: str) -> Tally:
        return _tally([each for each in self.counted if each.call.tool == name])

    def of_small_fixes(self) -> Tally:
        tasks = PROJECTS[self.run.setup().project].numbered_tasks()
        return self.of_tasks(*(number for number, task in tasks.items() if task.kind == "small fix"))


def score(run: Run, count_tokens: CountTokens) -> Score:
    calls = run.calls()
    requests = [call.tool + call.sent for call in calls]
    replies = [call.got for call in calls]
    definitions, *sizes = count_tokens([run.definitions.read_text(encoding="utf-8"), *requests, *replies])
    return Score(run, definitions, list(map(CountedCall, calls, sizes[: len(calls)], sizes[len(calls) :])))


def score_report(score: Score) -> str:
    setup = score.run.setup()
    kinds = {number: task.kind for number, task in PROJECTS[setup.project].numbered_tasks().items()}
    tallies = {}
    for number in sorted({each.call.task for each in score.counted}):
        tallies[f"task {number}: {kinds.get(number, 'before any task')}"] = score.of_tasks(number)
    for name in sorted({each.call.tool for each in score.counted}):
        tallies[f"tool {name}"] = score.of_tool(name)
    tallies |= {"small fixes": score.of_small_fixes(), "total": score.total()}
    rows = [[label, *(f"{figure:,}" for figure in tally)] for label, tally in tallies.items()]
    figures = table([f"{setup.project}, {setup.tools}", *Tally._fields], rows)
    return f"{figures}\nThe tools' definitions take {score.definitions:,} tokens more.\n"


def _tally(counted: list[CountedCall]) -> Tally:
    written = sum(each.written for each in counted)
    read = sum(each.read for each in counted)
    refused = sum(each.call.failed for each in counted)
    return Tally(len(counted), refused, written, read, cost=read + PRICE_OF_WRITING * written)
