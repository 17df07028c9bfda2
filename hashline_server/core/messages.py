"""The wording of every refusal and warning. The reader is a model that has only this text."""

from collections.abc import Sequence
from typing import NamedTuple

from hashline_server.protocol.limits import MAX_BYTES, MAX_LINES, MAX_SHOWN_LINE_BYTES
from hashline_server.protocol.refusal import Excerpt, Refusal

QUOTED_CHARACTERS = 80
MAX_LISTED = 8
NO_READ = " No read is needed."
RETRY = f"Check the rows below, then send your edit again with their anchors.{NO_READ}"
UNCERTAIN = "The rows below are about where it stood. If what you want is not among them, search for it."
VERBATIM = "If you mean it, send the same call with verbatim: true."


class Caution(NamedTuple):
    """A warning."""

    code: str
    message: str


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('ch') else 's'}"


def listed(items: Sequence[str]) -> str:
    return ", ".join(items[:MAX_LISTED]) + (f" and {len(items) - MAX_LISTED} more" if items[MAX_LISTED:] else "")


def lines_named(lines: range) -> str:
    return f"lines {lines.start + 1}-{lines.stop}" if len(lines) > 1 else f"line {lines.start + 1}"


def _quoted(text: str | bytes) -> str:
    text = text.decode(errors="replace") if isinstance(text, bytes) else text
    return repr(text[:QUOTED_CHARACTERS] + "…" * (len(text) > QUOTED_CHARACTERS))


# Paging

PAGING_NOTE = r"\[(?:Lines \d+-\d+ of \d+\. Continue with offset \d+\.\]|line \d+ is cut: it has \d+ bytes\. )"
LONG_LINE_UNSEEN = "[A line that is cut cannot be removed until a read has shown it whole, or write replaces the file.]"
REPEATING_CANNOT_WORK = "You have now sent this call three times. Repeating it cannot work: change it, or stop."


def next_page(lines: range, total: int) -> str:
    return f"[Lines {lines.start + 1}-{lines.stop} of {total}. Continue with offset {lines.stop + 1}.]"


def past_the_end(name: str, total: int) -> str:
    return f"[No rows: {name} has {counted(total, 'line')}.]"


def long_line(index: int, size: int) -> str:
    way = (
        f"To see it, read with offset {index + 1} and max_bytes {size}"
        if size <= MAX_SHOWN_LINE_BYTES
        else "It is too long to show"
    )
    return f"…[line {index + 1} is cut: it has {size} bytes. {way}. The op substitute can change it as it is.]"


def more_removed(count: int) -> str:
    return f"-… and {counted(count, 'more line')}"


def more_rows(name: str, index: int, dry_run: bool) -> str:
    if dry_run:
        return "[The rest of the diff is cut. To see it, try fewer edits at a time.]"
    return f"[The rest is cut, but was written. To see it, read with offset {index + 1}: {name}]"


def fitted_to_rows(text: str, numbered: bool, has_all_rows: bool) -> str:
    """A refusal's advice, once it is known what rows go with it."""
    advice = RETRY.replace("anchors", "tag and numbers") if numbered else RETRY
    return text.replace(RETRY, advice if has_all_rows else advice.removesuffix(NO_READ), 1)


def rows_remain(count: int) -> str:
    return f"[{counted(count, 'more line')} that you need did not fit. Read them, or send the call again for more.]"


# Addresses

ROW_AS_ANCHOR = Caution("E_BARE_HASH_PREFIX", "An anchor field held a whole row. Send only its three characters.")
RANGE_SWAPPED = Caution("E_BAD_OP", "A range was given backwards, and its ends were swapped.")


def bad_reference(reference: str) -> Refusal:
    return Refusal(
        "E_BAD_REF",
        f"{_quoted(reference)} is not an anchor. Send the three characters before │ in the line's row, "
        "such as aB3 for `aB3│text`: not a line number, and not the text.",
    )


def stale_anchor(name: str, line: str, is_certain: bool) -> Refusal:
    return Refusal(
        "E_STALE_ANCHOR", f"{line} in {name} has been changed or removed. {RETRY if is_certain else UNCERTAIN}"
    )


def unknown_anchor(name: str, line: str) -> Refusal:
    return Refusal("E_STALE_ANCHOR", f"{line} is not in {name}. Check the path, or read the file for its anchors.")


def cited_line(cited: str | int) -> str:
    """By its number, or by its anchor's name."""
    return f"Line {cited} of that version" if isinstance(cited, int) else f"The line {cited}"


def nothing_to_read_around(name: str, anchor: str, *excerpts: Excerpt) -> Refusal:
    step = "Read around one of the rows that stand there now." if excerpts else "Read by offset."
    return Refusal("E_STALE_ANCHOR", f"The line {anchor} is not in {name} now. {step}", *excerpts)


def range_stale(name: str, lines: range, *excerpts: Excerpt) -> Refusal:
    message = f"You have not seen {lines_named(lines)} of {name} as {'they are' if lines[1:] else 'it is'} now. {RETRY}"
    return Refusal("E_RANGE_STALE", message, *excerpts)


def file_unseen(name: str, can_overwrite: bool, excerpt: Excerpt) -> Refusal:
    way_through = " To discard the file's lines unseen, add overwrite: true." if can_overwrite else ""
    return Refusal("E_RANGE_STALE", f"You have not seen all of {name} as it is now. {RETRY}{way_through}", excerpt)


def inside_changed(name: str, lines: range, excerpt: Excerpt) -> Refusal:
    message = f"Someone else has changed {name} within {lines_named(lines)} since you saw their ends. {RETRY}"
    return Refusal("E_RANGE_STALE", message, excerpt)


def stale_tag(name: str, tag: str, *excerpts: Excerpt) -> Refusal:
    message = f"You were not given the tag {tag} for {name}, or it is too old. Use the tag and numbers below."
    return Refusal("E_STALE_TAG", message, *excerpts)


def no_such_number(name: str, number: int, count: int) -> Refusal:
    message = f"There is no line {number}: that version of {name} has {counted(count, 'line')}. To append, use PUT >$:"
    return Refusal("E_STALE_ANCHOR", message)


def number_not_shown(name: str, number: int) -> Refusal:
    message = f"You were never shown line {number} of that version of {name} under that number: lines may have moved."
    return Refusal("E_RANGE_STALE", f"{message} {RETRY}")


def no_block(name: str, line: int, reason: str, enclosing: range | None, excerpt: Excerpt) -> Refusal:
    around = f" The block around it is {lines_named(enclosing)}." if enclosing else ""
    message = f"Line {line + 1} of {name} starts no block: {reason.rstrip('.')}.{around}"
    return Refusal("E_NO_BLOCK", f"{message} Cite a block's first line, or give a range instead.", excerpt)


def no_match(name: str, old: str, count: int, excerpt: Excerpt) -> Refusal:
    step = "Make `old` longer, or add all: true." if count else "Copy `old` exactly from the rows below."
    return Refusal(
        "E_NO_MATCH", f"{_quoted(old)} occurs {counted(count, 'time')} in those lines of {name}. {step}", excerpt
    )


def path_inferred(name: str) -> Caution:
    return Caution("W_PATH_INFERRED", f"No path was given, so {name} was used: you saw both anchors there.")


def path_not_inferred(names: list[str]) -> Refusal:
    if names:
        return Refusal("E_AMBIGUOUS_ANCHOR", f"These anchors fit {listed(names)}. Send the call again with `path`.")
    return Refusal("E_STALE_ANCHOR", "You saw these anchors together in no file. Send the call again with `path`.")


# Slips

PREFIXES_STRIPPED = Caution(
    "E_BARE_HASH_PREFIX", "Anchor prefixes were stripped from the new lines. Send only their text."
)
DIFF_APPLIED = Caution("E_INVALID_PATCH", "The new lines were diff rows: prefixes were stripped, and `-` rows dropped.")
REPEAT_KEPT = Caution("E_BOUNDARY_BYPASS", "The new lines repeat their neighbours, and were written as sent.")


def doubtful_prefix(line: bytes) -> Refusal:
    message = f"The new line {_quoted(line)} starts like a row. Send only the text after │. {VERBATIM}"
    return Refusal("E_BARE_HASH_PREFIX", message)


def echoed_output(line: bytes) -> Refusal:
    message = f"The new text holds the output of a read: {_quoted(line)}. Send only the file's own text. {VERBATIM}"
    return Refusal("E_BARE_HASH_PREFIX", message)


def repeat_cut(count: int) -> Caution:
    message = f"Left out {counted(count, 'new line')} that repeated what stands next to them, as only that parses."
    return Caution("E_BOUNDARY_REPEAT", message)


def doubtful_repeat(run: list[bytes], side: str) -> Refusal:
    example = _quoted(next(filter(None, run)))
    message = f"Your new lines repeat {counted(len(run), 'line')} that will stay just {side} them, such as {example}."
    return Refusal("E_BOUNDARY_REPEAT", f"{message} Leave the repeat out. {VERBATIM}")


# Batches and patches

EXPECTED_HEADER = "expected a section header, [path#TAG], as a read with format: numbered gives it"
EXPECTED_HUNK = (
    "expected a hunk: PUT N:, PUT N.=M:, PUT N*:, PUT <N:, PUT >N:, PUT >N*: or PUT >$: with + rows below "
    "(or with @name for the colon), CUT N, CUT N.=M or CUT N* (each with an optional @name), REM, or MV DEST"
)
EXPECTED_ROW = (
    "every row of a body starts with +, a blank one too. Send only the new lines: the range names the old ones"
)
EXPECTED_COLON = "a PUT over lines needs a colon and + rows, or a register's @name"
STRAY_ROW = "a + row must follow a PUT that ends with a colon"
EMPTY_BODY = "this PUT has no + rows. To delete lines, use CUT"
EMPTY_SECTION = "this section has no hunks"
SECOND_SECTION = "this file already has a section. Put all its hunks under one header"


def invalid_patch(number: int, expectation: str) -> Refusal:
    return Refusal("E_INVALID_PATCH", f"Patch line {number}: {expectation}.")


def two_sections(name: str) -> Refusal:
    return Refusal("E_INVALID_PATCH", f"{name}: {SECOND_SECTION}.")


def unknown_register(register: str) -> Refusal:
    what = f"The register {register}" if register.startswith("@") else "This patch's unnamed register"
    return Refusal(
        "E_INVALID_PATCH", f"{what} is empty. CUT lines into it first, or end the PUT with a colon and + rows."
    )


def ambiguous_paste() -> Refusal:
    return Refusal(
        "E_INVALID_PATCH", "Several unnamed CUTs come before this paste. Name the one you mean: CUT N @name."
    )


def overlap(rival: str) -> Refusal:
    return Refusal(
        "E_OVERLAP", f"It overlaps {rival}. Every address means the text before the call: make them one edit."
    )


def same_file_twice(names: list[str]) -> Refusal:
    return Refusal("E_OVERLAP", f"{listed(names)} are one file under several names. Use one of them.")


def failed_edits(failures: list[tuple[str, Refusal]], claims: dict[str, list[str]] | None = None) -> Refusal:
    """One refusal for all, with the first one's code. Edits that failed alike share a line."""
    code = failures[0][1].code
    origins: dict[tuple[str, str], dict[str, None]] = {}
    for origin, refusal in failures:
        origins.setdefault((refusal.code, refusal.message), {})[origin] = None
    lines = []
    for (own_code, message), named in origins.items():
        label = ", ".join(named) if own_code == code else f"{', '.join(named)} ({own_code})"
        lines.append(f"{label}: {message}" if label else message)
    if len(lines) > 1:
        everyone = dict.fromkeys(origin for origin, _ in failures)
        summary = f"{counted(len(everyone), 'edit')} failed: {', '.join(everyone)}."
        if any(RETRY in line for line in lines):
            is_guess = any(UNCERTAIN in line for line in lines)
            summary += f" {RETRY.removesuffix(NO_READ) if is_guess else RETRY}"
        lines = [summary, *(line.replace(f" {RETRY}", "") for line in lines)]
    excerpts = [excerpt for _, refusal in failures for excerpt in refusal.excerpts]
    return Refusal(code, "\n".join(lines), *excerpts, claims=claims)


def would_empty(name: str) -> Refusal:
    return Refusal("E_WOULD_EMPTY", f"This would leave {name} empty. If you mean that, write it empty, or delete it.")


def exists(name: str) -> Refusal:
    return Refusal("E_EXISTS", f"{name} already exists. Choose another path, or edit that file.")


def noop(names: list[str]) -> str:
    return (
        f"No change: {listed(names)} already {'have' if names[1:] else 'has'} this text. Do not send this edit again."
    )


def noop_loop(names: list[str], count: int) -> Refusal:
    message = f"Stop: you have sent this edit {count} times, and {listed(names)} already had this text each time."
    return Refusal("E_NOOP_LOOP", f"{message} If something is still wrong, its cause is elsewhere.")


def changed_elsewhere(name: str, places: list[range]) -> Caution:
    where = f" (near {listed(list(dict.fromkeys(map(lines_named, places))))})" if places else ""
    return Caution("W_CHANGED_OUTSIDE", f"Someone else changed {name} since you read it{where}. That change was kept.")


def lines_lost(names: list[str]) -> Caution:
    return Caution("W_CHANGED_OUTSIDE", f"Someone else changed lines that you had seen in {listed(names)}.")


def syntax_broken(name: str, lines: range, problem: str, count: int) -> Caution:
    more = f", and {count - 1} more" if count > 1 else ""
    return Caution(
        "W_SYNTAX", f"This edit brings a syntax error into {name}, at {lines_named(lines)}: {problem}{more}."
    )


# Files


def not_found(name: str, near: list[str]) -> Refusal:
    step = f"Did you mean {' or '.join(near)}?" if near else "Check the path, or create the file with write."
    return Refusal("E_NOT_FOUND", f"There is no {name}. {step}")


def impossible_path(name: str, reason: str) -> Refusal:
    return Refusal("E_NOT_FOUND", f"No file can have the path {name}: {reason}. Check the path.")


def not_text(name: str, kind: str = "binary") -> Refusal:
    return Refusal("E_NOT_TEXT", f"{name} is {kind}, and only text files have rows. Give the path of a text file.")


def cannot_be_seen(name: str, obstacle: Refusal) -> Refusal:
    message = f"{name} cannot be shown as rows, so you have not seen it. To delete it anyway, add overwrite: true."
    return Refusal(obstacle.code, message)


def too_large(name: str, unit: str) -> Refusal:
    limit = f"{MAX_LINES:,} lines" if unit == "lines" else f"{MAX_BYTES // 2**20} MB"
    return Refusal("E_FILE_TOO_LARGE", f"{name} is, or would be, over the limit of {limit}. Use another tool for it.")


def outside_root(path: str, roots: Sequence[str]) -> Refusal:
    allowed = (
        f"Use a path under {listed(roots)}." if roots else "This connection has no root: initialize with a rootUri."
    )
    return Refusal("E_OUTSIDE_ROOT", f"The real location of {path} is outside the workspace. {allowed}")


def no_access(name: str, reason: str) -> Refusal:
    return Refusal("E_ACCESS", f"{name} {reason}. Use another path, or ask the user.")


def io_failed(name: str, reason: str) -> Refusal:
    return Refusal("E_IO", f"Could not use {name}: {reason}. All is as before. Try again once that is mended.")


def not_settled(name: str) -> Refusal:
    message = f"An earlier edit of {name} failed halfway, and the disk still fails, so it cannot be taken back yet."
    return Refusal("E_IO", f"{message} Tell the user. The first call after the disk is mended restores it.")


def keeps_changing(names: list[str], in_buffer: bool) -> Refusal:
    code, who = ("E_BUFFER_CONFLICT", "The user") if in_buffer else ("E_IO", "Another program")
    return Refusal(code, f"{who} keeps changing {listed(names)}. Send the same edit again in a moment.")


def outcome_unknown(names: list[str], reason: str) -> Refusal:
    message = f"The edit may or may not have landed: {reason}. Read {listed(names)} before you send it again."
    return Refusal("E_OUTCOME_UNKNOWN", message)


def interrupted(paths: list[str], folder: str) -> Caution:
    message = (
        f"A crash interrupted an edit of {listed(paths)}, and someone has changed them since. They were left alone."
    )
    return Caution(
        "W_RECOVERY", f"{message} Check them. What was kept of the edit is in {folder}: delete that when done."
    )


def write_set_aside(paths: list[str], folder: str) -> Caution:
    message = f"Another program wrote {listed(paths)} in the very instant of an edit, and the two could not be merged."
    return Caution(
        "W_RECOVERY", f"{message} What it wrote is in {folder}: tell the user, who can delete that when done."
    )


def not_utf8(name: str) -> Caution:
    message = f"{name} has bytes that are not UTF-8, shown as \ufffd. They survive edits that leave them alone."
    return Caution("W_NOT_UTF8", f"{message} If you know its encoding, read it with `encoding`, such as cp1252.")


def unknown_encoding(encoding: str) -> Refusal:
    return Refusal("E_ENCODING", f"{_quoted(encoding)} is not a text encoding. Name one such as cp1252 or shift_jis.")


def wrong_encoding(name: str, encoding: str) -> Refusal:
    message = (
        f"As {encoding}, {name} does not give the same bytes back. Read it with another `encoding`, such as utf-8."
    )
    return Refusal("E_ENCODING", message)


def unencodable(name: str, encoding: str, reason: object) -> Refusal:
    return Refusal(
        "E_ENCODING", f"{name} is in {encoding}, which cannot hold the new text ({reason}). Use other characters."
    )


def would_destroy_bytes(name: str) -> Refusal:
    message = f"In {name}, \ufffd stands for bytes that are not UTF-8, and writing it would destroy them."
    return Refusal("E_ENCODING", f"{message} Read the file with its `encoding`, or use the op substitute.")


def would_mix_encodings(name: str) -> Refusal:
    message = f"{name} is not UTF-8, so this non-ASCII text would mix two encodings in one file."
    return Refusal("E_ENCODING", f"{message} Read the file with its `encoding` first. {VERBATIM}")


# Undo


OUTSIDE_CHANGE = "a change by a person or another program"


def edit_named(edit_id: str, session: str) -> str:
    return f"{edit_id} (by {session})"


def _in_the_way(blockers: Sequence[str]) -> str:
    return f" In the way: {listed(list(dict.fromkeys(blockers)))}." if blockers else ""


def undo_stale(name: str, blockers: Sequence[str], *excerpts: Excerpt) -> Refusal:
    message = f"What that edit wrote in {name} has been changed or moved since, and undoing it would lose that work."
    step = "Undo the later edit first, or edit the lines as they are."
    return Refusal("E_UNDO_STALE", f"{message}{_in_the_way(blockers)} {step}", *excerpts)


def would_mix_encodings_by_undo(name: str) -> Refusal:
    message = f"{name} is not UTF-8, and that edit was made while its editor was in another state, saved or unsaved."
    return Refusal("E_ENCODING", f"{message} Have it saved, read it with its `encoding`, then undo again.")


def undo_file_gone(name: str, blockers: Sequence[str] = ()) -> Refusal:
    message = f"{name} has been removed or renamed since that edit.{_in_the_way(blockers)} Bring it back first."
    return Refusal("E_UNDO_STALE", message)


def undo_path_taken(name: str, blockers: Sequence[str]) -> Refusal:
    message = (
        f"Undoing that edit would overwrite {name}, which exists again.{_in_the_way(blockers)} Move it away first."
    )
    return Refusal("E_UNDO_STALE", message)


def already_undone(edit_id: str) -> Refusal:
    return Refusal(
        "E_UNDO_STALE", f"The edit {edit_id} is already undone. To redo it, undo its undo: history has the id."
    )


def discarded(edit_id: str) -> Refusal:
    message = f"The edit {edit_id} went only to unsaved text that has been discarded, so there is nothing to undo."
    return Refusal("E_UNDO_STALE", message)


def nothing_to_undo(name: str, recent: list[str]) -> Refusal:
    others = f" To undo one of these, send its `id`: {listed(recent)}." if recent else ""
    return Refusal("E_NOTHING_TO_UNDO", f"You have no edit of {name} left to undo.{others}")


def unknown_edit(edit_id: str) -> Refusal:
    return Refusal("E_NOTHING_TO_UNDO", f"There is no edit {_quoted(edit_id)} here. history lists the ids.")


def undo_unavailable(reason: str) -> Refusal:
    message = f"The undo record could not be stored ({reason}), and no edit goes without one."
    return Refusal("E_UNDO_UNAVAILABLE", f"{message} Ask the user to check the disk that holds hashline's store.")


def no_room_for_undo(size: int, most: int) -> Refusal:
    message = (
        f"Undoing this would take a record of {size / 2**20:,.0f} MB, and the history's {most // 2**20} MB are taken "
        "by the last day's edits. Smaller changes still work. Ask the user to make this one, or to free room with "
        "`hashline forget PATH`."
    )
    return Refusal("E_UNDO_UNAVAILABLE", message)


# Protected files


def secret(name: str, rule: str) -> Refusal:
    message = (
        f"{name} is protected as a secret by {rule}, so it is never read or changed. If you need it, ask the user."
    )
    return Refusal("E_PROTECTED", message)


def control(name: str, rule: str) -> Refusal:
    message = (
        f"{name} can grant rights or run code, and is protected by {rule}. You may read it. To change it, ask the user."
    )
    return Refusal("E_PROTECTED", message)


def foreign_path(path: str, fault: str) -> Refusal:
    step = "Give a path like src/a.py. If the name really is so, put ./ before it."
    return Refusal("E_BAD_SHAPE", f"The path {path} {fault}. {step}")


# Editors and search

DISK_IS_BEHIND = "It went to the unsaved buffer in the user's editor: the file on disk is behind until they save."
DISK_CHANGED_TOO = "has unsaved changes in an editor, and has changed on disk too"
EDITORS_DISAGREE = "has different unsaved changes in two editors"
EDITOR_DECLINES = "has unsaved changes in an editor that did not take the edit"
CANNOT_FOLLOW = "has unsaved changes in an editor that counts its lines in another way"
UNSAVED_UNDER_ANOTHER_NAME = "has unsaved changes in an editor, under another name"
BUFFER_NOT_ALONE = "has unsaved changes in an editor, so a batch may not delete or rename it, nor touch other files too"
UNSAVED_AND_CHANGED = (
    "This file changed on disk while it had unsaved changes here. Agents cannot edit it until you save or reload it."
)


def unsaved_and_changed(name: str, in_buffer: bool) -> Caution:
    source = "editor's" if in_buffer else "disk's"
    message = f"{name} {DISK_CHANGED_TOO}. These rows are the {source}. To edit it, ask the user to save or reload."
    return Caution("E_BUFFER_CONFLICT", message)


def syntax_blame(problem: str, session: str) -> str:
    return f"An edit by the agent {session} broke the syntax: {problem}."


def stuck(session: str) -> str:
    return f"The agent {session} is stuck here: it keeps sending an edit that changes nothing."


def buffer_conflict(name: str, reason: str) -> Refusal:
    return Refusal("E_BUFFER_CONFLICT", f"{name} {reason}. Ask the user to save or reload it, then try again.")


def no_ripgrep() -> Refusal:
    message = "Search needs ripgrep, and there is no `rg` on this client's PATH."
    return Refusal("E_NOT_FOUND", f"{message} Install it: `sudo apt install ripgrep` or `brew install ripgrep`.")


def bad_search(reason: str) -> Refusal:
    return Refusal("E_BAD_SHAPE", f"ripgrep refused `pattern` or `glob`. For plain text, add literal: true.\n{reason}")


def search_too_slow(seconds: int) -> Refusal:
    return Refusal("E_IO", f"The search took over {seconds} seconds, and was stopped. Narrow it with `path` or `glob`.")
