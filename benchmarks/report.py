"""A run's findings as Markdown."""

from benchmarks import markdown
from benchmarks.results import Findings, Run, Table, Target


def full_report(run: Run) -> str:
    conditions = "".join(f"- {name}: {value}\n" for name, value in run.conditions.items())
    suites = [suite_report(name, findings) for name, findings in run.suites.items()]
    return "\n".join([conditions, *suites, summary(run)])


def suite_report(name: str, findings: Findings) -> str:
    parts = [f"### {name.capitalize()}\n", *map(_figures, findings.tables)]
    return "\n".join([*parts, _verdicts(findings.targets)] if findings.targets else parts)


def summary(run: Run) -> str:
    missed = [target for target in run.targets if not target.is_met]
    count = f"### Summary\n\n{len(run.targets) - len(missed)} of {len(run.targets)} targets are met.\n"
    return f"{count}\n{_verdicts(missed)}" if missed else count


def rounded(figure: float) -> str:
    """Three significant digits, and no exponent."""
    return f"{figure:,.0f}" if figure >= 100 else f"{round(figure, 4):.3g}"


def _figures(table: Table) -> str:
    columns = table.columns
    rows = [
        [row, *(rounded(table.figure(row, column)) if column in cells else "-" for column in columns)]
        for row, cells in table.samples.items()
    ]
    return markdown.table([table.title, *columns], rows)


def _verdicts(targets: list[Target]) -> str:
    rows = [
        [target.name, rounded(target.figure), rounded(target.at_most), "met" if target.is_met else "MISSED"]
        for target in targets
    ]
    return markdown.table(["Target", "Figure", "At most", "Verdict"], rows)
