"""pi: an extension, which adds the server too."""

from collections.abc import Iterator

from hashline_server.hosts.rules import Place
from hashline_server.hosts.settings_files import settings_in, strings_at
from hashline_server.hosts.setup.pieces import Piece
from hashline_server.hosts.setup.recipe import Recipe, Target, switched_off


class Pi(Recipe):
    title = "pi"
    commands = ("pi",)
    unreadable_rules = "what an extension of yours does around its own tools"

    def own_folder(self, place: Place) -> str:
        return place.variables.get("PI_CODING_AGENT_DIR") or f"{place.home}/.pi/agent"

    def pieces(self, target: Target) -> list[Piece]:
        folder = f"{target.project}/.pi" if target.project else self.own_folder(target.place)
        return [target.plugin(f"{folder}/extensions")]

    def remarks(self, place: Place) -> Iterator[str]:
        if "-edit" in strings_at(settings_in(file := f"{self.own_folder(place)}/settings.json"), "defaultTools"):
            yield switched_off("`defaultTools`", file)
