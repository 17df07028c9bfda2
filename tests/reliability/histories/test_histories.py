"""Random histories of real code, by every route, against a model that shares no code with the daemon."""

import random
from collections import Counter

import pytest

from tests.reliability.forms import SEED, sized
from tests.reliability.histories import properties
from tests.reliability.histories.world import World
from tests.support.stores import configure

BATCHES, HISTORIES_IN_A_BATCH = sized(2, 40), sized(10, 50)
STEPS = range(6, 18)


@pytest.mark.parametrize("batch", range(BATCHES))
def test_no_undo_diff_or_stage_is_wrong_and_changes_that_do_not_touch_go_in_any_order(
    launch, tmp_path, record_property, batch
):
    daemon, counts = launch(), Counter()
    configure(daemon, checks=False)
    for number in range(HISTORIES_IN_A_BATCH):
        (root := tmp_path.resolve() / str(number) / "work").mkdir(parents=True)
        counts += play(daemon, root, f"{SEED} {batch} {number}", is_eventful=(number, batch % 2) == (0, 0))
        daemon.disconnect_all()
    for name, count in sorted(counts.items()):
        record_property(name, count)


@pytest.mark.parametrize(
    "seed",
    ["0 20 1", "0 20 15", "0 3 33", "0 13 15", "0 19 29", "0 23 19"],
    ids=[
        "a repeated line",
        "a line that was left out",
        "a person's line, rewritten",
        "one of two blank lines left out",
        "left out beside its like",
        "a move whose lines were wiped out",
    ],
)
def test_an_index_that_the_file_has_never_been_takes_the_next_agents_lines_in_their_place(daemon, root, seed):
    """In these histories, a diff of the index against the file matches some lines with the wrong ones."""
    assert play(daemon, root, seed)["stages made"] >= 2


@pytest.mark.parametrize("seed", ["0 3 30", "0 26 37"], ids=["LF", "CRLF"])
def test_an_agent_that_takes_back_typing_is_recorded_though_no_save_changes_the_disk(daemon, root, seed):
    assert play(daemon, root, seed)["histories"] == 1


def test_an_index_is_not_taken_for_a_later_time_at_which_the_file_had_its_text(daemon, root):
    assert play(daemon, root, "0 28 27")["stages made"] >= 2


@pytest.mark.parametrize(
    "seed",
    ["0 6 31", "0 31 24", "0 18 10", "0 18 35", "r3 147", "0 6 29"],
    ids=[
        "typing returns to an earlier text",
        "lines left out",
        "a rewording under a new heading",
        "a stage with no effect",
        "lines under another agent's heading",
        "the return of wiped lines is undone",
    ],
)
def test_histories_that_take_back_earlier_changes_are_shown_and_staged_rightly(daemon, root, seed):
    assert play(daemon, root, seed)["histories"] == 1


@pytest.mark.parametrize(
    "seed",
    ["0 24 15", "0 39 46", "0 12 39", "1 0 2", "1 6 48"],
    ids=[
        "a bracket comes back",
        "a rewording is reworded",
        "moved comments are no headings",
        "a line that was wiped out",
        "an editor's line ending",
    ],
)
def test_histories_with_lines_that_only_look_alike_are_shown_staged_and_undone_rightly(daemon, root, seed):
    assert play(daemon, root, seed)["histories"] == 1


@pytest.mark.parametrize(
    "seed",
    ["0 3 42", "0 39 11", "0 18 33"],
    ids=["its author removed more", "the staged agent removed it", "an agent that was staged before removed it"],
)
def test_histories_in_which_all_lines_of_a_change_are_removed_are_shown_and_staged_rightly(daemon, root, seed):
    assert play(daemon, root, seed)["histories"] == 1


def play(daemon, root, seed, is_eventful=False, left_out=()):
    """Makes one history, checks it, and gives its counts. An eventful one has long typing and a restart in it.

    To shrink a history that fails, play its seed with the numbers of some steps `left_out`.
    """
    chance = random.Random(seed)
    world = World(daemon, root, chance, is_crowded=chance.random() < 0.6)
    seeds = [chance.random() for _ in range(chance.choice(STEPS))]
    try:
        for number, step in enumerate(seeds):
            if number not in left_out:
                world.take_step(step)
                if is_eventful and number == len(seeds) // 2:
                    world.type_for_long()
                    world.restart()
        properties.check_views(world)
        properties.check_single_undos(world, chance)
        properties.check_staging(world, chance)
        properties.check_undoing_everything(world, chance)
    except Exception as failure:
        failure.add_note("\n".join([f"The history of the seed {seed!r}:", *world.story]))
        raise
    return world.counts + Counter(histories=1)
