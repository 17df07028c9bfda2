"""A path as it was sent, to a real path that the caller may use."""

import os
import re

from hashline_server.core import messages
from hashline_server.protocol.locations import Locations
from hashline_server.protocol.uris import UNDECODABLE, path_of
from hashline_server.system.files import path_info
from hashline_server.system.files.repositories import version_control_folder_of
from hashline_server.system.files.spelling import as_stored, folded, normal_path
from hashline_server.workspace.access.environment import Environment
from hashline_server.workspace.access.guard import KEY_RULE, Guard
from hashline_server.workspace.access.roots import Roots, is_under

BACKSLASHES = re.compile(r"(?!\./).*\\.*[\\.]")  # Before another, or before an extension.
FOREIGN_SPELLINGS = {
    re.compile(r"(\$[A-Z_]{3,}|\$\{\w+\}|%\w+%)[/\\]"): "starts with a variable, which only a shell would fill in",
    re.compile(r"~[a-z][\w.-]*/"): "starts with a user's name, which only a shell would look up",
    re.compile(r"[A-Za-z]:[/\\]"): "starts with a Windows drive letter",
    re.compile(r"[a-z][a-z0-9+.-]*://"): "is a URL, and names no file on this machine",
}


class Access:
    """Turns the paths of one call into real paths. Each method raises Refusal for a path that may not be used so."""

    def __init__(self, roots: Roots, guard: Guard, environment: Environment, locations: Locations) -> None:
        self._roots, self._guard, self._environment, self._locations = roots, guard, environment, locations
        self._real_paths: dict[str, str] = {}

    def to_name(self, path: str, is_recorded: bool = False) -> str:
        """Returns the real path, for a call that only names the file and shows none of it. It must be within the roots.

        A missing path that looks meant for a shell or for Windows is refused, unless it `is_recorded` in the history.
        """
        if path in self._real_paths:
            return self._real_paths[path]
        absolute = self._absolute(path)
        try:
            real = path_info.resolved(absolute, must_exist=True)
        except RecursionError:
            raise messages.impossible_path(path, "it leads through too many symlinks") from None
        except OSError as error:
            if not is_recorded:
                self._refuse_foreign_spelling(path)
            # At a symlink loop, the lenient form gives up and leaves the links that follow unresolved.
            real = path_info.resolved(absolute)
            if not path_info.has_no_symlinks(real):
                raise messages.impossible_path(path, "it leads through a symlink loop") from error
        real = as_stored(real)
        self.require_within(real, path)
        self._real_paths[path] = real
        return real

    def to_read(self, path: str, is_recorded: bool = False) -> str:
        """Returns the real path of a file that may be shown, since it is no secret under either name."""
        real = self.to_name(path, is_recorded)
        for spelling in self._spellings(path, real):
            self._guard.require_readable(spelling, path)
        self._refuse_key(real, path)
        return real

    def as_written(self, path: str) -> str:
        """Returns the path made absolute, with its symlinks left in."""
        return normal_path(self._absolute(path))

    def is_key(self, real: str) -> bool:
        """Tells by its first bytes whether a file is a private key.

        Opening a device or the store could do harm, so neither is opened.
        """
        return path_info.is_file(real) and not self._is_store(real) and self._guard.is_key_file(real)

    def to_write(self, path: str, is_recorded: bool = False) -> str:
        """Returns the real path of a file that may be changed."""
        real = self.to_name(path, is_recorded)
        self._require_changeable(real, path)
        self._refuse_key(real, path)
        return real

    def require_recorded(self, path: str, to_change: bool = False) -> None:
        """Checks that a path from the history may be shown or, with `to_change`, changed.

        Such a path means the name itself, and never where a link of that name leads now.
        """
        stored = as_stored(path)
        self.require_within(stored, path)
        if to_change:
            self._require_changeable(stored, path)
        for spelling in self._spellings(path, stored):
            self._guard.require_readable(spelling, path)
        if path_info.has_no_symlinks(stored):
            self._refuse_key(stored, path)

    def _require_changeable(self, real: str, path: str) -> None:
        """Refuses a path that belongs to version control or to hashline itself, or that a rule protects."""
        spellings = self._spellings(path, real)
        for spelling in spellings:
            if folder := version_control_folder_of(spelling):
                raise messages.no_access(path, f"is inside {folder}, which only version control may change")
        if is_under(folded(real), folded(self._locations.home)):
            raise messages.control(path, "the rule for hashline's own folder")
        for spelling in spellings:
            self._guard.require_changeable(spelling, path)

    def to_unlink(self, path: str) -> str:
        """Returns the real path of a name that is to be deleted, renamed or taken.

        A symlink is refused, since going through it would hit another file.
        """
        real = self.to_write(path)
        if path_info.is_symlink(self._absolute(path)):
            target = self._roots.name_of(real)
            raise messages.no_access(path, f"is a symlink to {target}, and only files can be moved or deleted")
        return real

    def to_rename(self, path: str, destination: str) -> tuple[str, str]:
        """Returns the real paths of a rename.

        A destination that only spells the same file otherwise keeps its spelling.
        """
        real, real_destination = self.to_unlink(path), self.to_unlink(destination)
        if real_destination == real:
            respelled = os.path.join(os.path.dirname(real), os.path.basename(self._absolute(destination)))
            return real, respelled if as_stored(respelled) == real else real
        return real, real_destination

    def require_within(self, real: str, name: str) -> None:
        """Refuses a real path that is outside the roots, is not UTF-8, or is the store. `name` is for the refusal."""
        if real not in self._roots:
            raise messages.outside_root(name, self._roots.folders)
        if UNDECODABLE.search(real):
            raise messages.no_access(name, "leads to a name that is not UTF-8")
        # Even closing the store's file would drop SQLite's locks on it.
        if self._is_store(real):
            raise messages.no_access(name, "is hashline's own store")

    def _is_store(self, real: str) -> bool:
        return folded(real).startswith(folded(self._locations.store))

    def _refuse_key(self, real: str, name: str) -> None:
        if self.is_key(real):
            raise messages.secret(name, KEY_RULE)

    def _refuse_foreign_spelling(self, path: str) -> None:
        """Refuses a missing path such as `$HOME/a` or `C:/a`, which would otherwise be made just as it is written."""
        if path_of(path):
            return
        for spelling, fault in FOREIGN_SPELLINGS.items():
            if spelling.match(path):
                raise messages.foreign_path(path, fault)
        folder, backslash, _ = path.partition("\\")
        may_part_folders = bool(backslash) and not path.startswith("./")
        if BACKSLASHES.match(path) or (may_part_folders and path_info.is_folder(self._absolute(folder))):
            raise messages.foreign_path(path, "has backslashes for slashes")

    def _absolute(self, path: str) -> str:
        """Returns the path with `~/`, a `file:` URI or the working folder filled in."""
        if path == "~" or path.startswith("~/"):
            return self._environment.home + path[1:]
        if path.startswith("file:"):
            path = path_of(path) or path
        return os.path.join(self._roots.cwd, path)

    def _spellings(self, path: str, real: str) -> list[str]:
        """Returns the names under which the rules are checked: the real path, and the path as it was written."""
        return list(dict.fromkeys([real, self.as_written(path)]))
