"""The result of an edit: its summary, warnings, diff and details."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from hashline_server.core import messages
from hashline_server.core.history.anchored_change import AnchoredChange
from hashline_server.core.history.edit_ids import public_id
from hashline_server.core.planning.file import File, Form
from hashline_server.core.planning.plan import Action, FileChange, Plan
from hashline_server.core.render.diff_rows import Brevity, DiffRows
from hashline_server.core.render.page import Page, printable
from hashline_server.core.text.structure import Fault
from hashline_server.protocol import results
from hashline_server.protocol.methods import Result
from hashline_server.workspace.looks.editor_diagnostics import record_breakages
from hashline_server.workspace.replies.renamings import renamings
from hashline_server.workspace.replies.reply import Reply, changers, snapshot_id
from hashline_server.workspace.replies.syntax_checks import EarlyChecks, SyntaxChecks
from hashline_server.workspace.state import Caller
from hashline_server.workspace.workers import paced, work

MAX_PLACES = 4
MAX_FAULTS = 3
MAX_FAULT_ROWS = 6
FAULT_BYTES = 1500
MAX_SUMMARISED = 20
MAX_SHOWN_SUBSTITUTIONS = 5
MAX_TERSE_PLACES = 3
MAX_UNTYPED_PLACES = 4


@dataclass(slots=True)
class Style:
    """How an edit's result is to look, and the syntax checks that were begun for it early."""

    numbered: bool = False
    shows_file: bool = False  # The new rows, in place of a diff.
    dry_run: bool = False
    names_renamings: bool = False  # Whether it names the definitions that a substitution has renamed.
    early_checks: EarlyChecks = field(default_factory=dict)


class Report(NamedTuple):
    """An edit's finished result, which a method returns in the form for one file or in that for a batch."""

    text: str
    edit_id: str | None
    files: list[results.FileDetails]
    warnings: list[results.WarningDetails]

    def of_one_file(self) -> Result[results.ChangeDetails]:
        return Result(self.text, {**self.files[0], "warnings": self.warnings})

    def of_batch(self) -> Result[results.BatchDetails]:
        has_changed = any(file["classification"] == "applied" for file in self.files)
        return Result(
            self.text,
            {
                "files": self.files,
                "editId": self.edit_id,
                "classification": "applied" if has_changed else "noop",
                "warnings": self.warnings,
            },
        )


class Reporter:
    """Writes the result of one edit. `begin` is called before the commit, and `report` after it."""

    def __init__(self, caller: Caller, style: Style, plan: Plan, anchored_changes: list[AnchoredChange]) -> None:
        self.plan, self.anchored_changes = plan, anchored_changes
        self.edit_id: int | None = None
        self._caller, self._style = caller, style
        self._substituted_lines = sum(len(change.gist.substituted) for change in plan.changes)
        self._places = sum(len(anchored.shown) for anchored in anchored_changes)
        self._untyped_places_left = MAX_UNTYPED_PLACES
        self._faults: dict[str, list[Fault]] = {}
        self._checks = SyntaxChecks(
            caller.workspace.grammars, [] if plan.is_undo else anchored_changes, style.early_checks
        )
        self._changed_by_others: dict[str, tuple[list[range], int, list[str]]] = {}

    async def begin(self) -> None:
        """Notes where others have changed each file since the session last saw it, which the commit would hide."""
        caller = self._caller
        async for change in paced(self.plan.changes):
            document = change.file.document
            seen_at = document.served(caller.session.name).version
            edits_lines = bool(change.hunks) and not change.is_write
            if edits_lines and seen_at != document.lineage.version:
                places = document.lineage.recent_changes(seen_at, MAX_PLACES)
                authors = changers(caller, change.file.path, seen_at)
                self._changed_by_others[change.file.path] = places, document.lineage.version, authors

    async def report(self, edit_id: int | None, size: int, spare_bytes: int) -> Report:
        """Waits for the syntax checks, and writes the summary, the warnings and each file's diff.

        `size` is the edit's weight as work. `spare_bytes` of the budget are left for what the caller appends.
        """
        self.edit_id = edit_id
        self._faults = await self._checks.faults()
        nestings = await self._nestings()
        renamed = (
            await renamings(self._caller.workspace.grammars, self.anchored_changes)
            if self._style.names_renamings
            else []
        )
        reply, auto_read = Reply(self._caller, self._style.numbered), self._caller.settings.autoRead
        reply.say(" ".join([self._summary(), *nestings]), share=0.3)
        if renamed:
            reply.say(" ".join(renamed), share=0.4)
        for note in self.plan.notes:
            reply.say(note, share=0.4)
        reply.warn(self._cautions())
        reply.name_instructions([change.final.path for change in self.plan.changes])
        reply.room -= spare_bytes
        files = await work(size, self._show, reply, auto_read)
        files += [self._details(file, None, "", reply) for file in self.plan.unchanged]
        return Report(reply.text(), self._public_id, files, reply.warnings)

    def stop_checking(self) -> None:
        self._checks.stop()

    @property
    def _public_id(self) -> str | None:
        return None if self.edit_id is None else public_id(self.edit_id)

    def _summary(self) -> str:
        """Returns the result's first sentences, which say what was done to each file and give the edit's id."""
        if not self.anchored_changes:
            return messages.noop([file.name for file in self.plan.unchanged])
        parts = list(map(_described, self.anchored_changes[:MAX_SUMMARISED]))
        if len(self.anchored_changes) > MAX_SUMMARISED:
            parts.append(f"{len(self.anchored_changes) - MAX_SUMMARISED} more files")
        done = ", ".join(parts)
        if self._style.dry_run:
            return f"Dry run, nothing was written. It would have {done}."
        if undone := self.plan.undoes:
            done = f"undid {messages.listed(list(map(public_id, undone)))}: {done}"
        behind = f" {messages.DISK_IS_BEHIND}" if self.anchored_changes[0].change.file.in_buffer else ""
        return f"{done[0].upper()}{done[1:]}. Edit id: {self._public_id}.{behind}"

    def _cautions(self) -> list[messages.Caution]:
        """Returns the edit's warnings: the plan's own, broken syntax, recovered copies and others' changes.

        It also records the broken syntax for the editors.
        """
        cautions, session = list(self.plan.warnings), self._caller.session
        for change in self.plan.changes:
            file, lineage = change.file, change.file.document.lineage
            if faults := self._faults.get(file.path):
                cautions.append(
                    messages.syntax_broken(change.final.name, faults[0].lines, faults[0].message, len(faults))
                )
                if not self._style.dry_run:
                    moment = file.document.state.seed, lineage.version
                    record_breakages(self._caller.workspace, session.name, change.final.path, moment, faults)
            for path in (file.path, change.final.path):
                cautions += self._caller.workspace.recovery.kept.take_warning(path)
            if file.path in self._changed_by_others:
                places, version, authors = self._changed_by_others[file.path]
                cautions.append(
                    messages.changed_elsewhere(file.name, [lineage.follow(p, version) for p in places], authors)
                )
                session.changed_paths.pop(file.path, None)
        return cautions

    def _show(self, reply: Reply, auto_read: bool) -> list[results.FileDetails]:
        """Adds each file's diff and then the lines with new syntax errors, and returns the files' details."""
        kept_for_faults = min(reply.room // 4, FAULT_BYTES) if self._faults else 0
        reply.room -= kept_for_faults
        details, cuts = [], []
        for anchored in self.anchored_changes:
            file = anchored.change.file if self._style.dry_run else _landed(anchored.change)
            diff, cut_at = self._show_change(reply, file, anchored, auto_read or self._style.dry_run)
            if cut_at is not None:
                cuts.append(messages.more_rows(file.name, cut_at, self._style.dry_run))
            details.append(self._details(file, anchored, diff, reply))
        reply.room += kept_for_faults
        if not self._style.dry_run:
            self._show_faults(reply)
        if cuts:
            reply.close(cuts[0])
        return details

    def _show_change(
        self, reply: Reply, file: File, anchored: AnchoredChange, with_rows: bool
    ) -> tuple[str, int | None]:
        """Adds one file's change to the reply, as briefly as the caller wants.

        It returns the whole diff for the details, and the line at which the reply ran out of room, if it did.
        """
        style, output = self._style, self._caller.output
        if not _has_lines(anchored):
            return "", None
        brevity = Brevity.FULL if style.dry_run else output.brevity
        rows = DiffRows(reply, anchored, not style.dry_run, brevity, self._substituted_lines > MAX_SHOWN_SUBSTITUTIONS)
        is_abridged = brevity is Brevity.TERSE and self._places > MAX_TERSE_PLACES
        needs_name = with_rows and len(self.anchored_changes) > 1 and bool(rows.shown)
        cut_at, start = None, None
        if is_abridged:
            shown = rows.show_untyped(file, self._untyped_places_left) if with_rows else 0
            self._untyped_places_left -= shown
            if not shown:
                reply.heading(file)
        elif not reply.heading(file, always=needs_name):
            cut_at = rows.shown[0].delta.new_start if rows.shown and with_rows else None
        elif with_rows and style.shows_file:
            cut_at = rows.show_new_lines(range(file.document.text.line_count), "")
        elif with_rows:
            start, cut_at = reply.position(), rows.show()
        if start is not None and rows.is_whole:
            return reply.text(start), cut_at
        aside = Page(None, self._caller.budget, style.numbered)
        if output.has_details:
            DiffRows(aside, anchored, not style.dry_run, Brevity.FULL).show()
        return aside.text(), cut_at

    async def _nestings(self) -> list[str]:
        """Returns a sentence for each move or copy whose indentation has made it part of a function."""
        grammars, found = self._caller.workspace.grammars, []
        for change in self.plan.changes:
            if change.text and (arrivals := change.gist.arrivals):
                symbols = await grammars.in_thread(grammars.outline, change.final.path, change.text, arrivals) or []
                for line in arrivals:
                    around = [each for each in symbols if each.is_function and line in each.lines[1:]]
                    found += [messages.moved_into(printable(change.final.name), each.name) for each in around[-1:]]
        return list(dict.fromkeys(found))

    def _show_faults(self, reply: Reply) -> None:
        """Adds the first rows of each syntax error that the edit has brought in."""
        for change in self.plan.changes:
            file = _landed(change)
            faults = self._faults.get(change.file.path, [])[:MAX_FAULTS]
            if faults and reply.say(f"At fault in {printable(file.name)}:") and reply.heading(file):
                for fault in faults:
                    count = file.document.text.line_count
                    reply.rows(file.document, range(count)[fault.lines.start : fault.lines.stop][:MAX_FAULT_ROWS])

    def _details(self, file: File, anchored: AnchoredChange | None, diff: str, reply: Reply) -> results.FileDetails:
        """Returns one file's details. `anchored` is None for a file that did not change."""
        deltas = [delta for delta, _, _ in anchored.shown] if anchored else []
        first = deltas[0].new_start + 1 if deltas else None
        attempted, noops = self.plan.attempted.get(anchored.change.file.path if anchored else file.path, (1, 0))
        classification: results.Classification = "applied" if anchored else "noop"
        has_lines = _has_lines(anchored) if anchored else not file.obstacle
        has_tag = self._style.numbered and has_lines and file.exists
        changed_lines = None
        if deltas:
            last = max(deltas[-1].new_stop, deltas[-1].new_start + 1)
            changed_lines = results.LineRange(first=deltas[0].new_start + 1, last=last)
        details: results.FileDetails = {
            "path": anchored.change.final.path if anchored else file.path,
            "editId": self._public_id if anchored else None,
            "classification": classification,
            "diff": diff,
            "patch": anchored.patch if anchored else "",
            "firstChangedLine": first,
            "snapshotId": snapshot_id(file.document) if has_lines else None,
            "target": "buffer" if file.in_buffer else "disk",
            "metrics": {
                "edits_attempted": attempted,
                "edits_noop": noops,
                "warnings": len(reply.warnings),
                "classification": classification,
                "changed_lines": changed_lines,
                "added_lines": anchored.added if anchored else 0,
                "removed_lines": anchored.removed if anchored else 0,
            },
        }
        if has_tag:
            details["tag"] = file.document.tag(self._caller.session.name)
        return details


def _described(anchored: AnchoredChange) -> str:
    """Returns what a change did as a phrase, such as `edited a.py (+2 -1)`."""
    change = anchored.change
    name, counts = printable(change.file.name), f" (+{anchored.added} -{anchored.removed})"
    keeps_content = (change.raw, change.form) == (change.file.raw, change.file.form)
    match change.action:
        case Action.EDIT if keeps_content and change.mode is not None:
            return f"set the mode of {name} to {change.mode:o}"
        case Action.CREATE | Action.EDIT if change.form is not Form.FILE or change.file.form is not Form.FILE:
            return f"made {name} a {change.form.value}"
        case Action.CREATE:
            return f"created {name} ({messages.counted(anchored.added, 'line')})"
        case Action.EDIT:
            return f"edited {name}{counts}"
        case Action.RENAME:
            return f"renamed {name} to {printable(change.final.name)}{counts if change.hunks else ''}"
        case Action.DELETE:
            return f"deleted {name}"


def _landed(change: FileChange) -> File:
    """Returns the file as it is after the change."""
    return replace(change.final, document=change.file.document, raw=change.raw)


def _has_lines(anchored: AnchoredChange) -> bool:
    """Tells whether the file's document has the text that the change leaves, so that rows can be shown."""
    change = anchored.change
    return change.text is not None or (change.raw == change.file.raw and not change.file.obstacle)
