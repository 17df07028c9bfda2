"""The cost trial adds up what its logs hold."""

import pytest

from benchmarks.cost.compare import comparison
from benchmarks.cost.run import Call, Run, Setup
from benchmarks.cost.score import Tally, score, score_report
from benchmarks.errors import Failed

SMALL_FIX, FEATURE = "1", "4"


def count_characters(texts):
    return [len(text) for text in texts]


@pytest.fixture
def scored(tmp_path):
    def scored(name, project, tools, calls, options=()):
        run = Run(tmp_path / name)
        run.folder.mkdir()
        run.save_setup(Setup(project, tools, list(options)))
        run.definitions.write_text("seven..")
        for call in calls:
            run.log(call)
        return score(run, count_characters)

    return scored


def costing(cost, task=SMALL_FIX):
    return Call(task, "r", "", "x" * (cost - 5), False)


def rows(report):
    lines = [[cell.strip() for cell in line.split("|")[1:-1]] for line in report.splitlines() if "|" in line]
    return {label: figures for label, *figures in lines}


def test_a_written_token_costs_five_read_ones_by_task_and_by_tool(scored):
    calls = [
        Call("0", "read", "{}", "abc", False),
        Call(SMALL_FIX, "read", "{}", "é\u2028\n", False),
        Call(FEATURE, "edit", '{"a":1}', "no", True),
    ]
    result = scored("a", "luxon", "pi", calls)
    assert result.total() == Tally(calls=3, refused=1, written=23, read=8, cost=123)
    report = score_report(result)
    assert rows(report)["task 4: feature"] == ["1", "1", "11", "2", "57"]
    assert rows(report)["tool read"] == ["2", "0", "12", "6", "66"]
    assert rows(report)["small fixes"] == ["1", "0", "6", "3", "33"]
    assert "definitions take 7 tokens" in report


def test_a_project_with_more_runs_weighs_no_more(scored):
    scores = [
        scored("a", "luxon", "hashline", [costing(10), costing(30, FEATURE)]),
        scored("b", "luxon", "hashline", [costing(30), costing(50, FEATURE)]),
        scored("c", "luxon", "pi", [costing(100)]),
        scored("d", "markdown", "hashline", [costing(90)]),
        scored("e", "markdown", "pi", [costing(100)]),
    ]
    figures = rows(comparison(scores))
    assert figures["luxon: cost"] == ["60.0", "100.0", "0.60"]
    assert figures["all: cost"] == ["150.0", "200.0", "0.75"]
    assert figures["all: calls"] == ["3.0", "2.0", "1.50"]
    assert figures["all: cost of the small fixes"] == ["110.0", "200.0", "0.55"]


def test_a_run_that_failed_or_was_never_checked_is_marked(scored):
    scores = [
        scored(name, "luxon", tools, [costing(9)]) for name, tools in [("a", "pi"), ("b", "pi"), ("c", "hashline")]
    ]
    scores[0].run.save_verdicts({"task 1": True, "task 2": True})
    scores[1].run.save_verdicts({"task 1": True, "task 2": False})
    figures = rows(comparison(scores))
    assert [figures[name][-1] for name in "abc"] == ["passed", "NOT PASSED", "NOT PASSED"]


def test_runs_that_do_not_pair_up_are_not_compared(scored):
    ours = scored("a", "luxon", "hashline", [costing(9)])
    with pytest.raises(Failed, match="no run of luxon with pi"):
        comparison([ours, scored("b", "markdown", "pi", [costing(9)])])
    with pytest.raises(Failed, match="differ in --mcp-options"):
        comparison([ours, scored("c", "luxon", "hashline", [costing(9)], ["--dialect=patch"])])
