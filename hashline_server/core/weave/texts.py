"""What a file would hold with some hunks flipped, in the encoding and line endings that it has now."""

from collections.abc import Set
from functools import cached_property

from msgspec import structs

from hashline_server.core.text.encoding import Encoding
from hashline_server.core.text.text import body_of, ending_of, is_utf8
from hashline_server.core.weave.change import UNKNOWN, Change, FileState
from hashline_server.core.weave.model import Aspect, Gone, Hunk, Step, Weave
from hashline_server.core.weave.work import is_spent


class NotKept(Exception):
    """Lines would come back whose text the history does not have."""


class MixedEncodings(Exception):
    """Lines would come back from another encoding, and there is no telling what they mean in this one."""


class Supposed:
    """A file with these hunks flipped. `version` has its form and encoding, but no true fingerprint or line count."""

    def __init__(self, weave: Weave, flips: Set[Hunk]) -> None:
        self._weave, self._flips = weave, flips
        self.path = weave.path_with(flips)
        self.is_whole = any(hunk.aspect is Aspect.WHOLE or hunk.changes_encoding for hunk in flips)
        self.version = weave.version
        going = sorted((hunk for hunk in flips if hunk.is_on), key=lambda hunk: -hunk.time)
        coming = sorted((hunk for hunk in flips if not hunk.is_on), key=lambda hunk: hunk.time)
        # A later change of the whole file that stays on has the last word on what the file is.
        since = max((hunk.time for hunk in weave.hunks[Aspect.WHOLE] if hunk.is_on and hunk not in flips), default=-1)
        for hunk in going + coming:
            if hunk.aspect is not Aspect.WHOLE or hunk.time > since:
                self._take_traits_from(hunk)

    def raw(self) -> bytes | None:
        """Gives the file's bytes, or None if there would be no file. Raises NotKept or MixedEncodings."""
        if not self.version.exists:
            return None
        lines, position = list[bytes](), 0
        for start, stop, revealed in self._weave.differences(self._flips):
            lines += self._weave.lines[position:start]
            for gone in revealed:
                lines += self.in_todays_form(gone)
            position = stop
        lines += self._weave.lines[position:]
        if not self.version.is_text:
            return b"".join(lines)
        if (raw := self.version.encoding.to_bytes(text_of(lines, self.version))) is None:
            raise MixedEncodings
        return raw

    def in_todays_form(self, gone: Gone) -> list[bytes]:
        """Gives lines that come back, allowing for an encoding that was named or endings that were converted since."""
        lines, change = gone.lines, gone.change
        if UNKNOWN in lines:
            raise NotKept
        if not self.version.is_text:
            return lines
        then, now = _encoding_of_lines(change.before), _encoding_of_lines(self.version)
        if then and now and then != now:
            try:
                lines = [Encoding(now).to_utf8(Encoding(then).from_utf8(line)) for line in lines]
            except UnicodeError:
                raise MixedEncodings from None
        elif (
            then != now and not (data := b"".join(lines)).isascii() and not is_utf8(data + b"".join(self._weave.lines))
        ):
            raise MixedEncodings
        ending_then = change.after.ending or change.before.ending
        is_converted = ending_then not in (b"", self.version.ending, self._ending)
        is_converted |= _is_in_an_editor(change) or any(change is each for each in self._swept_along)
        # An editor's lines have no ending of their own to keep, even where the file's endings are mixed.
        if (change.before.is_unsaved and self._ending) or (is_converted and self._has_one_ending):
            lines = [body_of(line) + self._ending if ending_of(line) else line for line in lines]
        return lines

    def converted_lines(self) -> dict[int, bytes]:
        """Gives, by number, the lines written since a conversion of endings that is flipped, with their new endings."""
        conversion = [hunk.time for hunk in self._flips if hunk.converts_endings]
        if not conversion or self._ending == self.version.ending or not self._has_one_ending:
            return {}
        weave, since = self._weave, min(conversion)
        return {
            number: body_of(weave.lines[number]) + self._ending
            for run, start in zip(weave.runs, weave.starts(), strict=False)
            if not run.gone and run.writer and run.writer.time > since and run.shows_with(self._flips)
            for number in range(start, start + run.size)
            if ending_of(weave.lines[number])
        }

    @cached_property
    def _is_whole_by_step(self) -> dict[Step, bool]:
        """Tells, of each step that the flips take back, whether they take back all of it. The latest comes first."""
        acts = sorted((hunk.acts[-1] for hunk in self._flips), reverse=True)
        steps = dict.fromkeys(act.step for act in acts)
        return {
            step: all(act.hunk in self._flips or not act.stands or is_spent(act.hunk) for act in step.acts)
            for step in steps
        }

    @cached_property
    def _ending(self) -> bytes:
        """Gives the file's line ending, which goes back only with the whole of the change that converted it."""
        ending = self.version.ending
        for change in (step.change for step, is_whole in self._is_whole_by_step.items() if is_whole):
            if change.after.ending == ending and change.before.ending and not _is_in_an_editor(change):
                ending = change.before.ending
        return ending

    @cached_property
    def _swept_along(self) -> list[Change]:
        """Gives the changes of which some layout, but not all, goes with other work. Their line endings stay."""
        steps = self._is_whole_by_step
        with_layout = {hunk.acts[-1].step for hunk in self._flips if hunk.is_layout}
        return [step.change for step in with_layout if not steps[step]] if len(steps) > 1 else []

    @cached_property
    def _has_one_ending(self) -> bool:
        return set(map(ending_of, self._weave.lines)) - {b""} == {self.version.ending}

    def _take_traits_from(self, hunk: Hunk) -> None:
        """Takes on the form, mode, encoding or final newline that the file has once this hunk is flipped."""
        change = hunk.step.change
        side = change.before if hunk.is_on else change.after
        if hunk.aspect is Aspect.WHOLE:
            self.version = side
        elif hunk.aspect is Aspect.MODE:
            encoding = side.encoding if hunk.changes_encoding else self.version.encoding
            self.version = structs.replace(self.version, mode=side.mode, encoding=encoding)
        elif change.before.is_unended != change.after.is_unended and hunk.id.number == len(change.splices or []) - 1:
            self.version = structs.replace(self.version, is_unended=side.is_unended)


def text_of(lines: list[bytes], version: FileState) -> bytes:
    """Gives a text of these lines, each with an ending, but for the last if the version is unended."""
    ending = version.ending or b"\n"
    ended = [line if line.endswith((b"\n", b"\r")) else line + ending for line in lines]
    if ended and version.is_unended:
        ended[-1] = body_of(ended[-1]) or ended[-1]
    return b"".join(ended)


def _is_in_an_editor(change: Change) -> bool:
    """Tells whether a change leads to or from an editor's text. That is kept with LF, whatever the file's ending is."""
    return change.before.is_unsaved or change.after.is_unsaved


def _encoding_of_lines(version: FileState) -> str | None:
    """Gives None if they are known to be Unicode."""
    return None if version.is_unsaved or version.encoding.bom else version.encoding.name
