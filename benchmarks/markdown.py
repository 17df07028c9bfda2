"""Markdown tables, padded so that they read well in a terminal too."""


def table(header: list[str], rows: list[list[str]]) -> str:
    """The first column is of labels, and the others of figures."""
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * widths[0], *(f"{'-' * (width - 1)}:" for width in widths[1:])]

    def line(cells: list[str]) -> str:
        padded = [cells[0].ljust(widths[0]), *map(str.rjust, cells[1:], widths[1:])]
        return f"| {' | '.join(padded)} |\n"

    return "".join(map(line, [header, rule, *rows]))
