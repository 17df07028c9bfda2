"""One host's pieces, as changes of its files. All are worked out before any is made."""

import codecs
import os
import shutil
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from hashline_server.hosts.settings_files import table_at
from hashline_server.hosts.setup.json_text import JsonText
from hashline_server.hosts.setup.originals import Original, original_of
from hashline_server.hosts.setup.pieces import (
    OUR_FOLDER,
    SIGNATURE,
    Entry,
    ListedStrings,
    OwnFile,
    Piece,
    ServerEntry,
    Settings,
)
from hashline_server.hosts.setup.toml_text import TomlText

# What a settings file starts as, by how its path ends.
EMPTY_FILES = {".toml": "", ".cursor/hooks.json": '{\n  "version": 1\n}\n', "": "{}\n"}


class Obstacle(Exception):
    """A file that set-up must leave alone. The message names it."""


class ConfigChange(NamedTuple):
    """One file's content before and after. None means that there is no file."""

    path: str
    old: bytes | None
    new: bytes | None


class Attachment:
    """Adds one host's pieces to its files, or removes them. Each method may raise Obstacle.

    `originals` are kept up to date. `project` is None if the files are the user's own.
    """

    def __init__(self, pieces: Sequence[Piece], originals: dict[str, Original], project: str | None) -> None:
        self._originals, self._project = originals, project
        self._own = {piece.path: piece.text.encode() for piece in pieces if isinstance(piece, OwnFile)}
        self._entries = [piece for piece in pieces if not isinstance(piece, OwnFile)]
        self.contents = {piece.path: _content_of(piece.path) for piece in pieces}

    def exists(self) -> bool:
        """Tells whether any piece that we can know for ours is in the host's files."""
        if any(SIGNATURE.encode() in (self.contents[path] or b"") for path in self._own):
            return True
        named = [entry for entry in self._entries if b"hashline" in (self.contents[entry.path] or b"")]
        return any(entry.is_in(self._settings(entry.path)) for entry in named)

    def has_another(self, server: ServerEntry) -> bool:
        """Tells whether the person has a server entry of their own in the place of ours."""
        settings = self._settings(server.path)
        return bool(table_at(settings.data, *server.keys)) and not server.is_in(settings)

    def additions(self) -> list[ConfigChange]:
        """Returns the changes that `add` would make."""
        return self._changes(self._with_ours)

    def removals(self) -> list[ConfigChange]:
        """Returns the changes that `remove` would make."""
        return self._changes(self._without_ours) if self.exists() else []

    def add(self) -> None:
        """Writes the pieces into the files, and notes how each file can be made what it was."""
        changes, exists = self.additions(), self.exists()
        new_contents = {change.path: change.new for change in changes}
        for path, old in self.contents.items():
            known = self._originals.get(path)
            own_names = (known.own_names if known else []) if exists else self._names_found_in(path)
            if path in new_contents or own_names:
                top = known.top if known else _nearest_folder_above(path)
                bare = self._without_ours(path) if exists else old
                self._originals[path] = original_of(new_contents.get(path, old) or b"", bare, top, own_names)
        _make(changes, is_private=not self._project)

    def remove(self) -> None:
        """Takes the pieces out of the files, and removes the folders that set-up made, if they are empty."""
        _make(changes := self.removals(), is_private=not self._project)
        originals = {path: self._originals.pop(path, None) for path in self.contents}
        for path, _, _ in changes:
            top = original.top if (original := originals[path]) else self._project
            top = top or _above_our_folder(path)
            with suppress(OSError):
                while (path := os.path.dirname(path)) != top:
                    os.rmdir(path)

    def _names_found_in(self, path: str) -> list[str]:
        """Returns those of our listed strings that a file has already."""
        lists = [entry for entry in self._entries if isinstance(entry, ListedStrings) and entry.path == path]
        return [name for entry in lists for name in entry.found_in(self._settings(path))]

    def _changes(self, new_content: Callable[[str], bytes | None]) -> list[ConfigChange]:
        changes = [ConfigChange(path, old, new_content(path)) for path, old in self.contents.items()]
        return [change for change in changes if change.old != change.new]

    def _with_ours(self, path: str) -> bytes | None:
        """Returns a file's content with our pieces in it."""
        if path not in self._own:
            return self._edited(path, lambda entry, settings: entry.add_to(settings))
        if self._without_ours(path):
            raise Obstacle(f"{path} is not hashline's own. Move it away")
        return self._own[path]

    def _without_ours(self, path: str) -> bytes | None:
        """Returns a file's content without our pieces, or None if the file should then go.

        If nothing else has changed the file since the set-up, that is its old content to the byte.
        """
        if not (content := self.contents[path]):
            return content
        if path in self._own:
            return None if SIGNATURE.encode() in content else content
        original, is_link = self._originals.get(path), os.path.islink(path)
        # A file that set-up made is not removed if the person has since put a link in its place.
        would_remove_link = is_link and original is not None and original.parts is None
        if original and original.fits(content) and not would_remove_link:
            return original.restored_from(content)
        own_names = original.own_names if original else []

        def take_back(entry: Entry, settings: Settings) -> None:
            (entry.without(own_names) if isinstance(entry, ListedStrings) else entry).take_from(settings)

        bare = self._edited(path, take_back) or b""
        is_empty = b"".join(bare.split()) == "".join(_empty_file(path).split()).encode()
        had_only_ours = is_empty and bare != content
        return None if had_only_ours and not is_link else bare

    def _edited(self, path: str, change: Callable[[Entry, Settings], None]) -> bytes | None:
        """Returns a file's content after `change` has been applied for each of our entries in it."""
        settings, content = self._settings(path), self.contents[path]
        before = settings.text
        try:
            for entry in self._entries:
                if entry.path == path:
                    change(entry, settings)
            type(settings)(settings.text)
        except ValueError as error:
            raise Obstacle(f"{path} cannot be changed: {error}. Mend it") from None
        if settings.text == before:
            return content
        return settings.text.encode("utf-8-sig" if (content or b"").startswith(codecs.BOM_UTF8) else "utf-8")

    def _settings(self, path: str) -> Settings:
        try:
            text = (self.contents[path] or b"").decode("utf-8-sig")
            return (TomlText if path.endswith(".toml") else JsonText)(text if text.strip() else _empty_file(path))
        except ValueError as error:
            raise Obstacle(f"{path} does not parse: {error}. Mend it") from None


def _empty_file(path: str) -> str:
    return next(text for ending, text in EMPTY_FILES.items() if path.endswith(ending))


def _content_of(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise Obstacle(f"{path} cannot be read: {error.strerror}. Mend that") from None


def _nearest_folder_above(path: str) -> str:
    while not os.path.lexists(path := os.path.dirname(path)):
        pass
    return path


def _above_our_folder(path: str) -> str:
    """Returns the folder at which to stop removing empty ones: above a plugin's own, or else the file's."""
    folder = os.path.dirname(path)
    ours = [each for each in (folder, os.path.dirname(folder)) if os.path.basename(each) == OUR_FOLDER]
    return os.path.dirname(ours[0]) if ours else folder


def _make(changes: list[ConfigChange], is_private: bool) -> None:
    """Makes all the changes, or none. A new file of the user's `is_private`: its host may come to keep keys in it."""
    for count, (path, old, new) in enumerate(changes):
        try:
            _write(path, old, new, is_private)
        except OSError as error:
            for made in changes[:count]:
                with suppress(OSError):
                    _write(made.path, made.new, made.old, is_private)
            raise Obstacle(f"{path} cannot be written: {error.strerror}. Mend that") from None


def _write(path: str, old: bytes | None, new: bytes | None, is_private: bool) -> None:
    """Replaces or removes a file in one step, since the host may be running. Raises OSError.

    People link their settings to a repository, and that link stays.
    """
    real = os.path.realpath(path)
    if old is not None and not os.access(real, os.W_OK):
        raise PermissionError(0, "it is read-only")
    if new is None:
        os.remove(path)
        return
    os.makedirs(os.path.dirname(real), exist_ok=True)
    with tempfile.TemporaryDirectory(dir=os.path.dirname(real), prefix=".hashline-") as folder:
        with open(draft := f"{folder}/draft", "wb") as file:
            file.write(new)
            file.flush()
            os.fsync(file.fileno())
        if old is not None:
            shutil.copymode(real, draft)
        elif is_private:
            os.chmod(draft, 0o600)
        if _content_of(real) != old:
            raise OSError(0, "another program has just changed it")
        if old is not None and os.stat(real).st_nlink > 1:
            shutil.copyfile(draft, real)  # A rename would part it from its other names.
        else:
            os.replace(draft, real)
