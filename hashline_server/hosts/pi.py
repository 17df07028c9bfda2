"""pi. Its events come from `setup/plugins/pi.js`, and it has no rules."""

import re

from hashline_server.hosts.events import Agent, Event, LinesShown, OurCall, ToolEdit
from hashline_server.hosts.hooked import PluginHost, ToolUse, replacing

FOOTER = re.compile(r"\n\n\[[^\n]* Use offset=\d+ to continue\.\]\Z")


class Pi(PluginHost):
    label = "pi"
    client_names = ("pi",)
    page_bytes = 20_000

    def tool_event(self, use: ToolUse, agent: Agent) -> Event | None:
        given = use.given
        match use.tool, use.response:
            case "bash", _:
                return use.running()
            case "read", [{"text": str(text)}]:
                return LinesShown(
                    given["path"], max(int(given.get("offset") or 1) - 1, 0), FOOTER.sub("", text).split("\n")
                )
            case "write", _:
                return use.editing(ToolEdit(given["path"], given["content"]))
            case "edit", _:
                return use.editing(replacing(given["path"], given.get("edits", [given]), "oldText", "newText"))
        return OurCall(None) if use.tool.startswith("mcp__hashline__") else None
