"""Matching lines, on disk and in unsaved buffers, as rows."""

import time
from collections.abc import AsyncGenerator
from contextlib import aclosing

from hashline_server.core import messages
from hashline_server.core.identity.anchors import names_of
from hashline_server.core.planning.file import File
from hashline_server.core.render.match_rows import MatchRows, Surroundings
from hashline_server.core.render.page import printable
from hashline_server.core.text.text import has_lone_cr, is_utf8, with_lf
from hashline_server.protocol import methods, results
from hashline_server.protocol.codes import Code
from hashline_server.protocol.limits import MAX_LINES
from hashline_server.system.files.tree import is_fresh_at
from hashline_server.system.ripgrep import Hit, Query
from hashline_server.workspace.replies.opening import opened
from hashline_server.workspace.replies.reply import Reply
from hashline_server.workspace.search.scope import Scope
from hashline_server.workspace.state import Caller
from hashline_server.workspace.workers import paced

MAX_LIMIT = 2000


class Search:
    """One search, which adds its rows to a `reply`. With no `around`, fewer matches each get more context.

    For one of a read's items, `item` is that item, and `elsewhere` has by path the lines that the others show.
    """

    def __init__(
        self,
        caller: Caller,
        reply: Reply,
        params: methods.Search,
        scope: Scope,
        around: Surroundings | None,
        item: str = "",
        elsewhere: dict[str, set[int]] | None = None,
    ) -> None:
        self._caller, self._reply, self._params, self._scope, self._around = caller, reply, params, scope, around
        self._query = Query(
            params.pattern, params.literal, params.ignore_case, params.multiline or "\n" in params.pattern
        )
        self._limit, self._began = min(params.limit, MAX_LIMIT), time.time_ns()
        self._skipped: list[str] = []
        self._item, self._elsewhere = item, {} if elsewhere is None else elsewhere

    async def run(self) -> results.SearchDetails:
        """Searches, and writes the matches and any notes on what was left out. Returns the result's details."""
        reply = self._reply
        details = await (self._list_files() if self._params.files_only else self._show_rows())
        count = len(details.get("files", details["matches"]))
        if not count and await self._scope.widen():
            return await self.run()
        if self._skipped:
            skipped = messages.listed(list(dict.fromkeys(self._skipped)))
            reply.say(f"[Matches in {skipped} are left out: they cannot be read as rows.]")
        if unreachable := self._scope.unreachable_note():
            reply.say(unreachable)
        has_left_out_matches = self._skipped or unreachable or details["truncated"]
        if not count and not has_left_out_matches:
            empty_glob = self._params.glob if self._params.glob and not await self._scope.files(most=1) else None
            reply.say(
                messages.no_matches(
                    printable(self._item), empty_glob, list(map(printable, await self._scope.left_out()))
                )
            )
        return details

    async def _show_rows(self) -> results.SearchDetails:
        """Writes each match with its surroundings, until the limit or the reply's room is reached."""
        reply = self._reply
        candidates = await self._scope.hits(self._query, self._limit + 1)
        reply.warn()
        matches: list[results.Match] = []
        left = sum(map(len, candidates.values()))
        truncated, around = left > self._limit, self._around or Surroundings.fitted_to(await self._count(candidates))
        async with aclosing(self._searched(candidates)) as files:
            async for file, hits in files:
                text, left = file.document.text, left - len(candidates[file.path])
                if not all(is_utf8(text.line(hit.line)) for hit in hits):
                    reply.warn_of(file)
                grammars, lines = self._caller.workspace.grammars, [hit.line for hit in hits]
                symbols = (
                    await grammars.in_thread(grammars.outline, file.path, text, lines) if around.block_lines else None
                )
                elsewhere = self._elsewhere.setdefault(file.path, set())
                rows = MatchRows(
                    reply, file, dict(hits[: self._limit - len(matches)]), around, symbols or [], elsewhere
                )
                shown = rows.show(matches_to_come=left)
                names = names_of(file.document.anchors[line] for line in shown)
                matches += [
                    {"path": file.path, "line": at + 1, "anchor": name} for at, name in zip(shown, names, strict=True)
                ]
                if len(shown) < len(hits):
                    truncated = True
                    break
        return {"matches": matches, "truncated": truncated, "warnings": reply.warnings}

    async def _count(self, candidates: dict[str, list[Hit]]) -> int:
        """Counts the matches, with those in the files that ripgrep has left to us."""
        ours = {path: hits for path, hits in candidates.items() if not hits}
        return sum(map(len, candidates.values())) + sum([len(hits) async for _, hits in self._searched(ours)])

    async def _list_files(self) -> results.SearchDetails:
        """Writes the name of each file that has matches, with their number."""
        ours = await self._scope.not_as_on_disk()
        counts = {path: count for path, count in (await self._scope.counts(self._query)).items() if path not in ours}
        counts |= {file.path: len(hits) async for file, hits in self._searched({path: [] for path in ours})}
        self._reply.warn()
        listed: list[str] = []
        truncated = False
        async for path in paced(sorted(counts)):
            if not self._caller.access.is_key(path):
                row = f"{printable(self._caller.roots.name_of(path))} ({counts[path]})"
                if truncated := len(listed) == self._limit or not self._reply.say(row):
                    break
                listed.append(path)
        return {"matches": [], "files": listed, "truncated": truncated, "warnings": self._reply.warnings}

    async def _searched(self, candidates: dict[str, list[Hit]]) -> AsyncGenerator[tuple[File, list[Hit]]]:
        """Yields each file that has matches, under its lock, with the matches in its present text."""
        async for path in paced(sorted(candidates)):
            async with opened(self._caller, [path]) as files:
                file, hits = files[path], candidates[path]
                if file.has_rows:
                    # A file that is being truncated loses its lines a moment before its timestamps change.
                    has_shrunk = any(hit.line >= file.document.text.line_count for hit in hits)
                    if not hits or has_shrunk or not self._is_as_ripgrep_saw_it(file):
                        data = with_lf(file.document.text.data)
                        most = MAX_LINES if self._params.files_only else self._limit + 1
                        hits = await self._scope.ripgrep.hits_in_text(self._query, data, most)
                    if hits:
                        yield file, hits
                elif not (file.obstacle and file.obstacle.code == Code.E_PROTECTED):
                    # A secret is not named, since a match would tell what it holds.
                    self._skipped.append(file.name)

    def _is_as_ripgrep_saw_it(self, file: File) -> bool:
        """Tells whether ripgrep's line numbers hold for a file: it is plain, saved, and has not just changed."""
        try:
            status = self._caller.workspace.disk.status(file.path)
        except OSError:
            return False
        is_plain = not file.in_buffer and not file.document.state.encoding and not has_lone_cr(file.document.text.data)
        return is_plain and status is not None and not is_fresh_at(status.st_ctime_ns, self._began)
