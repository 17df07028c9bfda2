"""Decides which text of each file a server sees during one turn.

An overlay's text comes first, then an editor's unsaved text, and then the disk's.
"""

from collections.abc import Collection, Mapping

from hashline_server.core.problems.problem import Checked
from hashline_server.core.text.text import Text
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.files.disk import Disk
from hashline_server.system.servers.kinds import ServerKind
from hashline_server.system.servers.server import LanguageServer
from hashline_server.workspace.access.guard import Guard
from hashline_server.workspace.files.disk_copies import DiskCopy

MAX_FILE_BYTES = 2**20
MAX_KEPT_OPEN = 100
MAX_REMEMBERED_BYTES, BYTES_PER_ANSWER = 3 * 2**20, 10_000

# By path, the text to take in place of the file's own. None means that there is no such file.
Overlay = Mapping[str, Text | None]
NO_OVERLAY: Overlay = {}


class ShareableFiles:
    """Reads each file from the disk at most once, and tells whether it may be sent to a server."""

    def __init__(self, disk: Disk, guard: Guard) -> None:
        self._disk, self._guard = disk, guard
        self._texts: dict[str, Text | None] = {}

    def may_send(self, path: str, text: Text) -> bool:
        is_protected = self._guard.secret_rule(path) or self._guard.secret_rule_for_text(path, text.data)
        return not is_protected and len(text.data) <= MAX_FILE_BYTES

    def on_disk(self, path: str) -> Text | None:
        if path not in self._texts:
            try:
                status = self._disk.status(path)
                raw = self._disk.read(path) if status and status.st_size <= MAX_FILE_BYTES else None
            except (OSError, Refusal):
                raw = None
            self._texts[path] = None if raw is None else DiskCopy.of_bytes(raw, path, None).text
        return self._texts[path]


class ServerUse:
    """One turn at a server, in which the asker shows it files and has them checked."""

    def __init__(
        self,
        kind: ServerKind,
        server: LanguageServer,
        reader: ShareableFiles,
        unsaved: Overlay,
        remembered: dict[object, Checked],
    ) -> None:
        self.server, self.unsaved = server, unsaved
        self._kind, self._reader, self._remembered = kind, reader, remembered
        # To open a file can cost a server seconds, as when it belongs to another project or build.
        self._shown = set(server.open_paths[-MAX_KEPT_OPEN:] if kind.reads_project else [])

    def text_of(self, path: str, overlay: Overlay = NO_OVERLAY) -> Text | None:
        """Returns the text to send for a file, or None if the file is missing or may not be sent."""
        for texts in (overlay, self.unsaved):
            if path in texts:
                text = texts[path]
                break
        else:
            text = self._reader.on_disk(path)
        return text if text and self._kind.takes(path) and self._reader.may_send(path, text) else None

    def show(self, paths: Collection[str], overlay: Overlay = NO_OVERLAY) -> None:
        """Opens these files in the server for the rest of the turn, and any others that differ from the disk."""
        self._shown.update(paths)
        self.server.show(self._texts(self._shown, overlay) | self._off_disk(overlay))

    async def check(self, paths: Collection[str], overlay: Overlay = NO_OVERLAY) -> dict[str, Checked]:
        """Returns what is wrong in those of the files that exist and may be sent."""
        texts = self._texts(paths, overlay)
        others = frozenset((path, text.fingerprint) for path, text in self._off_disk(overlay).items())
        keys = {path: (path, text.fingerprint, others) for path, text in texts.items()}
        checked = {path: self._remembered[key] for path, key in keys.items() if key in self._remembered}
        if unknown := [path for path in texts if path not in checked]:
            self.show(unknown, overlay)
            for path, problems in (await self.server.problems(unknown)).items():
                checked[path] = self._remembered[keys[path]] = Checked(texts[path], problems)
        size = 0
        for key, answer in reversed(list(self._remembered.items())):
            if (size := size + len(answer.text.data) + BYTES_PER_ANSWER) > MAX_REMEMBERED_BYTES:
                del self._remembered[key]
        return {path: checked[path] for path in texts}

    def _texts(self, paths: Collection[str], overlay: Overlay) -> dict[str, Text]:
        return {path: text for path in paths if (text := self.text_of(path, overlay))}

    def _off_disk(self, overlay: Overlay) -> dict[str, Text]:
        """Returns the texts that differ from the disk, which a server that reads the project must be sent."""
        found = {}
        for path in [*self.unsaved, *overlay] if self._kind.reads_project else []:
            on_disk, text = self._reader.on_disk(path), self.text_of(path, overlay)
            if on_disk and path in overlay and overlay[path] is None:
                found[path] = Text(self._kind.blank)
            elif text and not (on_disk and on_disk.data == text.data):
                found[path] = text
        return found
