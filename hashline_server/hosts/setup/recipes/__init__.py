"""What each host needs, and what may stand in its way."""

from hashline_server.hosts.setup.recipe import Recipe
from hashline_server.hosts.setup.recipes.claude import Claude
from hashline_server.hosts.setup.recipes.codex import Codex
from hashline_server.hosts.setup.recipes.copilot import Copilot
from hashline_server.hosts.setup.recipes.cursor import Cursor
from hashline_server.hosts.setup.recipes.gemini import Gemini
from hashline_server.hosts.setup.recipes.opencode import Opencode
from hashline_server.hosts.setup.recipes.pi import Pi
from hashline_server.hosts.setup.recipes.qwen import Qwen

RECIPES: dict[str, Recipe] = {
    "claude": Claude(),
    "codex": Codex(),
    "gemini": Gemini(),
    "opencode": Opencode(),
    "pi": Pi(),
    "copilot": Copilot(),
    "qwen": Qwen(),
    "cursor": Cursor(),
}
