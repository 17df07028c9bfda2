"""Sets hashline's runs beside pi's."""

from collections.abc import Callable
from statistics import mean

from benchmarks.cost.run import TOOL_SETS
from benchmarks.cost.score import Score
from benchmarks.errors import Failed
from benchmarks.markdown import table

Measure = Callable[[Score], int]
MEASURES: dict[str, Measure] = {
    "cost": lambda score: score.total().cost,
    "calls": lambda score: score.total().calls,
    "cost of the small fixes": lambda score: score.of_small_fixes().cost,
}


def comparison(scores: list[Score]) -> str:
    """A project's figure is the mean of its runs, so that one with more runs does not weigh more."""
    setups = [score.run.setup() for score in scores]
    if len({tuple(setup.mcp_options) for setup in setups if setup.tools == "hashline"}) > 1:
        raise Failed("hashline's runs differ in --mcp-options; compare one kind at a time")
    projects = sorted({setup.project for setup in setups})
    groups = {project: [project] for project in projects}
    if len(projects) > 1:
        groups["all"] = projects

    rows = []
    for label, members in groups.items():
        for name, measure in MEASURES.items():
            ours, theirs = (sum(_mean(scores, each, tools, measure) for each in members) for tools in TOOL_SETS)
            rows.append([f"{label}: {name}", f"{ours:,.1f}", f"{theirs:,.1f}", _ratio(ours, theirs)])
    return f"{_runs_table(scores)}\n{table(['mean of runs', *TOOL_SETS, 'hashline / pi'], rows)}"


def _mean(scores: list[Score], project: str, tools: str, measure: Measure) -> float:
    figures = [
        measure(score) for score in scores if (setup := score.run.setup()).project == project and setup.tools == tools
    ]
    if not figures:
        raise Failed(f"there is no run of {project} with {tools}")
    return mean(figures)


def _ratio(ours: float, theirs: float) -> str:
    return f"{ours / theirs:.2f}" if theirs else "none"


def _runs_table(scores: list[Score]) -> str:
    rows = []
    for score in scores:
        setup = score.run.setup()
        figures = [*(measure(score) for measure in MEASURES.values()), score.definitions]
        verdict = "passed" if score.run.passed() else "NOT PASSED"
        rows.append([score.run.folder.name, setup.project, setup.tools, *(f"{each:,}" for each in figures), verdict])
    return table(["run", "project", "tools", *MEASURES, "definitions", "checks"], rows)
