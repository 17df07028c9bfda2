"""The grammar of a row, `aB3│text`, as patterns to build on."""

BAR = "│"
ANCHOR = "[A-Za-z0-9]{3}"
SIGN = "[+ -]"  # A diff's.
LABEL = r"\d+(?:-\d+)? +"  # A search's line number, or an outline's lines.
TAG = "[0-9A-F]{4}"
NUMBERED_HEADER = rf"\[.+#{TAG}\]"
