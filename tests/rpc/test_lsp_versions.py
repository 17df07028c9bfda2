"""LSP says to ignore a value that one does not know, since a later version may have added it."""

from contextlib import closing

import pytest

from tests.support.wire import Wire


@pytest.mark.parametrize(
    "hello",
    [
        {"trace": "compact"},
        {"capabilities": {"workspace": {"symbol": {"symbolKind": {"valueSet": [1, 27]}}}}},
        {"capabilities": {"textDocument": {"documentSymbol": {"symbolKind": {"valueSet": [27]}}}}},
        {"capabilities": {"textDocument": {"completion": {"completionItemKind": {"valueSet": [99]}}}}},
        {"capabilities": {"textDocument": {"hover": {"contentFormat": ["html", "markdown"]}}}},
        {"capabilities": {"textDocument": {"publishDiagnostics": {"tagSupport": {"valueSet": [3]}}}}},
        {"capabilities": {"workspace": {"workspaceEdit": {"failureHandling": "new", "resourceOperations": ["copy"]}}}},
        {"capabilities": {"general": {"positionEncodings": ["utf-7", "utf-8"]}}},
        {"capabilities": {"textDocument": {"notYetInvented": {"kind": 5}}}, "notYetInvented": 1},
    ],
    ids=lambda hello: str(hello)[-60:],
)
def test_an_editor_of_a_later_version_is_served(daemon, root, file, hello):
    document, start = {"uri": file.as_uri()}, {"line": 0, "character": 0}
    line = {"start": start, "end": start}
    with closing(Wire(daemon.socket)) as wire:
        wire.request("initialize", {"processId": None, "rootUri": root.as_uri(), "capabilities": {}, **hello})
        opened = {**document, "languageId": "not-yet-invented", "version": 1, "text": file.read_text()}
        wire.send(method="textDocument/didOpen", params={"textDocument": opened})
        wire.send(method="$/setTrace", params={"value": "compact"})
        finding = {"range": line, "message": "odd", "severity": 9, "tags": [7]}
        wire.send(method="hashline/findings", params={**document, "diagnostics": [finding]})

        assert "Anchor" in str(wire.request("textDocument/hover", {"textDocument": document, "position": start}))
        context = {"diagnostics": [finding], "triggerKind": 9}
        assert (
            wire.request("textDocument/codeAction", {"textDocument": document, "range": line, "context": context}) == []
        )
        assert "odd" in daemon.connect(root).call("diagnostics", path="a.txt").text
