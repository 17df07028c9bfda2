"""A file cannot be reached, read or written."""

from collections.abc import Sequence

from hashline_server.core.messages.words import (
    VERBATIM,
    Caution,
    listed,
    quoted,
)
from hashline_server.protocol.codes import Code
from hashline_server.protocol.limits import MAX_BYTES, MAX_IMAGES, MAX_LINES
from hashline_server.protocol.refusal import Refusal


def not_found(name: str, near: list[str]) -> Refusal:
    step = f"Did you mean {' or '.join(near)}?" if near else "Check the path, or create the file with write."
    if name.isidentifier() and not near:
        step += f" To find a definition, read '#{name}'."
    return Refusal(Code.E_NOT_FOUND, f"There is no {name}. {step}")


def impossible_path(name: str, reason: str) -> Refusal:
    return Refusal(Code.E_NOT_FOUND, f"No file can have the path {name}: {reason}. Check the path.")


def not_text(name: str, kind: str = "binary") -> Refusal:
    return Refusal(Code.E_NOT_TEXT, f"{name} is {kind}, and only text files have rows. Give the path of a text file.")


def stray_nul(name: str, line: int, count: int) -> Refusal:
    found = f"a NUL byte in line {line}" if count == 1 else f"{count:,} NUL bytes, the first in line {line}"
    step = "If it is meant to be text, take that out with another tool, such as tr -d '\\000'."
    return Refusal(Code.E_NOT_TEXT, f"{name} has {found}, so it counts as binary and has no rows. {step}")


def damaged_image(name: str) -> Refusal:
    message = f"{name} starts as an image, but is damaged or cut short, so it cannot be shown."
    return Refusal(Code.E_NOT_TEXT, f"{message} Make or fetch it again.")


def image_too_large(name: str, limit: str) -> Refusal:
    return Refusal(
        Code.E_FILE_TOO_LARGE, f"The image {name} is over the limit of {limit}. Shrink it with another tool."
    )


def too_many_images(name: str) -> Refusal:
    return Refusal(Code.E_FILE_TOO_LARGE, f"One read shows {MAX_IMAGES} images at most. Read {name} in another.")


def cannot_be_seen(name: str, obstacle: Refusal) -> Refusal:
    message = f"{name} cannot be shown as rows, so you have not seen it. To delete it anyway, add overwrite: true."
    return Refusal(obstacle.code, message)


def too_large(name: str, unit: str) -> Refusal:
    limit = f"{MAX_LINES:,} lines" if unit == "lines" else f"{MAX_BYTES // 2**20} MB"
    return Refusal(
        Code.E_FILE_TOO_LARGE, f"{name} is, or would be, over the limit of {limit}. Use another tool for it."
    )


def outside_root(path: str, roots: Sequence[str]) -> Refusal:
    allowed = (
        f"Use a path under {listed(roots)}." if roots else "This connection has no root: initialize with a rootUri."
    )
    return Refusal(Code.E_OUTSIDE_ROOT, f"The real location of {path} is outside the workspace. {allowed}")


def no_access(name: str, reason: str) -> Refusal:
    return Refusal(Code.E_ACCESS, f"{name} {reason}. Use another path, or ask the user.")


def io_failed(name: str, reason: str) -> Refusal:
    return Refusal(Code.E_IO, f"Could not use {name}: {reason}. All is as before. Try again once that is mended.")


def not_settled(name: str) -> Refusal:
    message = f"An earlier edit of {name} failed halfway, and the disk still fails, so it cannot be taken back yet."
    return Refusal(Code.E_IO, f"{message} Tell the user. The first call after the disk is mended restores it.")


def keeps_changing(names: list[str], in_buffer: bool) -> Refusal:
    code, who = (Code.E_BUFFER_CONFLICT, "The user") if in_buffer else (Code.E_IO, "Another program")
    return Refusal(code, f"{who} keeps changing {listed(names)}. Send the same edit again in a moment.")


def outcome_unknown(names: list[str], reason: str) -> Refusal:
    message = f"The edit may or may not have landed: {reason}. Read {listed(names)} before you send it again."
    return Refusal(Code.E_OUTCOME_UNKNOWN, message)


def interrupted(paths: list[str], folder: str) -> Caution:
    message = (
        f"A crash interrupted an edit of {listed(paths)}, and someone has changed them since. They were left alone."
    )
    return Caution(
        Code.W_RECOVERY, f"{message} Check them. What was kept of the edit is in {folder}: delete that when done."
    )


def write_set_aside(paths: list[str], folder: str) -> Caution:
    message = f"Another program wrote {listed(paths)} in the very instant of an edit, and the two could not be merged."
    return Caution(
        Code.W_RECOVERY, f"{message} What it wrote is in {folder}: tell the user, who can delete that when done."
    )


def not_utf8(name: str) -> Caution:
    message = f"{name} has bytes that are not UTF-8, shown as \ufffd. They survive edits that leave them alone."
    return Caution(Code.W_NOT_UTF8, f"{message} If you know its encoding, read it with `encoding`, such as cp1252.")


def unknown_encoding(encoding: str) -> Refusal:
    return Refusal(Code.E_ENCODING, f"{quoted(encoding)} is not a text encoding. Name one such as cp1252 or shift_jis.")


def wrong_encoding(name: str, encoding: str) -> Refusal:
    message = (
        f"As {encoding}, {name} does not give the same bytes back. Read it with another `encoding`, such as utf-8."
    )
    return Refusal(Code.E_ENCODING, message)


def unencodable(name: str, encoding: str, reason: object) -> Refusal:
    return Refusal(
        Code.E_ENCODING, f"{name} is in {encoding}, which cannot hold the new text ({reason}). Use other characters."
    )


def would_destroy_bytes(name: str) -> Refusal:
    message = f"In {name}, \ufffd stands for bytes that are not UTF-8, and writing it would destroy them."
    return Refusal(Code.E_ENCODING, f"{message} Read the file with its `encoding`, or use the op substitute.")


def would_mix_encodings(name: str) -> Refusal:
    message = f"{name} is not UTF-8, so this non-ASCII text would mix two encodings in one file."
    return Refusal(Code.E_ENCODING, f"{message} Read the file with its `encoding` first. {VERBATIM}")


def secret(name: str, rule: str) -> Refusal:
    message = (
        f"{name} is protected as a secret by {rule}, so it is never read or changed. If you need it, ask the user."
    )
    return Refusal(Code.E_PROTECTED, message)


def control(name: str, rule: str) -> Refusal:
    message = (
        f"{name} can grant rights or run code, and is protected by {rule}. You may read it. To change it, ask the user."
    )
    return Refusal(Code.E_PROTECTED, message)


def foreign_path(path: str, fault: str) -> Refusal:
    step = "Give a path like src/a.py. If the name really is so, put ./ before it."
    return Refusal(Code.E_BAD_SHAPE, f"The path {path} {fault}. {step}")


def locked_by_host(name: str, rule: str) -> Refusal:
    step = "Only your own edit tools may change it, if the host lets them."
    return Refusal(Code.E_PROTECTED, f"{name} is protected by {rule}. {step}")


def read_only(mode: str) -> Refusal:
    return Refusal(Code.E_PROTECTED, f"No file may be changed in {mode}. Ask the user.")
