"""Brings what a program made of one version of a file into the file as it is, which may hold others' work too."""

from xxhash import xxh3_64_hexdigest

from hashline_server.core.identity.merging import transfers
from hashline_server.core.planning.file import File
from hashline_server.core.planning.hunks import NewLine, PlannedHunk
from hashline_server.core.planning.plan import FileChange
from hashline_server.core.text.encoding import Encoding, decode
from hashline_server.core.text.text import Text, with_lf
from hashline_server.protocol.refusal import Refusal


def rewritten(file: File, old: bytes | None, new: bytes | None) -> FileChange | None:
    """Returns the change that does to `file` what turned `old` into `new`, or None if the two conflict."""
    before, after = (_decoded(file, version) for version in (old, new))
    if file.has_rows and before and after:
        encoding = file.encoding if before[1] == after[1] else after[1]
        return _line_by_line(file, before[0], after[0], encoding)
    return FileChange(file, new) if file.raw in (old, new) else None


def _line_by_line(file: File, old: Text, new: Text, encoding: Encoding) -> FileChange | None:
    """Merges the change from `old` to `new` into the file's text, or returns None for a conflict."""
    now = file.document.text
    if old.ending and now.ending and old.ending != now.ending:  # As when git converts them in a checkout.
        old, new = (Text(with_lf(text.data).replace(b"\n", now.ending)) for text in (old, new))
    if (found := transfers(*map(_exact_line_hashes, (old, now, new)))) is None:
        return None
    hunks = [PlannedHunk(at.start, at.stop, list(map(NewLine, new.lines(run.start, run.stop)))) for at, run in found]
    text = now.splice(hunks)
    # A last line without an ending runs into any line that comes to follow it.
    is_whole = text.line_count == now.line_count + sum(len(run) - len(at) for at, run in found)
    if not is_whole or (raw := encoding.to_bytes(text.data)) is None:
        return None
    return FileChange(file, raw, text, hunks) if encoding == file.encoding else FileChange(file, raw)


def _decoded(file: File, raw: bytes | None) -> tuple[Text, Encoding] | None:
    """Decodes a version of the file, or returns None if it cannot be compared with the file line by line."""
    try:
        text, encoding = decode(file.name, raw or b"", None if file.encoding.bom else file.encoding.name)
    except Refusal:
        return None
    return (text, encoding) if text.data and file.document.text.data and encoding.name == file.encoding.name else None


def _exact_line_hashes(text: Text) -> Text:
    """Gives a hash for each line, so that white space and endings count, which are what hooks most often mend."""
    return Text("".join([f"{xxh3_64_hexdigest(line)}\n" for line in text.lines()]).encode())
