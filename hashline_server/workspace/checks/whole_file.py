"""Gathers all the problems that servers find in one file, old or new, for `diagnostics`."""

import asyncio
from typing import NamedTuple

from hashline_server.core import messages
from hashline_server.core.problems.newness import line_now
from hashline_server.core.problems.problem import ProblemInFile
from hashline_server.core.problems.quoting import fit_to_show
from hashline_server.core.text.text import Text
from hashline_server.system.servers.connection import ServerFailed
from hashline_server.workspace.checks.asking import asker_of
from hashline_server.workspace.editors.notices import EditorDiagnostic
from hashline_server.workspace.state import Caller

WAIT_SECONDS = 20


class Examined(NamedTuple):
    """One file's problems. `by_server` has each server's answer, and `gaps` a sentence on each that gave none."""

    by_server: dict[str, list[ProblemInFile]]
    gaps: list[str]

    def diagnostics(self, text: Text, with_syntax: bool) -> list[EditorDiagnostic]:
        """Returns the problems at their lines in the file's present text, each error in the words of one server."""
        diagnostics, tellers = [], dict[tuple[int, int], str]()
        for server, found in self.by_server.items():
            for each in found:
                problem, line = each.problem, line_now(each, text)
                is_wanted = with_syntax or not problem.is_syntax
                is_echo = problem.is_error and tellers.setdefault((problem.line, problem.column), server) != server
                if line is not None and is_wanted and not is_echo:
                    severity, message = "error" if problem.is_error else "warning", fit_to_show(problem.message, text)
                    diagnostics.append(
                        EditorDiagnostic(range(line, line + 1), severity, message, server, problem.code or None)
                    )
        return diagnostics


async def examine(caller: Caller, path: str) -> Examined:
    """Returns what each of the file's servers finds in it. This waits, so no file's lock may be held."""
    servers, examined = caller.workspace.servers, Examined({}, [])
    choice = servers.for_file(path, caller.settings, caller.guard)
    answers = [servers.in_background(each.problems_in(asker_of(caller), path)) for each in choice.checkers]
    if answers:
        await asyncio.wait(answers, timeout=WAIT_SECONDS)
    for checker, answer in zip(choice.checkers, answers, strict=True):
        kind = checker.runner.kind
        try:
            if not answer.done():
                raise ServerFailed(f"did not answer in {WAIT_SECONDS} seconds")
            if answer.result().left_out:
                raise ServerFailed("is given no file of this size or encoding")
            examined.by_server[kind.name] = answer.result().found
        except ServerFailed as failure:
            examined.gaps.append(messages.not_checked(kind.name, kind.checks, str(failure)))
    if choice.unallowed:
        examined.gaps.append(messages.not_allowed(choice.unallowed.name, choice.unallowed.checks))
    return examined
