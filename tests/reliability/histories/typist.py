"""An editor on the bare socket, quick enough for thousands of keystrokes."""

import re

CAPABILITIES = {"workspace": {"applyEdit": True, "workspaceEdit": {"documentChanges": True}}}
KEYS_BETWEEN_HINTS = 40


class Typist:
    """It has one file open. All its characters are of one UTF-16 unit."""

    def __init__(self, daemon, root, name):
        self._wire, self._path = daemon.connect(root, capabilities=CAPABILITIES), root / name
        self.text, self._version = self._path.read_bytes().decode(), 1
        self._document = {"uri": self._path.as_uri()}
        self._notify("didOpen", textDocument=self._document | {"languageId": "", "version": 1, "text": self.text})
        self._ask_for_hints()

    def type(self, at, keys):
        """A key of None is Backspace."""
        for number, key in enumerate(keys, 1):
            start = at - 1 if key is None else at
            self.change(start, at, key or "")
            at = start + len(key or "")
            if number % KEYS_BETWEEN_HINTS == 0:
                self._ask_for_hints()
        self._wire.request("hashline/status")

    def change(self, start, stop, text):
        change = {"range": {"start": self._position(start), "end": self._position(stop)}, "text": text}
        self.text, self._version = self.text[:start] + text + self.text[stop:], self._version + 1
        self._notify("didChange", textDocument=self._document | {"version": self._version}, contentChanges=[change])

    def take_edit(self):
        """Answers the daemon until it has sent an edit."""
        while (message := self._wire.receive()).get("method") != "workspace/applyEdit":
            if "id" in message:
                self._wire.send(id=message["id"], result=None)
        [change] = message["params"]["edit"]["documentChanges"]
        for edit in reversed(change["edits"]):
            self.change(self._index(edit["range"]["start"]), self._index(edit["range"]["end"]), edit["newText"])
        self._wire.send(id=message["id"], result={"applied": True})

    def save_and_close(self, write):
        write(self._path, self.text)
        for method in ("didSave", "didClose"):
            self._notify(method, textDocument=self._document)
            self._ask_for_hints() if method == "didSave" else self._wire.request("hashline/status")
        self._wire.close()

    def _ask_for_hints(self):
        lines = {"start": {"line": 0, "character": 0}, "end": {"line": 1, "character": 0}}
        self._wire.request("textDocument/inlayHint", {"textDocument": self._document, "range": lines})

    def _notify(self, method, **params):
        self._wire.send(method=f"textDocument/{method}", params=params)

    def _position(self, index):
        return {"line": self.text.count("\n", 0, index), "character": index - self.text.rfind("\n", 0, index) - 1}

    def _index(self, position):
        starts = [0, *(ending.end() for ending in re.finditer("\n", self.text))]
        return starts[position["line"]] + position["character"]
