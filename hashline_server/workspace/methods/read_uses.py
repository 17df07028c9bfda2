"""The item `a.py#Cart.total uses` of `read`: a definition's first line, and each line that uses it."""

import re
from itertools import takewhile

from hashline_server.core import messages
from hashline_server.core.identity.anchors import names_of
from hashline_server.core.render.match_rows import MatchRows, Surroundings
from hashline_server.core.render.page import printable
from hashline_server.core.text.whole_names import own_name
from hashline_server.protocol import results
from hashline_server.workspace.checks.leftovers import leftover_notes
from hashline_server.workspace.checks.symbols import ask_about
from hashline_server.workspace.replies.opening import opened
from hashline_server.workspace.replies.reply import Reply
from hashline_server.workspace.search.definitions import InFile
from hashline_server.workspace.servers.symbols import Mention, Uses, mentions_in, uses_of
from hashline_server.workspace.state import Caller

USES = re.compile(r"(.*#[\w$.:#]+) +uses", re.DOTALL)
NOTE_BYTES = 300


async def find_uses(caller: Caller, name: str, found: dict[str, InFile]) -> Uses:
    """Asks a language server for the uses of one definition. Raises Refusal if the name has several.

    The definition's own mentions are included, since a rename changes those too.
    """
    places = [(printable(caller.roots.name_of(path)), each.name) for path in found for each in found[path].definitions]
    # A property's getter and setter, or a function's overloads, are one.
    if len(set(places)) > 1:
        raise messages.several_definitions(name, [f"{path}#{whole}" for path, whole in dict.fromkeys(places)])
    [(path, (text, definitions))], word, grammars = found.items(), own_name(name), caller.workspace.grammars
    outline = await grammars.in_thread(grammars.outline, path, text, [each.lines[-1] for each in definitions]) or []
    own: list[Mention] = []
    for lines in (each.lines for each in definitions):
        # A decorator may have the word too.
        starts = (each.lines.start for each in outline if each.lines.start in lines and own_name(each.name) == word)
        rest = range(next(starts, lines.start), lines.stop)
        own += next(filter(None, (mentions_in(path, text, line, word) for line in rest)), [])[:1]
    by_text = messages.uses_by_text(word)
    if not own:
        raise messages.no_server("its name is not in its lines", by_text)
    uses = await ask_about(caller, own[0], lambda runner, asker: uses_of(runner, asker, word, own), by_text)
    shown = [each for each in uses.mentions if each.path in caller.roots]
    unshown = uses.unshown + len(uses.mentions) - len(shown)
    return uses._replace(mentions=[*_in_comment_above(own[0], word), *own, *shown], unshown=unshown)


def _in_comment_above(definition: Mention, word: str) -> list[Mention]:
    """Returns the word's mentions in the `//` comment above a definition, which in Go starts with its name."""
    path, text, line, _ = definition
    comment = takewhile(lambda above: text.line(above).lstrip().startswith(b"//"), reversed(range(line)))
    return [mention for above in comment for mention in mentions_in(path, text, above, word)]


async def show_uses(caller: Caller, reply: Reply, item: str, uses: Uses) -> results.ReadItem:
    """Shows a row for each use, and counts those that did not fit or whose file has changed since the server saw it."""
    by_path: dict[str, dict[int, Mention]] = {}
    for mention in uses.mentions:
        by_path.setdefault(mention.path, {}).setdefault(mention.line, mention)
    count, matches = sum(map(len, by_path.values())), list[results.Match]()
    reply.say(messages.uses_found(printable(item), count, len(by_path), uses.unshown))
    for note in leftover_notes(caller, uses.word, uses.searched, by_path):
        reply.say(note)
    missed = {}
    with reply.within(reply.room - NOTE_BYTES):
        for path, mentions in by_path.items():
            async with opened(caller, [path], reply.numbered) as files:
                file, columns = files[path], {line: mentions[line].offset for line in sorted(mentions)}
                is_as_seen = file.has_rows and file.document.text.data == next(iter(mentions.values())).text.data
                lines = MatchRows(reply, file, columns, Surroundings(), []).show(0) if is_as_seen else []
                for line in lines:
                    matches.append({"path": path, "line": line + 1, "anchor": names_of(file.document.anchors[line])[0]})
                if len(lines) < len(columns):
                    missed[printable(file.name)] = len(columns) - len(lines)
    if missed:
        reply.say(messages.uses_not_shown(missed))
    return {"item": item, "matches": matches, "truncated": bool(missed)}
