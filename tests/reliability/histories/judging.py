"""Holds a text that the daemon has made against the model, one stretch between untouched landmarks at a time."""

from collections import Counter
from difflib import unified_diff

from tests.reliability.histories.model import PERSON

OUR_TOOLS = ("our tool", "our tool, into typing")


def assert_is_file_with(file, changes, text, counts):
    """The text must be the file with just these changes, in some true reading of them."""
    for lines, found, tangles in _stretches(file, text):
        _assert_is_stretch_with(file, changes, lines, found, tangles, counts)


def assert_is_diff_of(file, own, before, after, counts):
    """The texts must be the file without one agent's changes, and as it is.

    Where others have since changed the same lines, the person's rewording counts as the agent's, and another agent's
    is on neither side, unless the first has built on it again.
    """
    for (lines, old, tangles), (_, new, _) in zip(_stretches(file, before), _stretches(file, after), strict=True):
        standing = file.standing.intersection(change for tangle in tangles for change in tangle)
        later = {change for change in standing.difference(own) if _follows(file, change, own)}
        if not later:
            _assert_is_stretch_with(file, file.standing.difference(own), lines, old, tangles, counts)
            _assert_same(file, [line for line in lines if line.shows_with(file.standing)], new)
            continue
        built_on = {change for change in later if any(_builds_on(file, each, change) for each in own)}
        may_be_shown = {*own, *built_on, *(change for change in later if change.who == PERSON)}
        for line in (line for line in lines if line.is_landmark):
            sides, told = (line.text in old, line.text in new), f"{line.text!r}\n{_told(file, lines, old + new)}"
            if line.writer in own:
                assert sides == (False, True) if line.shows_with(file.standing) else not sides[0], told
            elif line.writer is None and standing.intersection(line.removers, own):
                assert sides == (True, False), told
            elif sides == (False, True):
                assert line.writer in may_be_shown, told
            elif sides == (True, False):
                assert may_be_shown.intersection(line.removers), told
        _assert_in_order(file, lines, old)
        _assert_in_order(file, lines, new)
        counts["stretches with several right results"] += 1


def assert_is_index_with(file, staged, text, counts):
    """The text must be the file's first, with the work of the `staged` agents on top."""
    changes = frozenset(change for change in file.standing if change.who in staged)
    for lines, found, tangles in _stretches(file, text):
        wanted = [line for line in lines if line.shows_with(changes)]
        standing = [tangle & file.standing for tangle in tangles]
        may_go_along = any(_may_go_with_its_block(file, each, changes) for tangle in standing for each in tangle)
        if not may_go_along and all(tangle <= changes or tangle.isdisjoint(changes) for tangle in standing):
            _assert_same(file, wanted, found)
            counts["staged stretches compared byte for byte"] += bool(tangles)
            continue
        for line in (line for line in lines if line.is_landmark):
            is_in = _must_be_staged(file, line, changes)
            assert is_in in (None, line.text in found), f"{line.text!r}\n{_told(file, wanted, found)}"
        _assert_in_order(file, lines, found)
        assert {line.text for line in lines}.issuperset(found), _told(file, wanted, found)
        counts["staged stretches with several right results"] += 1


def _assert_is_stretch_with(file, changes, lines, found, tangles, counts):
    wanted = [line for line in lines if line.shows_with(changes)]
    if all(_has_one_result(file, tangle, changes) for tangle in tangles):
        _assert_same(file, wanted, found)
        counts["stretches compared byte for byte"] += bool(tangles)
        return
    landmarks = {line.text for line in lines if line.is_landmark}
    assert {line.text for line in wanted} & landmarks == set(found) & landmarks, _told(file, wanted, found)
    _assert_in_order(file, lines, found)
    # Where two changes have a line of the same text, one may have taken back what the other did.
    passed_around = {text for tangle in tangles for text in _in_several(tangle)}
    surplus = Counter(found)
    surplus.subtract(line.text for line in wanted)
    assert not any(surplus[text] for text in surplus.keys() - passed_around), _told(file, wanted, found)
    counts["stretches with several right results"] += 1


def _follows(file, change, earlier_ones):
    """Tells whether this change touches one of the earlier ones, at once or through other standing changes."""
    touched = [other for other in file.standing if other.number < change.number and file.touch(change, other)]
    return any(other in earlier_ones or _follows(file, other, earlier_ones) for other in touched)


def _builds_on(file, change, other):
    """Tells whether this change follows the other, or has its lines under a heading that the other wrote."""
    return _follows(file, change, [other]) or change.heading in other.written


def _may_be_swept_away(file, change):
    """Tells whether an agent's lines have all gone, and another has later removed lines there.

    The change may then count for nothing, so that the lines which it removed stay or go with the other's work.
    """
    has_gone = not any(line.is_landmark and line.shows_with(file.standing) for line in change.written)
    others = (each for each in file.standing if each.who != change.who and each.removed)
    return change.who != PERSON and has_gone and any(_follows(file, each, [change]) for each in others)


def _may_go_with_its_block(file, change, staged):
    """Tells whether the person has only removed lines, and staged work has later removed a heading of theirs."""
    later = (each for each in staged if each.number > change.number and each.removed)
    return change.who == PERSON and not change.written and any(file.may_block(each, change) for each in later)


def _must_be_staged(file, line, staged):
    """Gives None where either is right."""

    def may_reword_staged_work(change):
        return change.who == PERSON and _follows(file, change, staged)

    def may_be_rewritten(change):
        """What goes in and has replaced what the person put in a line's place has replaced that line."""
        going_in = [*staged, *filter(may_reword_staged_work, file.standing)]
        return change.who == PERSON and any(_follows(file, each, [change]) for each in going_in)

    writer, removers = line.writer, file.standing.intersection(line.removers)
    if any(_may_be_swept_away(file, each) or _may_go_with_its_block(file, each, staged) for each in removers):
        return None
    if not removers.isdisjoint(staged) or (writer and writer not in file.standing):
        return False
    if writer is None:
        return None if any(map(may_reword_staged_work, removers)) or any(map(may_be_rewritten, removers)) else True
    if writer not in staged:
        is_removed_by_hand = any(remover.who == PERSON for remover in removers)
        return None if may_reword_staged_work(writer) and not is_removed_by_hand else False
    if not removers:
        return True
    # It goes in as its author left it if it has been rewritten in a way that needs another agent's work.
    rewriters = [remover for remover in removers if remover.written]
    for rewriter in rewriters:  # A person's rewording goes in only with the rewordings of it.
        later = {each for own in rewriter.written for each in file.standing.intersection(own.removers)}
        rewriters += [each for each in later if each.who == PERSON and each.written]
    others = {change for change in file.standing if change.who != writer.who}  # They may have been staged later.
    needs_others = any(each.who != PERSON or _follows(file, each, others) for each in rewriters)
    return None if needs_others else False


def _stretches(file, text):
    """Gives each stretch's lines in the model, those found in the text, and its tangles."""
    *found, unended = text.split(file.ending)
    assert not unended and not any("\n" in line or "\r" in line for line in found), f"{file.name}: {text!r}"
    stretches, posts = file.stretches()
    texts = [post.text for post in posts]
    assert [line for line in found if line in texts] == texts, _told(file, file.showing(), found)
    cuts, tangles = [-1, *map(found.index, texts), len(found)], file.tangles()
    for lines, above, below in zip(stretches, cuts, cuts[1:], strict=False):
        own = [tangle for tangle in tangles if any(change.reach[0] in lines for change in tangle)]
        yield lines, found[above + 1 : below], own


def _has_one_result(file, tangle, changes):
    if any(tangle & changes == tangle & earlier for earlier in file.combinations):
        return True
    are_exact = all(change.route in OUR_TOOLS or change.has_only_landmarks for change in tangle)
    removed = {line.text for change in tangle for line in change.removed if not line.is_landmark}
    writes_again = any(line.text in removed for change in tangle for line in change.written)
    return are_exact and not writes_again and not any(change.is_beside_gone_lines for change in tangle)


def _in_several(tangle):
    counts = Counter(text for change in tangle for text in {line.text for line in change.removed + change.written})
    return [text for text, count in counts.items() if count > 1]


def _assert_same(file, wanted, found):
    assert [line.text for line in wanted] == found, _told(file, wanted, found)


def _assert_in_order(file, lines, found):
    """Landmarks that have ever stood in the file together must stand in that order, and each only once."""
    for combination in file.combinations:
        then = [line for line in lines if line.is_landmark and line.shows_with(combination) and line.text in found]
        texts = [line.text for line in then]
        assert [text for text in found if text in texts] == texts, _told(file, then, found)


def _told(file, wanted, found):
    return "\n".join(unified_diff([line.text for line in wanted], found, file.name, "found", n=20, lineterm=""))
