"""Each file and store operation of a change fails in turn, or the daemon dies there."""

import itertools
import shutil
from pathlib import Path

import pytest

from tests.reliability import changes
from tests.reliability.forms import IS_LONG, sized
from tests.reliability.sabotage import DEATH, ERRORS, Saboteur
from tests.reliability.trees import folders_of, tree_of
from tests.support.wire import Refused

UNKNOWN = "E_OUTCOME_UNKNOWN"
LANDED = "landed"
NEVER = 2**30
STRIDE = sized(9, 1)

every_change = pytest.mark.parametrize("change", changes.CHANGES)


class Trial:
    """A fresh workspace with one acknowledged edit in it, and a change that is ready to be sent."""

    def __init__(self, daemon, saboteur, root, change):
        self.daemon, self.saboteur, self.root = daemon, saboteur, root
        changes.plant_workspace(root)
        self.pristine = tree_of(root)
        self._connect()
        last = self.agent.read("a.txt").anchors[-1]
        self.agent.replace("a.txt", last, last, ["an acknowledged edit"])
        self._method, self._params = change(self.agent)
        self.old, self.old_folders, self._old_history = tree_of(root), folders_of(root), self._history()
        self.new = self.outcome = None

    def send(self):
        try:
            self.agent.call(self._method, **self._params)
        except Refused as refusal:
            return refusal.code
        except ConnectionError:
            return UNKNOWN
        return LANDED

    def send_with(self, fault, at):
        self.saboteur.arm(fault, at)
        self.outcome = self.send()

    def restart(self):
        self.daemon.stop(kill=True)
        self.saboteur.disarm()
        self.daemon.start()
        self._connect()

    def crash_at_each_operation_of_the_start(self):
        for at in itertools.count():
            self.daemon.stop(kill=True)
            self.saboteur.arm(DEATH, at)
            if self.daemon.try_to_start():
                return

    @property
    def possible_trees(self):
        return {LANDED: [self.new], UNKNOWN: [self.old, self.new]}.get(self.outcome, [self.old])

    @property
    def is_half_done(self):
        return tree_of(self.root, with_temp_files=False) not in (self.old, self.new)

    def assert_whole_or_absent_and_undoable(self):
        assert tree_of(self.root) in self.possible_trees
        if tree_of(self.root) == self.old:
            assert folders_of(self.root) == self.old_folders
            assert self._history() == self._old_history
            assert self.send() == LANDED
            assert tree_of(self.root) == self.new
        latest, *earlier = self._history()
        assert earlier == self._old_history
        self.agent.undo(id=latest)
        assert tree_of(self.root) == self.old
        for edit_id in earlier:
            self.agent.undo(id=edit_id)
        assert tree_of(self.root) == self.pristine

    def _connect(self):
        self.agent = self.daemon.connect(self.root, session=self.root.name)

    def _history(self):
        return [edit["id"] for edit in self.agent.call("history").details["edits"]]


@pytest.fixture
def new_trial(launch, root):
    saboteur, numbers = Saboteur(), itertools.count()
    daemon = launch(saboteur.seams)
    return lambda change: Trial(daemon, saboteur, root / str(next(numbers)), change)


@pytest.fixture
def sweep(new_trial, chance, record_property):
    """Yields trials that met a fault at one operation after another, until one meets none."""

    def sweep(change, faults, stride=STRIDE):
        undisturbed, count = new_trial(change), 0
        assert undisturbed.send() == LANDED
        new = tree_of(undisturbed.root)
        assert new != undisturbed.old
        for at in itertools.count(chance.randrange(stride), stride):
            for fault in faults if IS_LONG else [chance.choice(faults)]:
                trial = new_trial(change)
                trial.new = new
                trial.send_with(fault, at)
                if not trial.saboteur.has_struck:
                    trial.saboteur.disarm()
                    assert count
                    record_property("trials", count)
                    return
                print(f"{fault} at operation {at}, {trial.saboteur.trace[-1]}: {trial.outcome}")
                yield trial, fault
                count += 1
                shutil.rmtree(trial.root)

    return sweep


@every_change
def test_a_change_that_meets_an_error_is_whole_or_absent(sweep, change):
    is_intricate = change in (changes.edit_three_files, changes.edit_and_change_the_case_of_a_name)
    for trial, fault in sweep(change, ERRORS, sized(3, 1) if is_intricate else STRIDE):
        if fault.lasts:
            assert trial.outcome == UNKNOWN or tree_of(trial.root, with_temp_files=False) in trial.possible_trees
        else:
            assert trial.outcome in (LANDED, "E_IO", "E_ACCESS", "E_UNDO_UNAVAILABLE")
            assert tree_of(trial.root) in trial.possible_trees
        trial.restart()
        trial.assert_whole_or_absent_and_undoable()


@every_change
def test_a_change_that_meets_a_crash_is_whole_or_absent(sweep, change):
    for trial, _ in sweep(change, [DEATH]):
        trial.restart()
        trial.assert_whole_or_absent_and_undoable()


@pytest.mark.parametrize("change", [changes.lengthen_a_hard_linked_file, changes.edit_three_files])
def test_a_disk_that_works_again_needs_no_restart(sweep, change):
    for trial, _ in sweep(change, [next(fault for fault in ERRORS if fault.lasts)], sized(3, 1)):
        trial.saboteur.disarm()
        trial.agent.read("linked.txt")
        trial.agent.read("a.txt")
        assert not trial.is_half_done
        trial.assert_whole_or_absent_and_undoable()


@pytest.mark.parametrize(
    "change", [changes.edit_three_files, changes.edit_rename_create_and_delete, changes.undo_a_batch]
)
def test_a_change_that_is_settled_late_is_nobody_elses_after_a_crash(new_trial, change):
    undisturbed = new_trial(change)
    undisturbed.send_with(DEATH, at=NEVER)
    undisturbed.saboteur.disarm()
    trial = new_trial(change)
    trial.new = tree_of(undisturbed.root)
    trial.send_with(next(fault for fault in ERRORS if fault.lasts), at=undisturbed.saboteur.trace.index("remove"))
    trial.saboteur.disarm()

    trial.agent.read("b.txt")
    trial.restart()

    assert tree_of(trial.root) == trial.new
    trial.assert_whole_or_absent_and_undoable()


@pytest.mark.parametrize(
    "change",
    sized(
        [
            changes.lengthen_a_hard_linked_file,
            changes.shorten_a_hard_linked_file,
            changes.edit_and_change_the_case_of_a_name,
        ],
        changes.CHANGES,
    ),
)
def test_recovery_may_itself_crash_at_any_operation(sweep, change):
    for trial, _ in sweep(change, [DEATH], stride=1):
        if trial.is_half_done:
            trial.crash_at_each_operation_of_the_start()
        trial.restart()
        trial.assert_whole_or_absent_and_undoable()


@pytest.mark.parametrize("change", [changes.replace, changes.edit_three_files, changes.edit_rename_create_and_delete])
def test_recovery_leaves_alone_what_someone_changed_since_the_crash(sweep, change):
    for trial, _ in sweep(change, [DEATH]):
        was_half_done = trial.is_half_done
        (trial.root / "a.txt").write_text("a person's work\n")
        as_left = tree_of(trial.root, with_temp_files=False)

        trial.restart()

        assert tree_of(trial.root) == as_left
        if was_half_done:
            assert "W_RECOVERY" in trial.agent.read("a.txt").warnings
            assert str(trial.root / "a.txt") in str(trial.agent.request("hashline/status")["warnings"])
            copies = [path.read_bytes() for path in Path(trial.daemon.locations.recovered).glob("*/*")]
            assert trial.old["a.txt"].content in copies


@pytest.mark.parametrize(
    ("change", "steps"),
    [
        (changes.replace, ["create", "write", "sync", "lock", "read", "rename", "sync"]),
        (changes.shorten_a_hard_linked_file, ["lock", "read", "open_in_place", "write", "truncate", "sync"]),
        (changes.write_in_new_folders, ["make_folder", "open_folder", "sync", "open_folder", "sync", "create", "sync"]),
    ],
)
def test_each_step_is_synced_before_the_next_relies_on_it(new_trial, change, steps):
    """No crash of a process shows a missing sync. Only a power cut would."""
    trial = new_trial(change)
    trial.send_with(DEATH, at=NEVER)

    trace = iter(trial.saboteur.trace)
    for step in ["PRAGMA synchronous = FULL", "INSERT INTO intents VALUES", "COMMIT", *steps]:
        assert step in trace


def test_a_batch_is_durably_concluded_before_it_is_answered(new_trial):
    trial = new_trial(changes.edit_three_files)
    trial.send_with(DEATH, at=NEVER)

    trace = trial.saboteur.trace
    until_concluded = trace[: trace.index("DELETE FROM intents WHERE")]
    assert [step for step in until_concluded if step.startswith("PRAGMA synchronous")][-1].endswith("FULL")


def test_a_rollback_is_synced_before_its_intent_is_dropped(sweep):
    for trial, _ in sweep(changes.edit_three_files, [DEATH], stride=2):
        if trial.is_half_done:
            break
        trial.restart()
    trial.daemon.stop(kill=True)

    trial.saboteur.arm(DEATH, at=NEVER)
    trial.daemon.start()

    trace = iter(trial.saboteur.trace)
    for step in ["rename", "open_folder", "sync", "DELETE FROM intents WHERE"]:
        assert step in trace
