"""A batch, its files and what its session has seen, to a plan or a refusal. Nothing is changed."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import assert_never

from hashline_server.core import messages
from hashline_server.core.identity.anchors import NONE
from hashline_server.core.planning.drafts import Draft
from hashline_server.core.planning.evidence import op_key_of
from hashline_server.core.planning.file import File
from hashline_server.core.planning.growth import Growth, TooLarge
from hashline_server.core.planning.hunks import NewLine
from hashline_server.core.planning.plan import Plan
from hashline_server.core.planning.substitutions import Matches, objections
from hashline_server.core.requests.batch import Batch, Delete, Indent, Op, Paste, Put, Rename, Substitute, Take, Write
from hashline_server.core.requests.patch_language import UNNAMED_REGISTER
from hashline_server.core.text.structure import Grammars
from hashline_server.core.text.text import is_utf8
from hashline_server.protocol.codes import Code
from hashline_server.protocol.refusal import Refusal


class Planner:
    """Plans one batch, whose paths are the keys of `files`.

    `echoes` has the `first_rows_in` those contents that the session was served in any file. `repeats` has the path
    and key of each operation that was refused before, and comes again.
    """

    def __init__(
        self,
        batch: Batch,
        files: Mapping[str, File],
        session: str,
        registers: Mapping[str, list[bytes]],
        grammars: Grammars,
        echoes: Collection[str],
        warnings: Iterable[messages.Caution],
        repeats: Collection[tuple[str, str]],
    ) -> None:
        self._batch, self._files, self._echoes = batch, files, echoes
        self._plan = Plan([], warnings=list(warnings))
        self._growth = Growth()
        self._drafts = {
            path: Draft(
                files[path], session, batch.tags.get(path), batch.verbatim, grammars, self._plan.warnings, self._growth
            )
            for path in dict.fromkeys(op.path for op in batch.ops)
        }
        self._kept_registers, self._repeats = registers, repeats
        self._taken: dict[str, tuple[File, list[NewLine]]] = {}
        self._unnamed_cuts = 0
        self._destinations: dict[str, Op] = {}
        self._folders: dict[str, Op] = {}  # Those above the destinations.
        self._failures: list[tuple[Op, Refusal]] = []

    def plan(self) -> Plan:
        """Raises one Refusal that names every operation which failed."""
        self._substitute()
        self._indent()  # Before any line is carried off.
        for op in self._batch.ops:
            with self._blaming(op):
                self._add(op, self._drafts[op.path])
        for draft in self._drafts.values():
            conflicts = draft.conflicts()
            self._failures += conflicts
            for index, piece in enumerate([] if conflicts else draft.pieces):
                with self._blaming(piece.op):
                    draft.mend_boundary(index)
        if self._failures:
            order = {id(op): index for index, op in enumerate(self._batch.ops)}
            self._failures.sort(key=lambda failure: order[id(failure[0])])
            op_keys: dict[str, list[str]] = {}
            for op, _ in self._failures:
                op_keys.setdefault(op.path, []).append(op_key_of(op))
            raise messages.failed_edits([(op.origin, refusal) for op, refusal in self._failures], op_keys)

        counts = Counter(path for path, _ in {(op.path, op.origin) for op in self._batch.ops})
        named = {op.path for op in self._batch.ops if not (isinstance(op, Substitute) and op.glob)}
        for path, draft in self._drafts.items():
            if change := draft.finish():
                self._plan.changes.append(change)
            elif path in named or draft.pieces:
                self._plan.unchanged.append(draft.file)
            self._plan.addressed[path] = draft.pieces[0].lines if draft.pieces else range(0)
            self._plan.attempted[path] = (counts[path], min(draft.noops, counts[path]) if change else counts[path])
        return self._plan

    @contextmanager
    def _blaming(self, op: Op) -> Iterator[None]:
        """Collects a Refusal as this operation's failure, so that planning can go on. TooLarge ends it."""
        try:
            yield
        except Refusal as refusal:
            self._failures.append((op, refusal))
        except TooLarge as too_large:
            raise messages.failed_edits([(op.origin, too_large.refusal)]) from None

    def _substitute(self) -> None:
        """Finds the matches of every substitution, and makes those to which there is no objection."""
        edits: dict[str, list[Matches]] = {}
        for op in self._batch.ops:
            if isinstance(op, Substitute) and not (op.glob and _is_beyond_globs(self._files[op.path])):
                with self._blaming(op):
                    is_repeat = (op.path, op_key_of(op)) in self._repeats
                    search = self._drafts[op.path].search(op, is_repeat)
                    edits.setdefault(op.origin, []).append(search)
        for op in self._batch.ops:
            if isinstance(op, Substitute) and op.glob and op.origin not in edits:
                edits[op.origin] = []
                self._failures.append((op, messages.no_match(f"the files of {op.glob}", op.pattern.old)))
        for searches in filter(None, edits.values()):
            if refused := objections(searches):
                self._failures += refused
            else:
                for search in searches:
                    self._drafts[search.op.path].reworks.add_hits(search.op, search.hits)
        for draft in self._drafts.values():
            self._failures += draft.reworks.make_substitutions()

    def _indent(self) -> None:
        """Measures every indent before it makes the first, so that too many are refused at once."""
        measured = []
        for op in self._batch.ops:
            if isinstance(op, Indent):
                with self._blaming(op):
                    measured.append((op, *self._drafts[op.path].measure_indent(op)))
        for op, lines, unit in measured:
            with self._blaming(op):
                self._drafts[op.path].indent(op, lines, unit)

    def _add(self, op: Op, draft: Draft) -> None:
        """Hands one operation to its file's draft. Substitutions and indents have been made before."""
        if isinstance(op, Substitute | Indent):
            return
        if isinstance(op, Take):
            self._taken[op.register] = draft.file, []  # If it fails, its paste must not be blamed too.
        if not draft.file.is_loaded:
            draft.file.require_text()
        match op:
            case Put(content=Paste(register)):
                draft.put(op, self._paste(register, draft))
            case Put():
                draft.put(op)
            case Take(register=register):
                self._unnamed_cuts += register == UNNAMED_REGISTER
                self._taken[register] = draft.file, (lines := draft.take(op))
                if register.startswith("@"):
                    self._plan.registers[register] = op.path, [line.text for line in lines]
            case Write():
                self._reserve_path(op, op.path)
                draft.mistakes.refuse_echoed_output(op.content.encode(), self._echoes)
                draft.write(op)
            case Delete():
                draft.delete(op)
            case Rename():
                self._reserve_path(op, op.destination)
                draft.rename(op, self._files[op.destination])
            case _:
                assert_never(op)

    def _reserve_path(self, op: Op, path: str) -> None:
        """Refuses a second operation that would write or rename to the same path, or to one above or below it."""
        if (rival := self._destinations.setdefault(path, op)) is not op:
            raise messages.overlap(rival.origin)
        folders = [path[:end] for end, sign in enumerate(path) if sign == "/"]
        self._folders.update(dict.fromkeys(folders, op))
        if rivals := list(filter(None, [self._folders.get(path), *map(self._destinations.get, folders)])):
            raise messages.file_and_folder(rivals[0].origin)

    def _paste(self, register: str, draft: Draft) -> list[NewLine]:
        """Returns a register's lines for one paste. They keep their anchors only if they move within their file."""
        if register == UNNAMED_REGISTER:
            if self._unnamed_cuts > 1:
                raise messages.ambiguous_paste()
            self._unnamed_cuts = 0
        source = None
        if register in self._taken:
            source, lines = self._taken[register]
        elif register in self._kept_registers:
            lines = list(map(NewLine, self._kept_registers[register]))
        else:
            raise messages.unknown_register(register)
        self._growth.add(draft.file, sum(len(line.text) for line in lines), len(lines))
        copies = [NewLine(line.text, NONE, line.seen) for line in lines]
        if source is draft.file:
            self._taken[register] = source, copies  # Only the first paste is the same lines, moved.
            return lines
        data = b"\n".join([line.text for line in lines])
        if is_utf8(data):
            draft.mistakes.check_encoding([data], range(0))
        elif draft.file.document.text.is_utf8 and not self._batch.verbatim:
            raise messages.would_mix_encodings(source.name if source else f"The text in {register}")
        return copies


def _is_beyond_globs(file: File) -> bool:
    """Tells whether a substitution by glob skips a file, as one that is missing, protected or not text.

    A text file that cannot be read just now is not skipped, since that would leave a rename half done.
    """
    return file.obstacle.code in (Code.E_NOT_TEXT, Code.E_PROTECTED) if file.obstacle else not file.exists
