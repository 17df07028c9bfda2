"""Prices a run's requests as a provider with a prompt cache does."""

from collections import Counter
from statistics import mean
from typing import NamedTuple

from benchmarks.cost.run import HOST_SIDES, Exchange, Run
from benchmarks.cost.score import PRICE_OF_WRITING, CountTokens
from benchmarks.errors import Failed
from benchmarks.markdown import table

# Beside a token of plain input: one that is read from the cache, and one that is written to it.
PRICE_OF_CACHED, PRICE_OF_NEW = 0.1, 1.25


class Bill(NamedTuple):
    requests: int = 0
    cached: int = 0
    new: int = 0
    written: int = 0

    @property
    def total(self) -> int:
        return round(PRICE_OF_CACHED * self.cached + PRICE_OF_NEW * self.new + PRICE_OF_WRITING * self.written)


def bills_by_task(exchanges: list[Exchange], count_tokens: CountTokens) -> dict[int, Bill]:
    """What the request before also had is cached, and so is all of the first."""
    texts = list({text for each in exchanges for text in each.sent + each.written})
    sizes = dict(zip(texts, count_tokens(texts), strict=True))
    bills: dict[int, Bill] = {}
    cache = Counter(exchanges[0].sent)
    for each in exchanges:
        sent = Counter(each.sent)
        groups = ((sent & cache).elements(), (sent - cache).elements(), each.written)
        bill = Bill(1, *(sum(sizes[text] for text in group) for group in groups))
        bills[each.task] = _added([bills.get(each.task, Bill()), bill])
        cache = sent
    return bills


def bill_report(runs: list[Run], count_tokens: CountTokens) -> str:
    """Gives a table for each run, and the ratio if there are runs of both sides."""
    if len({run.setup().project for run in runs}) > 1:
        raise Failed("these runs differ in their project; give one project's at a time")
    sections, totals = [], {side: list[int]() for side in HOST_SIDES}
    for run in runs:
        exchanges = run.exchanges()
        bills = {f"task {task}": bill for task, bill in bills_by_task(exchanges, count_tokens).items()}
        bills["total"] = _added(list(bills.values()))
        totals[run.setup().tools].append(bills["total"].total)
        rows = [[label, *(f"{figure:,}" for figure in (*bill, bill.total))] for label, bill in bills.items()]
        title = f"{run.folder.name}: {run.setup().tools}, {'passed' if run.passed() else 'NOT PASSED'}"
        calls = Counter(tool for each in exchanges for tool in each.tools)
        used = ", ".join(f"{tool} {count}" for tool, count in calls.most_common())
        sections.append(f"{table([title, *Bill._fields, 'bill'], rows)}\nCalls: {used or 'none'}.\n")
    if all(totals.values()):
        ours, alone = (mean(totals[side]) for side in HOST_SIDES)
        row = ["bill", f"{ours:,.0f}", f"{alone:,.0f}", f"{ours / alone:.2f}"]
        sections.append(table(["mean of runs", *HOST_SIDES, "ratio"], [row]))
    return "\n".join(sections)


def _added(bills: list[Bill]) -> Bill:
    return Bill(*map(sum, zip(*bills, strict=True)))
