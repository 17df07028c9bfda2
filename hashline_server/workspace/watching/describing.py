"""Notes how to recognise the files of a command's changes that are not kept, so that the person can put them back."""

import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import islice

from msgspec import structs

from hashline_server.core.history.unstored import UNDESCRIBED, Commit, Description, UnstoredChange
from hashline_server.core.planning.file import Form
from hashline_server.system.files import path_info
from hashline_server.system.files.tree import MAX_NAMES, Stat, StatDifference, Tree
from hashline_server.workspace.access.guard import COPY_RULE, Guard
from hashline_server.workspace.access.secret_lines import sample_of
from hashline_server.workspace.chronicle import states
from hashline_server.workspace.chronicle.states import Regular
from hashline_server.workspace.chronicle.survey import Survey
from hashline_server.workspace.watching.moved_paths import identity_of
from hashline_server.workspace.watching.secret_moves import MAX_OF_THE_SAME_SIZE

MAX_TEXT_BYTES = 64 * 1024
MAX_SOUGHT_DUPLICATES = 50
NEVER_DESCRIBED = (states.TOO_MANY, states.ODD_NAME, states.FORGOTTEN)


class Describer:
    """Describes the changes between two surveys of one repository. It reads the disk, so it belongs in a thread.

    `guard` has the rules that hold now. `repositories` has all the surveys from before the command, by their tops.
    `secrets` are the paths of the secrets that the command is known to have had at hand.
    """

    def __init__(
        self, guard: Guard, earlier: Survey, latest: Survey, repositories: Mapping[str, Survey], secrets: Iterable[str]
    ) -> None:
        self._guard, self._earlier, self._latest = guard, earlier, latest
        self._repositories, self._secrets = repositories, list(secrets)
        self._searches_left = MAX_SOUGHT_DUPLICATES

    def changes_for(self, difference: StatDifference, reason: str, is_committed: bool) -> list[UnstoredChange]:
        """Gives the path's own change and, if a repository has been moved to the path, that of its old path.

        `is_committed` says that the earlier survey's commit has the bytes that the path had.
        """
        path, was, now, was_listed = difference
        if reason in NEVER_DESCRIBED or not was_listed:
            return []
        before = self._describe(path, was, self._earlier, reason)
        after = self._describe(path, now, self._latest, reason)
        if is_committed:
            before = _with(before, commit=_commit_of(self._earlier))
        # An undo compares the bytes before it relies on a duplicate, or on the later commit.
        if now and now.is_file and reason == states.PROTECTED:
            after = _with(after, commit=_commit_of(self._latest), duplicate=self._duplicate_of(path, now))
        changes, since = [], self._earlier.taken_at
        if was is None and path in self._latest.tree.nested:
            if old_top := self._moved_from(path):
                changes.append(UnstoredChange(old_top, reason, after, _link_at(old_top), since))
            else:
                after = _with(after, duplicate=self._copied_from(path))
        return [UnstoredChange(path, reason, before, after, since), *changes]

    def _describe(self, path: str, status: Stat | None, survey: Survey, reason: str) -> Description | None:
        if status is None:
            return None
        mode, identity = stat.S_IMODE(status.mode), identity_of(status)
        if stat.S_ISLNK(status.mode):
            return Description(Form.LINK, content=survey.tree.target_of(path))
        if status.is_folder:
            return Description(Form.FOLDER, mode, identity, content=b"" if path in survey.tree.listings else None)
        if not status.is_file:
            return UNDESCRIBED
        # An ignored file may have been moved to where no rule ignores it.
        text = None if reason == states.IGNORED else self._harmless_text(path, survey)
        return Description(Form.FILE, mode, identity, content=text if status.size else b"")

    def _harmless_text(self, path: str, survey: Survey) -> bytes | None:
        """Gives a small file's bytes in a survey, if those are neither secret nor ignored.

        That is so for a control, for a submodule's `.git`, and for what a file had before a secret was copied over it.
        """
        if path == f"{survey.tree.top}/.git":
            return survey.git_pointer
        state, guards = survey.held.get(path), (self._earlier.guard, self._guard)
        if not isinstance(state, Regular) or len(state.raw) > MAX_TEXT_BYTES:
            return None
        is_ignored = any(guard.is_ignored(path) for guard in guards)
        is_secret = any(guard.secret_rule(path) not in (None, COPY_RULE) for guard in guards)
        return None if is_ignored or is_secret else state.raw

    def _duplicate_of(self, path: str, status: Stat) -> str:
        """Gives the path of an older file of which this one seems to be a copy, or nothing."""
        if not self._searches_left:
            return ""
        self._searches_left -= 1
        same_size = islice(self._earlier.tree.files_sized({status.size}), MAX_OF_THE_SAME_SIZE)
        sample = sample_of(path)
        for other in [*self._secrets, *same_size]:
            with suppress(OSError):
                if other != path and path_info.status(other).st_size == status.size and sample_of(other) == sample:
                    return other
        return ""

    def _copied_from(self, top: str) -> str:
        """Gives the path of an older repository that has the same names at its top, or nothing."""
        with suppress(OSError):
            names = set(path_info.names_in(top))
            for other, survey in self._repositories.items():
                if (listing := survey.tree.listings.get(other)) and set(listing.names) == names:
                    return other
        return ""

    def _moved_from(self, top: str) -> str | None:
        """Gives the old path of a repository that has been moved here, with nothing changed in it."""
        for old_top in self._repositories:
            has_gone = path_info.is_symlink(old_top) or not path_info.is_taken(old_top)
            if has_gone and self._is_unchanged_at(old_top, top):
                return old_top
        return None

    def _is_unchanged_at(self, old_top: str, top: str) -> bool:
        """Tells whether the folder `top` has the very files that the repository at `old_top` had."""
        if not (survey := self._repositories.get(old_top)):
            return False
        old, old_listings = survey.tree, survey.tree.listings
        try:
            new = Tree(top, lambda folder: MAX_NAMES if old_top + folder[len(top) :] in old_listings else 0)
        except OSError:
            return False
        inner_are_unchanged = (self._is_unchanged_at(inner, top + inner[len(old_top) :]) for inner in old.nested)
        return _contents_of(old) == _contents_of(new) and all(inner_are_unchanged)


def _contents_of(tree: Tree) -> dict[str, tuple[float, ...]]:
    """Gives each path below the top with what a move leaves as it is. git's own work renews the time of a `.git`."""
    return {
        f"{folder[len(tree.top) :]}/{name}": status[:2] if status.is_folder else status[:4]
        for folder, listing in tree.listings.items()
        for name, status in listing.statuses().items()
    }


def _link_at(path: str) -> Description | None:
    return Description(Form.LINK, content=path_info.link_target(path)) if path_info.is_symlink(path) else None


def _commit_of(survey: Survey) -> Commit | None:
    return Commit(survey.tree.top, survey.git_folder, survey.commit) if survey.commit else None


def _with(side: Description | None, **fields: object) -> Description | None:
    return side and structs.replace(side, **fields)
