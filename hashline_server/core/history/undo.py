"""Takes back acts of some files' weaves, as one change.

    the edit      -return 0   +return sum(items)        at line 2
    since         ten lines were added above
    the undo      -return sum(items)   +return 0        at line 12, and `return 0` has its old anchor again

Acts are taken back in units, each whole or not at all. Only the sum is written.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from hashline_server.core import messages
from hashline_server.core.history.names import FileId
from hashline_server.core.history.restored_lines import moved_anchors, replacements_for
from hashline_server.core.planning.file import File, Form
from hashline_server.core.planning.plan import FileChange
from hashline_server.core.text.encoding import encode
from hashline_server.core.text.text import Text
from hashline_server.core.weave import ties
from hashline_server.core.weave.change import UNKNOWN, Change, FileState
from hashline_server.core.weave.model import Act, Aspect, Hunk, Step, Weave
from hashline_server.core.weave.texts import MixedEncodings, Supposed

BY_COMMANDS = ("shell", "git")  # After `ln -f`, writing into a file would change another.

Unit = Mapping[Weave, Sequence[Act]]


@dataclass
class Blocked(Exception):
    """These acts cannot be taken back. `by` are the steps in their way, latest first."""

    weave: Weave
    acts: Sequence[Act]
    by: list[Step]
    taken_path: str | None = None  # The name that the file would get back, if another file has it.


class Undoing:
    """Collects in `flips` the hunks that an undo must switch, and turns them into changes of files.

    `files` has the name of each weave's file, and the names that it may get back.
    """

    def __init__(self, files: Mapping[str, File]) -> None:
        for file in files.values():
            file.require_known()
        self.flips: dict[Weave, set[Hunk]] = {}
        self._files = files
        self._holders = Counter(path for path, file in files.items() if file.exists)  # How many files have each name.

    def take_back_all(self, units: Iterable[Unit]) -> list[Blocked]:
        """Takes back what can be, and gives the reasons for the rest. The newest should come first."""
        left = list(units)
        while True:
            blocked = [(unit, reason) for unit in left if (reason := self._attempt(unit))]
            if len(blocked) in (0, len(left)):
                return [reason for _, reason in blocked]
            left = [unit for unit, _ in blocked]  # An older unit may have freed a name that they need.

    def is_reversed(self, weave: Weave, act: Act) -> bool:
        """Tells whether the flips so far take this act back."""
        return act.hunk.is_on_with(self.flips.get(weave, set())) != act.turns_on

    def changes(self, displaced: Mapping[Weave, FileId]) -> tuple[list[FileChange], list[Change]]:
        """Gives what to write and, where files take each other's names, what the history must record in its place.

        `displaced` has the deleted files whose names others have taken. Raises Refusal if lines cannot be written in
        their file's encoding.
        """
        results = {weave: Supposed(weave, flips) for weave, flips in self.flips.items() if flips}
        arriving = {result.path: weave for weave, result in results.items() if result.version.exists}
        leaving = {weave.path_with(): weave for weave in results if weave.version.exists}
        found = []
        for path, weave in list(leaving.items()):
            destination = results[weave].path
            if arriving.get(destination) is not weave:
                continue
            if destination == path or (path not in arriving and not self._files[destination].exists):
                found.append(self._change_of(weave, results[weave], path, destination))
                del leaving[path], arriving[destination]
        by_name = [self._arrival(path, weave, results[weave]) for path, weave in arriving.items()]
        by_name += [
            self._removal(path, weave, results[weave]) for path, weave in leaving.items() if path not in arriving
        ]
        movers = {weave for path, weave in arriving.items() if path != weave.path_with() or weave in displaced}
        entangled = movers | {each[path] for path in arriving.keys() & leaving.keys() for each in (arriving, leaving)}
        paths = {path for each in (arriving, leaving) for path, weave in each.items() if weave in entangled}
        found += [replace(change, is_recorded=change.file.path not in paths) for change in by_name]
        recorded = [
            self._recorded(weave, results[weave], displaced.get(weave)) for weave in results if weave in entangled
        ]
        return [change for change in found if _has_effect(change)], recorded

    def _attempt(self, unit: Unit) -> Blocked | None:
        """Adds the flips that take back one unit. If something is in its way, it adds none, and gives the reason.

        Later work can be in the way, and so can another file that has the name which one of the unit's would get back.
        """
        added: dict[Weave, set[Hunk]] = {}
        moved = Counter[str]()
        reason = None
        for weave, acts in unit.items():
            flips = self.flips.setdefault(weave, set())
            is_of_lines = all(act.hunk.aspect is Aspect.LINES for act in acts)
            moved.subtract([] if is_of_lines else _held_name(weave, flips))
            added[weave], blockers = ties.add_layout(weave, (act.hunk for act in acts), flips)
            moved.update([] if is_of_lines else _held_name(weave, flips))
            if blockers or _lacks_text(added[weave], flips):
                reason = Blocked(weave, acts, _steps_of(blockers))
                break
        for path in [] if reason else [path for path, count in moved.items() if count > 0]:
            if path not in self._files or self._holders[path] + moved[path] > 1:
                weave = next(weave for weave in unit if weave.path_with(self.flips[weave]) == path)
                reason = Blocked(weave, unit[weave], [], path)
        if reason:
            for weave, hunks in added.items():
                self.flips[weave] -= hunks
        else:
            self._holders.update(moved)
        return reason

    def _change_of(self, weave: Weave, result: Supposed, path: str, destination: str) -> FileChange:
        """Gives the change of a file that exists both before and after."""
        file, flips = self._files[path], self.flips[weave]
        change = FileChange(file, file.raw, form=file.form, switches=[hunk.id for hunk in flips])
        change = replace(change, replaces=any(hunk.step.maker.kind in BY_COMMANDS for hunk in flips))
        if destination != path:
            change = replace(change, destination=self._files[destination], spare_folders=_new_folders(flips))
        if any(map(_changes_mode, flips)) and (result.version.form, result.version.mode) != (file.form, file.mode):
            change = replace(change, mode=result.version.mode)
        try:
            if result.is_whole:
                return replace(change, raw=result.raw(), form=result.version.form or Form.FILE)
            if not (hunks := replacements_for(weave, flips, result, file.document) if file.has_rows else []):
                return change
        except MixedEncodings:
            raise messages.would_mix_encodings_by_undo(file.name) from None
        text = file.document.text.splice(hunks)
        raw, moved = encode(file.name, text, file.encoding), moved_anchors(hunks, file.document)
        return replace(change, raw=raw, text=text, hunks=hunks, rewritten=moved)

    def _arrival(self, path: str, weave: Weave, result: Supposed) -> FileChange:
        """Gives the change of a name that a file takes. Where files swap names, each name just gets its bytes."""
        file = self._files[path]
        try:
            raw = result.raw()
        except MixedEncodings:
            raise messages.would_mix_encodings_by_undo(file.name) from None
        attributes = next((step.change.attributes for step in weave.steps[::-1] if step.change.attributes), None)
        switches = [hunk.id for hunk in self.flips[weave]]
        form, mode = result.version.form or Form.FILE, result.version.mode
        return FileChange(file, raw, attributes=attributes, form=form, mode=mode, switches=switches, replaces=True)

    def _recorded(self, weave: Weave, result: Supposed, displaced: FileId | None) -> Change:
        """Gives one file's own part in an exchange of names. It has no order yet."""
        path, raw, version = weave.path_with(), result.raw(), result.version
        text = (
            Text(version.encoding.to_utf8(raw[len(version.encoding.bom) :]))
            if raw is not None and version.is_text
            else None
        )
        after = FileState.of(raw, text, version.encoding, version.form or Form.FILE, version.mode)
        change = Change(result.path if after.exists else path, weave.version, after)
        change.content = self._files[path].raw if weave.version.exists else None
        change.renamed_from = displaced.as_source if displaced else path if change.path != path else None
        change.switches = [hunk.id for hunk in self.flips[weave] if after.exists or hunk.aspect is not Aspect.NAME]
        return change

    def _removal(self, path: str, weave: Weave, result: Supposed) -> FileChange:
        """Gives the change that frees a name, whose file is deleted or goes to another name."""
        flips = self.flips[weave]
        switches = [] if result.version.exists else [hunk.id for hunk in flips if hunk.aspect is not Aspect.NAME]
        replaces = any(hunk.step.maker.kind in BY_COMMANDS for hunk in flips)
        return FileChange(
            self._files[path], None, spare_folders=_new_folders(flips), switches=switches, replaces=replaces
        )


def _changes_mode(hunk: Hunk) -> bool:
    before, after = hunk.step.change.before, hunk.step.change.after
    return hunk.aspect in (Aspect.MODE, Aspect.WHOLE) and (before.form, before.mode) != (after.form, after.mode)


def _held_name(weave: Weave, flips: set[Hunk]) -> list[str]:
    """Gives the name that a file would have with these flips, in a list that is empty if it would not exist."""
    result = Supposed(weave, flips)
    return [result.path] if result.version.exists else []


def _lacks_text(hunks: set[Hunk], flips: set[Hunk]) -> bool:
    """Tells whether these flips would bring back lines whose bytes the history does not have."""
    runs = (run for hunk in hunks for run in (*hunk.written, *hunk.removed))
    return any(run.gone and UNKNOWN in run.gone.lines and run.shows_with(flips) for run in runs)


def _steps_of(blockers: set[Hunk]) -> list[Step]:
    """Gives the steps that last switched these hunks, latest first."""
    return list(dict.fromkeys(act.step for act in sorted((hunk.acts[-1] for hunk in blockers), reverse=True)))


def _new_folders(flips: set[Hunk]) -> list[str]:
    """Gives the folders that were made for the file, by the hunks that are switched or by undos of them."""
    acts = (act for hunk in sorted(flips, key=lambda hunk: -hunk.time) for act in hunk.acts[::-1])
    return list(dict.fromkeys(folder for act in acts for folder in act.step.change.new_folders))


def _has_effect(change: FileChange) -> bool:
    """Tells whether a change needs to be written.

    Lines that only change places with their duplicates count too, since the weave must have the switch.
    """
    is_same = (change.raw, change.form) == (change.file.raw, change.file.form)
    return not is_same or bool(change.hunks) or change.destination is not None or change.mode is not None
