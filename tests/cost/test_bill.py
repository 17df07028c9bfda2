"""The whole bill prices each request as a provider with a prompt cache does."""

import pytest

from benchmarks.cost.host.bill import Bill, bill_report, bills_by_task
from benchmarks.cost.host.messages import reply_in
from benchmarks.cost.run import Exchange, Run, Setup
from tests.cost.test_figures import count_characters, rows


def test_only_what_the_request_before_lacked_is_new_though_it_repeats_a_text():
    system = "s" * 100
    exchanges = [
        Exchange(1, [system], ["call"], ["Bash"]),
        Exchange(1, [system, "call", "ok"], ["call"], ["Bash"]),
        Exchange(2, [system, "call", "ok", "call", "ok"], ["done."], []),
    ]
    bills = bills_by_task(exchanges, count_characters)
    assert bills == {1: Bill(requests=2, cached=200, new=6, written=8), 2: Bill(1, 106, 6, 5)}
    assert bills[2].total == 43


def test_the_ratio_is_of_each_sides_mean(tmp_path):
    runs = []
    for name, tools, written in [("a", "claude+hashline", 10), ("b", "claude+hashline", 30), ("c", "claude", 80)]:
        runs.append(run := Run(tmp_path / name))
        run.folder.mkdir()
        run.save_setup(Setup("mistune", tools, []))
        run.log_exchange(Exchange(1, [], ["x" * written], []))
    report = bill_report(runs, count_characters)
    assert rows(report)["bill"] == ["100", "400", "0.25"]
    assert "NOT PASSED" in report


@pytest.mark.parametrize("body", ["", "[]", "[{", '{"name": "Read", "input": {}}', '[{"name": "Read"}]'])
def test_a_broken_list_of_calls_does_not_end_the_turn(body):
    with pytest.raises(ValueError):
        reply_in(body)
