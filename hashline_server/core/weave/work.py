"""What is left standing of some steps' acts, such as one agent's. Every view starts from this.

Work is *wiped out* if none of its lines shows, nothing has been written in their place, and all that it removed is
back:

    alice   `a = 1` to `a = 2`
    bob     `a = 2` to `a = 3`      alice's is not wiped out: bob's line has come of hers
    carol   `a = 3` to `a = 1`      now it is
"""

from collections.abc import Callable, Collection, Iterable, Set
from typing import NamedTuple

from hashline_server.core.weave import ties
from hashline_server.core.weave.change import bodies_of
from hashline_server.core.weave.model import Act, Aspect, Hunk, LineRun, Step, Weave


class Standing(NamedTuple):
    """`groups` are acts that have built on each other. `wiped_out` has the step that did it, for each of the others."""

    groups: list[list[Act]]
    wiped_out: dict[Act, Step]

    @property
    def acts(self) -> list[Act]:
        return [act for group in self.groups for act in group]

    def uncovered_by(self, flips: Set[Hunk]) -> set[Hunk]:
        """Gives the wiped-out hunks whose lines would show again with these flips, unless they are flipped too."""
        hunks = (act.hunk for act in self.wiped_out if act.hunk.is_on and act.turns_on)
        return {hunk for hunk in hunks if any(run.gone and run.shows_with(flips) for run in hunk.written)}


def standing(weave: Weave, acts: Iterable[Act]) -> Standing:
    """Sorts acts into those that still stand, in groups, and those that others have wiped out.

    Of several acts on one hunk, the first stands for all. Acts that have taken back each other are left out.
    """
    firsts: dict[Hunk, Act] = {}
    chosen = set(acts)
    for act in sorted(chosen):
        firsts.setdefault(act.hunk, act)
    result = Standing([], {})
    for act in firsts.values():
        if not act.stands and act.hunk.acts[-1] not in chosen:
            result.wiped_out[act] = act.hunk.acts[-1].step
    for group in _grouped({hunk: act for hunk, act in firsts.items() if act.stands}):
        if wiper := _wiper_of(weave, {act.hunk for act in group}, firsts.keys()):
            result.wiped_out.update(dict.fromkeys(group, wiper))
        else:
            result.groups.append(group)
    return result


def reached(hunks: Iterable[Hunk], next_ones: Callable[[Hunk], Iterable[Hunk]]) -> set[Hunk]:
    """Gives these hunks, and all that `next_ones` leads to from them."""
    found = set(hunks)
    pending = list(found)
    while pending:
        arriving = set(next_ones(pending.pop())) - found
        found |= arriving
        pending += arriving
    return found


def standing_heirs(hunk: Hunk) -> Iterable[Hunk]:
    """Gives the hunks that have taken this one's lines, and are on."""
    return (heir for heir in hunk.heirs if heir.is_on)


def with_layout(hunks: Iterable[Hunk]) -> set[Hunk]:
    """Gives these hunks, and all the formatting that has since covered their lines."""
    return reached(hunks, _layout_over)


def as_it_stands(hunks: Iterable[Hunk]) -> set[Hunk]:
    """Gives these hunks, and what layout and a person's rewording have made of their lines."""
    return reached(hunks, lambda hunk: (*_layout_over(hunk), *rewordings_of(hunk)))


def as_it_is_staged(hunks: Collection[Hunk]) -> set[Hunk]:
    """Gives what `as_it_stands` does, less a person's changes of lines that these hunks have only formatted."""
    return with_layout(hunks) | as_it_stands(hunk for hunk in hunks if not hunk.is_layout)


def rewordings_of(hunk: Hunk) -> list[Hunk]:
    """Gives the standing hunks by which a person, and not a formatter, has rewritten or moved this hunk's lines.

    A move comes with both its ends, or a line would be doubled or dropped. So does a removal that is partly put back.
    """
    if hunk.removes_file:
        return []
    put_back = (each for each in hunk.returners if _only_puts_back(each, hunk))
    later = (*hunk.heirs, *hunk.move_partners, *put_back)
    return [each for each in later if each.is_on and not each.agent and not each.is_layout and rewrites(each)]


def rewrites(hunk: Hunk) -> bool:
    """Tells whether the lines that this hunk removed live on in some way."""
    return bool(hunk.written) or hunk.is_moved or hunk.splice.is_moved_away


def sweepers_of(hunks: Set[Hunk], all_work: Set[Hunk]) -> set[Hunk]:
    """Gives the hunks of others that have *swept away* these, by removing all their lines.

    That happens when someone cuts out a function. On their own, these hunks would then only remove their old lines,
    which nobody meant. If no other line has gone too, only an agent's removal of a rewriting is a sweep.
    """
    own = reached(hunks, lambda hunk: (heir for heir in hunk.heirs if heir.is_on and heir.agent == hunk.agent))
    if any(run.wording not in own for hunk in own if not hunk.written for run in hunk.removed):
        return set()  # That removal of older lines was meant.
    family = as_it_stands(own)
    runs = {run for hunk in family for run in hunk.written if not run.is_carried_over or run.wording in family}
    removers = {remover for run in runs for remover in run.removers if remover.is_on} - family
    if not all(run.gone for run in runs) or any(rewrites(remover) or remover in all_work for remover in removers):
        return set()
    takes_more = any(run.wording not in all_work and run not in runs for hunk in removers for run in hunk.removed)
    is_rewriting = 2 * sum(hunk.splice.added for hunk in own) >= sum(hunk.splice.removed for hunk in own)
    return removers if takes_more or (is_rewriting and all(hunk.agent for hunk in removers)) else set()


def swept_away(work: Standing) -> dict[Hunk, set[Hunk]]:
    """Gives those of the work's hunks that others have swept away, each with the hunks that did so."""
    all_work, found = {act.hunk for act in work.acts}, dict[Hunk, set[Hunk]]()
    for group in work.groups:
        hunks = {act.hunk for act in group}
        is_plain = all(hunk.is_on and hunk.aspect is Aspect.LINES and not hunk.is_moved for hunk in hunks)
        if is_plain and not any(map(_shows, hunks)) and (sweepers := sweepers_of(hunks, all_work)):
            found |= dict.fromkeys(hunks, sweepers)
    return found


def layout_built_on(weave: Weave, acts: list[Act]) -> set[Act]:
    """Gives those of the acts that are only layout, and that others' later work is in the way of."""
    own = {act.hunk for act in acts}
    layout = (act for act in acts if act.hunk.is_layout and act.turns_on and act.stands)
    return {act for act in layout if not ties.add_layout(weave, [act.hunk], set())[1] <= own}


def with_later_lives(weave: Weave, acts: list[Act]) -> list[Act]:
    """Gives these acts and, if the last removed a file that has since come and gone again, the acts that did that.

    Those come to nothing, so they are not in the way of bringing the file back.
    """
    last = max((act for act in acts if act.hunk.has_content), default=None)
    if not last or weave.version.exists or last.step.change.after.exists:
        return acts
    return acts + [act for act in weave.acts[last.step.acts[-1].time + 1 :] if act.hunk.has_content]


def with_whole_conversions(acts: list[Act]) -> list[Act]:
    """Gives these acts and, where one's change converted the file's line endings, all the rest of that conversion."""
    steps = {act.step for act in acts if act.hunk.converts_endings}
    made = (act for step in steps for act in step.acts if act.hunk.step is step and act.stands)
    return sorted({*acts, *(act for act in made if act.hunk.converts_endings and _shows(act.hunk))})


def is_spent(hunk: Hunk) -> bool:
    """Tells whether a hunk has only converted the endings of lines that have gone since."""
    return hunk.is_on and hunk.converts_endings and not _shows(hunk)


def covered_work(layout: Hunk) -> set[Hunk]:
    """Gives the standing hunks that this layout has laid out anew, also through earlier layout."""
    below = reached([layout], lambda hunk: hunk.rests_on if hunk.is_layout else ())
    return {hunk for hunk in below if hunk.is_on and not hunk.is_layout and not below.isdisjoint(hunk.followers)}


def _only_puts_back(later: Hunk, remover: Hunk) -> bool:
    return not later.splice.removed and set(bodies_of(later.splice.new)) <= set(bodies_of(remover.splice.old))


def _layout_over(hunk: Hunk) -> Iterable[Hunk]:
    """Gives the standing formatting that has directly covered this hunk's lines."""
    return (each for each in hunk.followers if each.is_on and each.is_layout)


def _grouped(acts: dict[Hunk, Act]) -> list[list[Act]]:
    """Gives the acts in groups, where an act is with those that took its lines or wrote again what it removed."""
    neighbours: dict[Hunk, list[Hunk]] = {hunk: [] for hunk in acts}
    for hunk in acts:
        for later in (each for under in with_layout([hunk]) for each in (*under.heirs, *under.returners)):
            if later in acts:
                neighbours[hunk].append(later)
                neighbours[later].append(hunk)
    groups, left = [], dict(acts)
    for hunk in acts:
        if hunk in left:
            groups.append(sorted(map(left.pop, reached([hunk], neighbours.__getitem__))))
    return groups


def _wiper_of(weave: Weave, hunks: set[Hunk], all_work: Set[Hunk]) -> Step | None:
    """Gives the step that has wiped out these hunks, or None if something is left of them.

    They are wiped out if the file is gone, unless `all_work` removed it, or if the later hunks that took their lines
    show just what they had removed.
    """
    whole = weave.latest(Aspect.WHOLE)
    if whole and not weave.version.exists:
        has_removed_it = whole in all_work or max(hunks, key=lambda hunk: hunk.time).removes_file
        is_own_doing = has_removed_it or any(not hunk.is_on for hunk in hunks)
        return None if is_own_doing else whole.acts[-1].step
    if any(not hunk.is_on or not hunk.has_content or _shows(hunk) for hunk in hunks):
        return None
    family = reached(hunks, lambda hunk: (each for each in (*hunk.heirs, *hunk.returners) if each.is_on))
    later = family - hunks
    others = {each for hunk in hunks for each in hunk.followers if each.is_on and not each.is_layout} - family
    makes_file = any(hunk.makes_file for hunk in hunks)
    if not later or others or makes_file or any(hunk.splice.is_moved_away for hunk in later):
        return None
    removed = [run.gone.lines for hunk in hunks for run in hunk.removed if run.gone and run.writer not in hunks]
    in_their_place = {run for hunk in later for run in hunk.written if not run.gone}
    if sum(run.size for run in in_their_place) != sum(map(len, removed)):
        return None
    starts = weave.starts() if in_their_place else []
    shown = [
        weave.lines_of(run, start) for run, start in zip(weave.runs, starts, strict=False) if run in in_their_place
    ]
    is_back = _sorted_bodies(shown) == _sorted_bodies(removed)
    return max(hunk.acts[-1] for hunk in later).step if is_back else None


def _shows(hunk: Hunk) -> bool:
    return any(not run.gone for run in hunk.written)


def _sorted_bodies(runs: list[list[bytes]]) -> list[bytes]:
    return sorted(body for lines in runs for body in bodies_of(lines))


def sources_of(hunk: Hunk) -> list[LineRun]:
    """Gives the lines that a hunk has formatted or moved, as they were before."""
    return [run for each in (hunk, *hunk.move_partners) if each.is_layout or each.is_moved for run in each.removed]
