"""The chart: one edit's time in each system, by file size, as SVG."""

import math
from collections.abc import Iterator
from xml.sax.saxutils import escape

from benchmarks.report import rounded
from benchmarks.results import Table
from benchmarks.systems.hashline import OverSocket
from benchmarks.systems.mcp_filesystem import McpFilesystem
from benchmarks.systems.omp import Omp, OmpRust
from benchmarks.trial import EDIT

WIDTH, TOP, LEFT, RIGHT = 780, 72, 250, 700
ROW_HEIGHT, GROUP_GAP = 20, 18
# Mid-tones, which read on white and on near-black: a page's theme does not always reach its images.
INK = "#768390"
COLOURS = {OverSocket.name: "#1f9d6b", McpFilesystem.name: "#4a86d8", OmpRust.name: "#b565c4", Omp.name: "#cc7a1f"}


class Scale:
    """Logarithmic, over whole powers of ten. So the marks are dots: a bar's length would mean nothing."""

    def __init__(self, figures: list[float]) -> None:
        self.powers = range(math.floor(math.log10(min(figures))), math.floor(math.log10(max(figures))) + 2)

    def x(self, figure: float) -> float:
        share = (math.log10(figure) - self.powers[0]) / (len(self.powers) - 1)
        return round(LEFT + share * (RIGHT - LEFT), 1)


def chart(tables: list[Table], suffix: str) -> str:
    scale = Scale([table.figure(EDIT, name) for table in tables for name in table.columns])
    group_height = len(tables[0].columns) * ROW_HEIGHT + GROUP_GAP
    bottom = TOP + len(tables) * group_height - GROUP_GAP
    height = bottom + 36
    title = f"Time for a one-line edit of a {suffix} file"
    elements = [
        f"<title>{escape(title)}</title>",
        _text(16, 24, title, 'font-size="17" font-weight="600"'),
        _text(16, 46, "Median of each round trip, on a logarithmic scale. Further left is faster."),
        *_grid(scale, bottom),
    ]
    for index, table in enumerate(tables):
        elements += _group(table, scale, TOP + index * group_height)
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{WIDTH}" height="{height}"',
            f'  viewBox="0 0 {WIDTH} {height}"',
            f'  font-family="system-ui, Helvetica, Arial, sans-serif" font-size="13" fill="{INK}">',
            *elements,
            "</svg>\n",
        ]
    )


def _grid(scale: Scale, bottom: int) -> Iterator[str]:
    for power in scale.powers:
        x = scale.x(10**power)
        yield f'<path d="M{x} {TOP - 4}V{bottom + 4}" stroke="{INK}" opacity="0.25"/>'
        yield _text(x, bottom + 18, f"{rounded(10**power)} ms", 'text-anchor="middle"')


def _group(table: Table, scale: Scale, top: int) -> Iterator[str]:
    yield _text(16, top + ROW_HEIGHT / 2, f"{table.size:,} lines", 'font-weight="600"')
    for index, name in enumerate(table.columns):
        figure, colour = table.figure(EDIT, name), COLOURS[name]
        x, y = scale.x(figure), top + (index + 0.5) * ROW_HEIGHT
        style = f'fill="{colour}" font-weight="{600 if name == OverSocket.name else 400}"'
        yield _text(LEFT - 10, y, name, f'{style} text-anchor="end"')
        yield f'<path d="M{LEFT} {y}H{x}" stroke="{colour}" stroke-dasharray="1 3"/>'
        yield f'<circle cx="{x}" cy="{y}" r="5.5" fill="{colour}"/>'
        yield _text(x + 11, y, f"{rounded(figure)} ms", style)


def _text(x: float, y: float, text: str, attributes: str = "") -> str:
    return f'<text x="{x}" y="{y}" dy="0.35em" {attributes}>{escape(text)}</text>'
