"""What `setup` and `doctor` say of the person's own hooks that a call of our tools would skip."""

from collections.abc import Iterator

from hashline_server.hosts.known import HOSTS
from hashline_server.hosts.rules import CallSite
from hashline_server.hosts.setup.recipes import RECIPES
from hashline_server.protocol.locations import Locations
from hashline_server.system.settings import SettingsFile


def remarks_on_hooks(host: str, place: CallSite) -> Iterator[str]:
    """Yields a remark on each of the person's hooks that our tools skip, and on what follows if it may be a guard."""
    recipe = RECIPES[host]
    may_skip = SettingsFile(Locations().settings).last_valid().skipHostHooks
    hooks = HOSTS[host].rules(place).skipped_hooks
    for name in dict.fromkeys(hook.name for hook in hooks):
        guards = [hook for hook in hooks if hook.name == name and hook.is_guard]
        said = f"Your {name} does not run for hashline's tools."
        if guards and may_skip:
            yield f"{said} They work all the same, since you have set `skipHostHooks`."
        elif guards:
            refused = "all of them are" if any(hook.is_for_reads for hook in guards) else "those that change files are"
            remedy = f"make it take `{recipe.our_matcher}` too, or run `hashline config skipHostHooks true`"
            yield f"{said} It may be a guard, so {refused} refused. To use them, {remedy}."
        else:
            yield said
