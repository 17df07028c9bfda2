"""`search`: matching lines as rows, or the files that have them."""

from hashline_server.core.render.match_rows import WHOLE_DEFINITIONS, Surroundings
from hashline_server.protocol import methods, results
from hashline_server.protocol.methods import Result
from hashline_server.workspace.replies.reply import Reply
from hashline_server.workspace.search.scope import Scope
from hashline_server.workspace.search.searching import MAX_LIMIT, Search
from hashline_server.workspace.state import Caller


async def search(caller: Caller, params: methods.Search) -> Result[results.SearchDetails]:
    """Shows the lines that match a pattern in some paths or a glob, and says so if there are more than it shows."""
    scope = await Scope.of(caller, params.paths or ([params.path] if params.path else []), params.glob)
    reply = Reply(caller, params.format == "numbered")
    around = (WHOLE_DEFINITIONS if params.block else Surroundings())._replace(context=params.context)
    for refusal in scope.missing:
        reply.say(f"[{refusal.code}] {refusal.message}", share=0.1)
    details = await Search(caller, reply, params, scope, around).run()
    if details["truncated"]:
        count = len(details.get("files", details["matches"]))
        or_limit = ", or raise `limit`" if count == params.limit < MAX_LIMIT else ""
        reply.close(f"[There are more than these {count}. Narrow the search with `path` or `glob`{or_limit}.]")
    return Result(reply.text(), details)
