"""`hashline setup`: attaches hashline to agent hosts by changing their files, or takes that back."""

import difflib
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from types import SimpleNamespace

from hashline_server.cli import servers, terminal
from hashline_server.cli.attaching.skipped_hooks import remarks_on_hooks
from hashline_server.cli.attaching.targets import path_faults, shortened, target_for, this_project
from hashline_server.cli.command import DONE, REFUSED, WrongCall
from hashline_server.hosts.setup import originals
from hashline_server.hosts.setup.attachment import Attachment, ConfigChange, Obstacle
from hashline_server.hosts.setup.pieces import SIGNATURE, ServerEntry
from hashline_server.hosts.setup.recipe import Recipe, Target
from hashline_server.hosts.setup.recipes import RECIPES
from hashline_server.protocol.locations import Locations


def run(args: SimpleNamespace) -> int:
    """Attaches or detaches the named hosts, or by default the installed ones, and prints what was done to each.

    An obstacle in one host's files leaves that host as it is, and does not stop the others.
    """
    if unknown := [name for name in args.hosts if name not in RECIPES]:
        raise WrongCall.unknown("host", unknown[0], RECIPES)
    if args.remove and args.exclusive:
        raise WrongCall("`--remove` takes back all of it. To drop only `--exclusive`, run `hashline setup` without it.")
    project = this_project() if args.project else None
    if args.project and not project:
        raise WrongCall("`--project` is for a project's folder, and this is none. Go there first.")
    targets = [target_for(name, project, args.exclusive) for name in dict.fromkeys(args.hosts or RECIPES)]
    if not args.hosts and not args.remove:
        targets = [target for target in targets if _is_installed(RECIPES[target.host], target)]
        if not targets:
            raise WrongCall(f"No agent host seems to be installed. Name one of: {', '.join(RECIPES)}.")
    code, said = DONE, []
    for target in targets:
        recipe = RECIPES[target.host]
        try:
            if lines := _detach(recipe, target, args) if args.remove else _attach(recipe, target, args.dry_run):
                said.append(f"{recipe.title}: " + "\n  ".join(lines))
        except Obstacle as obstacle:
            code = REFUSED
            said.append(f"{recipe.title}: nothing was changed. {obstacle}, and run this again.")
    if not args.remove and (advice := servers.advice()):
        said.append(advice)
    terminal.show(shortened("\n".join(said)) or f"No host is attached {_scope(targets[0])}.")
    return code


def _attach(recipe: Recipe, target: Target, is_dry_run: bool) -> list[str]:
    """Adds hashline to one host's files, unless this is a dry run, and returns the lines that report it."""
    locations, pieces = Locations(), recipe.pieces(target)
    known = originals.load(locations.set_up)
    attachment = Attachment(pieces, known, target.project)
    changes = attachment.additions()
    state = f"attached {_scope(target)}{', exclusively' if target.is_exclusive else ''}."
    if not changes:
        lines = [f"already {state}"]
    elif is_dry_run:
        lines = [f"would be {state}", *_described(changes, is_dry_run)]
    else:
        attachment.add()
        with suppress(OSError):
            locations.create()
        originals.save(locations.set_up, known)
        lines = [state, *_described(changes, is_dry_run), recipe.next_step(target) or f"Start {recipe.title} again."]
    if target.env:
        lines.append(f"It uses the daemon in {locations.home}, as HASHLINE_HOME says now.")
    for server in pieces:
        if isinstance(server, ServerEntry) and attachment.has_another(server):
            lines.append(f"Your own server `hashline` in {server.path} stays, in place of ours.")
    if not any(map(shutil.which, recipe.commands)):
        lines.append(f"`{recipe.commands[0]}` is not on the PATH. {recipe.title} will find these files when it runs.")
    lines += [*path_faults(target), *recipe.obstacles(target)]
    return [*lines, *remarks_on_hooks(target.host, target.place)]


def _detach(recipe: Recipe, target: Target, args: SimpleNamespace) -> list[str]:
    """Takes hashline out of one host's files, unless this is a dry run, and returns the lines that report it."""
    known = originals.load(file := Locations().set_up)
    attachment = Attachment(recipe.pieces(target), known, target.project)
    if not (changes := attachment.removals()):
        return [f"not attached {_scope(target)}."] if args.hosts else []
    if not args.dry_run:
        attachment.remove()
        originals.save(file, known)
    return ["would be detached." if args.dry_run else "detached.", *_described(changes, args.dry_run)]


def _is_installed(recipe: Recipe, target: Target) -> bool:
    return any(map(shutil.which, recipe.commands)) or os.path.isdir(recipe.own_folder(target.place))


def _scope(target: Target) -> str:
    return f"for {target.project}" if target.project else "for all your projects"


def _described(changes: list[ConfigChange], is_dry_run: bool) -> Iterator[str]:
    """Yields a line for each changed file. A dry run also gets the diff of each file that is not wholly ours."""
    for path, old, new in changes:
        verb = {(False, True): "create", (True, False): "delete"}.get((old is not None, new is not None), "change")
        yield f"Would {verb} {path}" if is_dry_run else f"{verb.capitalize()}d {path}"
        before, after = ((content or b"").decode(errors="replace") for content in (old, new))
        if is_dry_run and SIGNATURE not in before + after:
            _, _, *rows = difflib.unified_diff(before.splitlines(), after.splitlines(), n=0, lineterm="")
            yield from (f"  {row}" for row in rows if not row.startswith("@@"))
