"""What must hold at the end of any history. Each check but the last leaves the files as it found them."""

from itertools import combinations

from tests.reliability.histories.judging import assert_is_diff_of, assert_is_file_with, assert_is_index_with
from tests.reliability.histories.model import PERSON
from tests.reliability.histories.world import AGENTS
from tests.support.git import in_index
from tests.support.wire import Refused

UNDOS_BY_ID = 3
BROKEN_ALONE = "stages refused for a syntax error"  # Random brackets can balance each other from far apart.


def check_views(world):
    """`blame`, `review`, `diff` and `undo --by` agree with the model, and with each other."""
    blamed = {file: world.person.call("blame", path=file.name).details["lines"] for file in world.files}
    for file, rows in blamed.items():
        for line, row in zip(file.showing(), rows, strict=True):
            if line.is_landmark:
                author = world.sessions.get(line.writer.who) if line.writer else None
                assert (row["session"], bool(row["id"])) == (author, bool(line.writer)), (line.text, row)
    for entry, changes in world.agents_entries():
        if any(line.is_landmark and line in change.file.showing() for change in changes for line in change.written):
            assert not entry["wipedOutBy"] and not entry["undone"], entry

    all_hunks = world.person.call("review").details["hunks"]
    for who in (who for who in AGENTS if world.calls[who]):
        world.story.append(f"the views of {who}")
        session, changes = world.sessions[who], _standing(world, who)
        hunks = world.person.call("review", by=session).details["hunks"]
        for file, rows in blamed.items():
            own = {row["line"]: file.showing()[row["line"] - 1] for row in rows if row["session"] == session}
            assert _lines_in(hunks, file) >= {number for number, line in own.items() if line.is_landmark}, hunks
            # A line that another agent has moved keeps its author, and is in the hunk of that move.
            # One that only brings back a line of the commit is no pending work.
            committed = {line.text for line in file.lines if line.removers and not line.writer}
            pending = {number for number, line in own.items() if line.text not in committed}
            assert _lines_in(all_hunks, file) >= pending, all_hunks

        without = _texts_by_diff(world, session, changes)
        assert hunks or without == world.on_disk(), "the diff has work that the review has not"
        if undone := _try_undo(world, changes, by=session, shell=True):
            assert undone == without, "the undo has not done what the diff shows"
        elif without != world.on_disk():
            assert any(hunk["isBlocked"] for hunk in hunks), "the undo was refused, and the review shows no block"


def check_single_undos(world, chance):
    calls = [(entry, changes) for entry, changes in world.agents_entries() if not entry["undone"]]
    for entry, changes in chance.sample(calls, min(UNDOS_BY_ID, len(calls))):
        _try_undo(world, changes, id=entry["id"])


def check_staging(world, chance):
    """Agents that rest on each other are staged together. Only work that rests on the person's may stay out."""
    waiting, staged = [who for who in chance.sample(AGENTS, len(AGENTS)) if _standing(world, who)], set()
    while waiting:
        groups = [group for size in range(len(waiting)) for group in combinations(waiting, size + 1)]
        group = next((group for group in groups if _try_stage(world, group, staged)), None)
        if not group:
            changes = (change for who in waiting for change in _standing(world, who))
            assert world.counts[BROKEN_ALONE] or any(map(_may_rest_on_the_person, changes))
            break
        waiting = [who for who in waiting if who not in group]
    world.counts["histories with every agent staged"] += not waiting
    world.assert_files_are_the_models()


def check_undoing_everything(world, chance):
    """In any order if no changes touch, and otherwise all at once."""
    calls = {entry["id"]: changes for entry, changes in world.agents_entries()}
    ids = [entry["id"] for entry in world.entries() if not entry["undone"]]
    if not world.is_crowded:
        for entry_id in chance.sample(ids, len(ids)):
            world.story.append(f"the person undoes {calls.get(entry_id, 'saves')}")
            world.person.undo(id=entry_id)
            for file, text in world.on_disk().items():
                gone = calls.get(entry_id) or _saves_that_have_gone(file, text)
                file.stand(file.standing.difference(gone))
            world.assert_files_are_the_models()
            world.counts["undos in any order"] += 1
    elif any(file.text() != file.text(frozenset()) for file in world.files):
        world.story.append("the person undoes everything")
        world.person.undo(ids=ids)
    assert world.on_disk() == {file: file.text(frozenset()) for file in world.files}


def _lines_in(hunks, file):
    ranges = [each for hunk in hunks if hunk["path"].endswith(file.name) for each in hunk["ranges"]]
    return {line for each in ranges for line in range(each["first"], each["last"] + 1)}


def _standing(world, who):
    return [change for file in world.files for change in file.standing if change.who == who]


def _may_rest_on_the_person(change):
    earlier = (other for other in change.file.standing if other.who == PERSON and other.number < change.number)
    return any(change.file.may_block(change, other) for other in earlier)


def _texts_by_diff(world, session, changes):
    """Gives each file without the session's work, as `diff` has it."""
    without = {}
    try:
        listed = world.person.call("diff", by=session, texts=True).details["files"]
    except Refused as refusal:
        assert refusal.code == "E_NOT_FOUND", refusal.text
        listed = []
    for file, text in world.on_disk().items():
        as_it_is = {"before": text, "after": text}
        shown = next((shown for shown in listed if shown["path"].endswith(file.name)), as_it_is)
        assert_is_diff_of(file, file.standing.intersection(changes), shown["before"], shown["after"], world.counts)
        without[file] = shown["before"]
    return without


def _try_undo(world, changes, **selection):
    """Gives the texts that the undo has left, or None if it was refused. It then takes the undo back."""
    world.story.append(f"the person tries to undo {changes}")
    try:
        undo = world.person.undo(**selection)
    except Refused as refusal:
        assert refusal.code in ("E_UNDO_STALE", "E_NOTHING_TO_UNDO"), refusal.text
        is_nothing = all(file.text(file.standing.difference(changes)) == file.text() for file in world.files)
        assert is_nothing or not world.is_free(changes), refusal.text
        world.assert_files_are_the_models()
        world.counts["undos refused"] += 1
        return None
    texts = world.on_disk()
    for file, text in texts.items():
        assert_is_file_with(file, file.standing.difference(changes), text, world.counts)
    if undo.details["editId"]:
        world.person.undo(id=undo.details["editId"])
    world.assert_files_are_the_models()
    world.counts["undos made"] += 1
    return texts


def _try_stage(world, group, staged):
    """Tells whether these agents could be staged, and then adds them to those that are `staged`."""
    world.story.append(f"the person stages {group}")
    try:
        world.person.call("stage", by=[world.sessions[who] for who in group])
    except Refused as refusal:
        assert refusal.code in ("E_UNDO_STALE", "E_NOT_FOUND"), refusal.text
        if refusal.code == "E_UNDO_STALE":
            is_broken_alone = "would have a syntax error" in refusal.text
            assert world.is_crowded or is_broken_alone, refusal.text
            world.counts[BROKEN_ALONE] += is_broken_alone
            world.counts["stages refused"] += 1
            return False
    staged.update(group)
    for file in world.files:
        assert_is_index_with(file, staged, in_index(world.root, file.name), world.counts)
    world.counts["stages made"] += 1
    return True


def _saves_that_have_gone(file, text):
    """Several saves may be one entry, so any of them may go together."""
    saves = [change for change in file.standing if change.who == PERSON]
    choices = (gone for size in range(len(saves) + 1) for gone in combinations(saves, size))
    return next((gone for gone in choices if file.text(file.standing.difference(gone)) == text), ())
