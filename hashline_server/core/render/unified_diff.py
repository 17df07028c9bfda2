"""A change as a patch that `git apply` takes."""

import json
import re
import stat
from collections.abc import Iterator
from dataclasses import replace

from hashline_server.core.history.anchored_change import Delta
from hashline_server.core.planning.file import Form
from hashline_server.core.planning.plan import Action, FileChange
from hashline_server.core.render.binary_patch import binary_patch
from hashline_server.core.text.text import Text, has_lone_cr, is_utf8

CONTEXT_LINES = 3
MAX_CONTEXT_BYTES = 2**20
MAX_WHOLE_TEXT_BYTES = 8 * 2**20  # As text, the patch of any more would double the memory that an undo takes.


def unified_diff(change: FileChange, deltas: list[Delta], old_name: str, new_name: str) -> str:
    """Returns one file's patch, which is binary where text cannot carry it, or "" if git would see no change.

    The names are relative to the folder where the patch would be applied.
    """
    old = None if change.file.form is Form.FOLDER else change.file.raw
    new = None if change.form is Form.FOLDER else change.raw
    old_mode = _mode_in_git(change.file.form, change.file.mode)
    new_mode = _mode_in_git(change.form, change.file.mode if change.mode is None else change.mode)
    exists_throughout = old is not None and new is not None
    if exists_throughout and change.file.form is not change.form:
        # To git, a file that becomes a link is deleted and made.
        made = replace(change, file=replace(change.final, raw=None, mode=None), destination=None)
        gone = replace(change, raw=None, text=None, destination=None)
        return unified_diff(gone, [], old_name, old_name) + unified_diff(made, [], new_name, new_name)
    if (old, old_mode, old_name) == (new, new_mode, new_name) or (old is None and new is None):
        return ""
    header = f"diff --git {_quoted('a/' + old_name)} {_quoted('b/' + new_name)}\n"
    if old is None:
        header += f"new file mode {new_mode}\n"
    elif new is None:
        header += f"deleted file mode {old_mode}\n"
    elif old_mode != new_mode and change.file.mode is not None:
        header += f"old mode {old_mode}\nnew mode {new_mode}\n"
    if change.action is Action.RENAME:
        header += f"rename from {_quoted(old_name)}\nrename to {_quoted(new_name)}\n"
    if (old or b"") == (new or b""):
        return header

    is_undo_of_whole_file = change.text is None and bool(change.switches)
    if is_undo_of_whole_file and len(old or b"") + len(new or b"") > MAX_WHOLE_TEXT_BYTES:
        return header + binary_patch(old, new)
    encoding = change.encoding or change.file.encoding
    was_empty = not (old or b"").removeprefix(encoding.bom)
    if was_empty or change.text is None or not change.text.data:
        body = _hunk(0, 0, [(b"-", Text(old or b"").lines()), (b"+", Text(new or b"").lines())])
    elif encoding.name == "utf-8" and not any(_has_huge_context(delta, change.text) for delta in deltas):
        body = b"".join([_group(group, change.text, encoding.bom) for group in _groups(deltas)])
    else:
        return header + binary_patch(old, new)
    # git ends lines only at LF, and JSON carries only Unicode.
    has_cr_endings = b"\r" in body and any(map(has_lone_cr, (old or b"", new or b"")))
    if has_cr_endings or b"\0" in body or not is_utf8(body):
        return header + binary_patch(old, new)
    before = "/dev/null" if old is None else _in_header("a/" + old_name)
    after = "/dev/null" if new is None else _in_header("b/" + new_name)
    return f"{header}--- {before}\n+++ {after}\n{body.decode()}"


def _mode_in_git(form: Form, mode: int | None) -> str:
    return "120000" if form is Form.LINK else "100755" if (mode or 0) & stat.S_IXUSR else "100644"


def _has_huge_context(delta: Delta, text: Text) -> bool:
    if len(text.data) <= MAX_CONTEXT_BYTES:
        return False
    above = text.offset(delta.new_start) - text.offset(max(delta.new_start - CONTEXT_LINES, 0))
    return above + text.offset(delta.new_stop + CONTEXT_LINES) - text.offset(delta.new_stop) > MAX_CONTEXT_BYTES


def _groups(deltas: list[Delta]) -> Iterator[list[Delta]]:
    """Yields the deltas in groups that are near enough to share their context."""
    group: list[Delta] = []
    for delta in deltas:
        if group and delta.new_start - group[-1].new_stop > 2 * CONTEXT_LINES:
            yield group
            group = []
        group.append(delta)
    yield group


def _group(deltas: list[Delta], text: Text, bom: bytes) -> bytes:
    """Returns one `@@` hunk for a group of deltas, with its context from the new `text`."""
    start = position = max(deltas[0].new_start - CONTEXT_LINES, 0)
    runs = []
    for delta in deltas:
        runs += [(b" ", text.lines(position, delta.new_start)), (b"-", delta.old_lines), (b"+", delta.new_lines)]
        position = delta.new_stop
    runs.append((b" ", text.lines(position, position + CONTEXT_LINES)))
    if bom and start == 0:
        # To git the mark is part of the first line, whichever that is.
        sides = {side: [line for sign, run in runs if sign in (side, b" ") for line in run] for side in (b"-", b"+")}
        if deltas[0].new_start:
            runs[0] = b" ", [bom + runs[0][1][0], *runs[0][1][1:]]
        else:
            last = runs[-1][1][1:]
            runs = [(side, [bom + run[0], *run[1 : len(run) - len(last)]]) for side, run in sides.items()]
            runs.append((b" ", last))
    return _hunk(start + deltas[0].old_start - deltas[0].new_start, start, runs)


def _hunk(old_start: int, new_start: int, runs: list[tuple[bytes, list[bytes]]]) -> bytes:
    """Returns a hunk's header and rows. Each run has its sign and its lines."""
    counts, rows = dict.fromkeys((b" ", b"-", b"+"), 0), []
    for sign, lines in runs:
        if any(lines):
            counts[sign] += len(lines)
            rows += [sign, sign.join(lines), b"" if lines[-1].endswith(b"\n") else b"\n\\ No newline at end of file\n"]
    old, new = counts[b" "] + counts[b"-"], counts[b" "] + counts[b"+"]
    return b"".join([b"@@ -%d,%d +%d,%d @@\n" % (old_start + bool(old), old, new_start + bool(new), new), *rows])


def _in_header(name: str) -> str:
    """Returns a name for a `---` or `+++` line, where git ends one that has a space with a tab."""
    return f"{_quoted(name)}\t" if " " in name else _quoted(name)


def _quoted(name: str) -> str:
    """Quotes a name as git does, if it holds a quote, a backslash or a control character."""
    quoted = json.dumps(name, ensure_ascii=False)
    if len(quoted) == len(name) + 2:
        return name
    return re.sub(r"\\\\|\\u(....)", lambda code: f"\\{int(code[1], 16):03o}" if code[1] else code[0], quoted)
