"""pi: an extension, which adds the server too."""

from hashline_server.hosts.rules import CallSite
from hashline_server.hosts.setup.pieces import Piece
from hashline_server.hosts.setup.recipe import Recipe, Target


class Pi(Recipe):
    title = "pi"
    commands = ("pi",)
    unreadable_rules = "what an extension of yours does around its own tools"

    def own_folder(self, place: CallSite) -> str:
        return place.variables.get("PI_CODING_AGENT_DIR") or f"{place.home}/.pi/agent"

    def pieces(self, target: Target) -> list[Piece]:
        folder = f"{target.project}/.pi" if target.project else self.own_folder(target.place)
        return [target.plugin(f"{folder}/extensions")]
