"""Adds a change to a weave, whatever route it took.

An undo switches the hunks that it names. Text that git or a person has restored, or with which an agent takes back
its own edit or wipe, is a switch too (`restoring.py`). Every other splice becomes a new hunk.
"""

from functools import partial

from msgspec import structs

from hashline_server.core.identity.look_alikes import equal_runs
from hashline_server.core.layout.origins import origins
from hashline_server.core.text.text import body_of
from hashline_server.core.weave import ties
from hashline_server.core.weave.change import UNKNOWN, Change, Clash, FileState, Splice, bodies_of, spliced
from hashline_server.core.weave.clashes import runs_replaced_in, supersede, supersede_by_rivals
from hashline_server.core.weave.hunks import Authors, new_hunk, replace_runs, runs_covered_by
from hashline_server.core.weave.model import Aspect, Hunk, LineRun, Maker, Step, Weave
from hashline_server.core.weave.moves import Line, moves_in
from hashline_server.core.weave.restoring import restored_by
from hashline_server.core.weave.sides import Returning, in_order, returning_in, untouched_by
from hashline_server.core.weave.sorting import sorting_moves, weave_moves
from hashline_server.core.weave.texts import Supposed


def add(weave: Weave, change: Change, maker: Maker, new_lines: list[bytes] | None = None) -> None:
    """Weaves in one change, as switches of old hunks where it brings back an earlier text, and else as new hunks.

    The weave must show the change's `before`. `new_lines` are those of a file that changed as a whole, if known.
    """
    step = Step(change, maker, len(weave.acts))
    weave.steps.append(step)
    _take_old_lines(weave, change)
    if not _switch_as_told(weave, step):
        if change.renamed_from and change.path != weave.path_with():
            _rename(weave, step)
        if change.splices is not None and _changes_mode(change):
            new_hunk(weave, step, Aspect.MODE)
        is_restored = _return_to_known_text(weave, step)
        if not (is_restored or _return_changed(weave, step, new_lines)) and not _encode_anew(weave, step, new_lines):
            _weave_content(weave, step)
    if new_lines is not None:
        weave.lines = list(new_lines)
    weave.version = change.after
    weave.versions[change.after.fingerprint] = len(weave.acts)


def _take_old_lines(weave: Weave, change: Change) -> None:
    """Copies the lines that a change removes into the weave, which may have other endings for them, or no text."""
    if change.content is not None and len(lines := change.before.lines_in(change.content)) == len(weave.lines):
        weave.lines = lines
    for splice in change.splices or []:
        if splice.old:
            weave.lines[splice.start : splice.stop] = splice.old


def _changes_mode(change: Change) -> bool:
    modes = change.before.mode, change.after.mode
    return None not in modes and modes[0] != modes[1]


def _switch_as_told(weave: Weave, step: Step) -> bool:
    """Switches an undo's hunks, unless that would not give its text, as when the history has lost some of them."""
    change = step.change
    flips = {weave.by_id[each] for each in change.switches if each in weave.by_id}
    if not flips or len(flips) < len(change.switches) or weave.path_with(flips) != change.path:
        return False
    supposed = weave.lines_with(flips)
    actual = supposed if change.splices is None else spliced(weave.lines, change.splices)
    if len(supposed) != change.after.line_count or (supposed != actual and bodies_of(supposed) != bodies_of(actual)):
        return False
    _switch(weave, step, flips, actual)
    return True


def _rename(weave: Weave, step: Step) -> None:
    """A name that git or a person gives back is a switch, as restored text is."""
    if step.maker.restores and (flips := weave.flips_back_to_name(step.change.path)):
        weave.switch(flips, step, {})
    else:
        new_hunk(weave, step, Aspect.NAME)


def _return_to_known_text(weave: Weave, step: Step) -> bool:
    """Switches hunks so as to give a text that the file has had before. Tells whether the change was one."""
    change = step.change
    time = weave.versions.get(change.after.fingerprint)
    has_same_lines = change.splices == [] or change.after.fingerprint == change.before.fingerprint
    if time is None or has_same_lines or _is_encoded_anew(step):
        return False
    flips = {hunk for hunk in weave.flips_back_to(time) if hunk.has_content}
    # An agent that removes a file brings back no text.
    if not (step.maker.restores or change.after.exists) or not all(_may_return(step.maker, hunk) for hunk in flips):
        return False
    if change.splices and change.is_kept:
        # Hunks that have cancelled each other since that time, at places which this leaves alone, stay as they are.
        fewer, numbers = _restored_in(weave, step, may_split=True)
        flips = fewer if len(numbers) == len(change.splices) else flips
    lines = weave.lines_with(flips)
    if len(lines) != change.after.line_count:
        return False  # The same bytes have been read in another encoding.
    _switch(weave, step, flips, spliced(weave.lines, change.splices) if change.splices and change.is_kept else lines)
    return True


def _return_changed(weave: Weave, step: Step, new_lines: list[bytes] | None) -> bool:
    """Takes a file that comes back with most of its lines for the file that went.

    Git or a person may bring it back, as by a pop onto a newer commit. So may a command of the agent that removed it.
    """
    change, maker = step.change, step.maker
    if change.before.exists or not new_lines or not change.after.is_text:
        return False
    removal = next((each for each in reversed(weave.steps[:-1]) if each.change.before.exists), None)
    if not removal or not (maker.restores or (removal.maker.agent == maker.agent and not maker.is_exact)):
        return False
    flips = {hunk for hunk in weave.flips_back_to(removal.first_act) if hunk.has_content}
    old_lines = weave.lines_with(flips)
    is_alike = removal.change.before.encoding == change.after.encoding
    if not is_alike or (splices := _splices_if_alike(old_lines, new_lines)) is None:
        return False
    _switch(weave, step, flips, old_lines)
    _weave_splices(weave, step, dict(enumerate(splices)), {})
    return True


def _encode_anew(weave: Weave, step: Step, new_lines: list[bytes] | None) -> bool:
    """Takes a text that was saved in another encoding, or gained or lost its BOM, for the same lines."""
    if not _is_encoded_anew(step) or not new_lines or (splices := _splices_if_alike(weave.lines, new_lines)) is None:
        return False
    new_hunk(weave, step, Aspect.MODE)
    _weave_splices(weave, step, dict(enumerate(splices)), {})
    return True


def _is_encoded_anew(step: Step) -> bool:
    """Tells whether another program has saved the text in another encoding."""
    before, after = step.change.before, step.change.after
    is_observed = bool(step.maker.entry) and not step.maker.is_exact
    return (
        is_observed
        and step.change.splices is None
        and before.is_text
        and after.is_text
        and before.encoding != after.encoding
    )


def _splices_if_alike(old: list[bytes], new: list[bytes]) -> list[Splice] | None:
    """Gives None unless the two have at least half their lines in common."""
    runs = [(0, 0, len(old))] if old == new else equal_runs(old, new)
    if 4 * sum(size for _, _, size in runs) < len(old) + len(new) or UNKNOWN in new:
        return None
    return _splices_around(runs, old, new)


def _splices_around(runs: list[tuple[int, int, int]], old: list[bytes], new: list[bytes]) -> list[Splice]:
    """Gives the splices that keep only these runs, each of which has its old line, its new line and its size."""
    splices, old_next, new_next = [], 0, 0
    for was, now, size in [*runs, (len(old), len(new), 0)]:
        if (was, now) != (old_next, new_next):
            splices.append(Splice.of(old_next, old[old_next:was], new[new_next:now]))
        old_next, new_next = was + size, now + size
    return splices


def _switch(weave: Weave, step: Step, flips: set[Hunk], lines: list[bytes]) -> None:
    """Flips hunks as acts of this step, after which the file has these lines."""
    splices = step.change.splices or []
    anchors = {splice.start + at: anchor for splice in splices for at, anchor in enumerate(splice.anchors)}
    _take_endings_of_old_lines(weave, splices, flips)
    weave.switch(flips, step, anchors)
    weave.lines = lines


def _take_endings_of_old_lines(weave: Weave, splices: list[Splice], flips: set[Hunk]) -> None:
    """Gives the lines that a switch will hide the endings of the equal lines that its splices remove.

    A diff may have drawn a splice a little off the hunk, whose lines may still end as an editor's text had them.
    """
    removed = {line for splice in splices for line in splice.old}
    by_body = {body_of(line): line for splice in splices for line in splice.old}
    for start, stop, _ in weave.differences(flips) if removed else []:
        hidden = weave.lines[start:stop]
        weave.lines[start:stop] = [line if line in removed else by_body.get(body_of(line), line) for line in hidden]


def _weave_content(weave: Weave, step: Step) -> None:
    """Weaves in a change of the file's bytes: as one hunk if it is of the whole file, and else splice by splice."""
    change = step.change
    if change.splices is None:
        whole = Splice(0, len(weave.lines), change.after.line_count)
        hunk = new_hunk(weave, step, Aspect.WHOLE, whole)
        for run in weave.runs:
            ties.rest(hunk, None if run.gone else run.writer, is_heir=True)
        replace_runs(weave, hunk, whole, range(len(weave.runs)), [hunk] * whole.added)
        return
    clashes = [(clash, runs_replaced_in(weave, clash)) for clash in change.clashes]
    moves = moves_in(change.splices, weave.lines)
    restored = _switch_what_is_restored(weave, step, may_split=not moves) if change.is_kept else set()
    splices, growth = {}, 0
    for number, splice in enumerate(change.splices):
        if number in restored:
            growth += splice.added - splice.removed
        elif splice.removed or splice.added:
            splices[number] = structs.replace(splice, start=splice.start + growth) if growth else splice
    woven = change.splices
    if step.maker.restores and change.is_kept and (returning := returning_in(weave, splices.values())).flips:
        woven = _return_as_a_side(weave, step, returning, list(splices.values()))
    else:
        _weave_splices(weave, step, splices, {} if restored else moves)
    for clash, runs in clashes:
        supersede(step, woven, clash, runs)


def _return_as_a_side(weave: Weave, step: Step, returning: Returning, whole: list[Splice]) -> list[Splice]:
    """Switches on work that is back as a side of a conflict. Weaves in the rest of `whole`, and gives its splices."""
    new, untouched = spliced(weave.lines, whole), untouched_by(weave, whole)
    weave.switch(returning.flips, step, {})
    old, starts = weave.lines, dict(zip(weave.runs, weave.starts(), strict=False))
    kept, old_next, new_next = list[tuple[int, int, int]](), 0, 0
    for was, now, size in [*in_order(starts, returning.lines, untouched), (len(old), len(new), 0)]:
        between = equal_runs(old[old_next:was], new[new_next:now])
        kept += [*((old_next + one, new_next + other, count) for one, other, count in between), (was, now, size)]
        old_next, new_next = was + size, now + size
    splices = _splices_around(kept, old, new)
    _weave_splices(weave, step, dict(enumerate(splices)), {})
    weave.lines = new
    supersede_by_rivals(returning.flips)
    for run in returning.replaced:
        supersede(step, splices, Clash(starts[run], starts[run], []), [run])
    return splices


def _switch_what_is_restored(weave: Weave, step: Step, may_split: bool) -> set[int]:
    """Switches the hunks whose text some splices bring back, and gives the numbers of those splices.

    If not `may_split`, it takes all of the splices or none. Where lines have moved, a copy may only look restored.
    """
    flips, numbers = _restored_in(weave, step, may_split)
    if flips:
        splices = step.change.splices or []
        _switch(weave, step, flips, spliced(weave.lines, [splices[number] for number in sorted(numbers)]))
    return numbers


def _may_flip(maker: Maker, hunk: Hunk) -> bool:
    """Tells whether a maker's text may count as a switch of this hunk. An agent's does if it takes back its own act."""
    last = hunk.acts[-1].step.maker
    is_own = (last.agent == maker.agent and not last.is_undo) or (hunk.is_on and hunk.agent == maker.agent)
    return maker.restores or is_own


def _may_return(maker: Maker, hunk: Hunk) -> bool:
    """Tells the same for a return to a file's very bytes, by which a command may take back any agent's git command."""
    last = hunk.acts[-1].step.maker
    return _may_flip(maker, hunk) or (maker.is_command and last.is_command and last.restores)


def _restored_in(weave: Weave, step: Step, may_split: bool) -> tuple[set[Hunk], set[int]]:
    """Gives the hunks that a step may be taken to switch, and the numbers of the splices that those explain."""
    maker, splices = step.maker, step.change.splices or []

    flips, numbers = set[Hunk](), set[int]()
    for found in restored_by(weave, splices, partial(_may_flip, maker), maker.is_exact, may_split):
        # Lines are compared without their endings, and an undo must give back the final newline too.
        ending_like = step.change.after if found.splices.stop == len(splices) else step.change.before
        ends_rightly = Supposed(weave, found.flips).version.is_unended == ending_like.is_unended
        if ends_rightly and not ties.in_the_way(weave, found.flips, found.flips | flips):
            flips |= found.flips
            numbers.update(found.splices)
    return flips, numbers


def _weave_splices(weave: Weave, step: Step, splices: dict[int, Splice], moves: dict[Line, Line]) -> None:
    """Makes new hunks of these splices, each by its number in the change. `moves` are the lines moved among them."""
    if not splices:
        return
    indexes = weave.cut(line for splice in splices.values() for line in (splice.start, splice.stop))
    covered = {number: runs_covered_by(weave, splice, indexes) for number, splice in splices.items()}
    with_moves = {line.splice for pair in moves.items() for line in pair}
    layout = {number for number, splice in splices.items() if splice.is_layout}
    old_runs = {number: _run_of_each_line(weave, covered[number]) for number in with_moves | layout}
    old_authors = {number: [run.author for run in old_runs[number]] for number in layout}
    sortings = {number: sorting_moves(splices[number], old_authors[number]) for number in layout - with_moves}
    hunks = {
        number: new_hunk(weave, step, Aspect.LINES, splice, number)
        for number, splice in splices.items()
        if not sortings.get(number)
    }
    authors: dict[int, Authors] = {
        number: _authors_through_layout(hunk, old_authors[number]) if hunk.is_layout else [hunk] * hunk.splice.added
        for number, hunk in hunks.items()
    }
    for to, origin in dict.fromkeys((hunks[arrival.splice], hunks[source.splice]) for arrival, source in moves.items()):
        to.move_partners, origin.move_partners = [*to.move_partners, origin], [*origin.move_partners, to]
    for arrival, source in moves.items():
        run = old_runs[source.splice][source.offset]
        authors[arrival.splice][arrival.offset] = run.author
        ties.rest(hunks[arrival.splice], run.writer, is_heir=True)
    # From the bottom, so that the indexes above stay true.
    for number, splice in reversed(splices.items()):
        if number in hunks:
            ties.tie(weave, hunks[number], covered[number])
            replace_runs(weave, hunks[number], splice, covered[number], authors[number])
        else:
            weave_moves(weave, step, number, splice, sortings[number], old_authors[number])


def _run_of_each_line(weave: Weave, covered: range) -> list[LineRun]:
    return [weave.runs[index] for index in covered for _ in range(weave.sizes[index])]


def _authors_through_layout(hunk: Hunk, old_authors: Authors) -> Authors:
    """Gives each new line the author of the line that its words came from. Of several, that is the latest agent."""
    authors: Authors = []
    for sources in origins(hunk.splice.old_lines, hunk.splice.new_lines):
        earlier = filter(None, (old_authors[line] for line in sources))
        authors.append(max(earlier, key=lambda author: (bool(author.agent), author.time), default=hunk))
    return authors


def jump(weave: Weave, version: FileState, lines: list[bytes] | None) -> None:
    """Makes the weave show a version that no recorded change has led to.

    That may be one that it has had, as when an editor's text is discarded. Another is compared with the weave's text.
    If either is not known, or they have little in common, it replaces the file, and is in every earlier hunk's way.
    """
    if (weave.version.fingerprint, len(weave.lines)) != (version.fingerprint, version.line_count):
        splices = _splices_to(weave, version, lines) if lines and version.fingerprint not in weave.versions else None
        change = Change(weave.path_with(), weave.version, version, splices=splices, is_kept=splices is not None)
        add(weave, change, Maker(), lines)
    weave.version = version
    if lines is not None:
        weave.lines = list(lines)


def _splices_to(weave: Weave, version: FileState, lines: list[bytes]) -> list[Splice] | None:
    """Gives the splices from the weave's text to another of the same encoding, if both are known and alike."""
    are_texts = weave.version.is_text and version.is_text and weave.version.encoding == version.encoding
    return _splices_if_alike(weave.lines, lines) if are_texts and UNKNOWN not in weave.lines else None
