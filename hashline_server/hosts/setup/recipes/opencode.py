"""opencode: a plugin, which adds the server too."""

from hashline_server.hosts import opencode
from hashline_server.hosts.rules import CallSite
from hashline_server.hosts.setup.pieces import Piece
from hashline_server.hosts.setup.recipe import Recipe, Target


class Opencode(Recipe):
    title = "opencode"
    commands = ("opencode",)
    unreadable_rules = "what a plugin of yours does around its own tools"

    def own_folder(self, place: CallSite) -> str:
        return opencode.own_folder(place)

    def pieces(self, target: Target) -> list[Piece]:
        folder = f"{target.project}/.opencode" if target.project else self.own_folder(target.place)
        return [target.plugin(f"{folder}/plugins")]

    def next_step(self, target: Target) -> str:
        return ""
