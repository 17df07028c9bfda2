"""Finds the person's own hooks that run for a host's file tools and not for ours, so that a call of ours skips them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from hashline_server.hosts.settings_files import list_at, value_at
from hashline_server.protocol.relay import CHANGING_TOOLS, READING_TOOLS

# How a hook of ours calls hashline, for any install, and how set-up keeps that from failing.
_WORD = r"""(?:[\w@%+=:,./-]|'[^']*'|"'")+"""
OUR_CALL = (
    rf"(?:HASHLINE_HOME={_WORD} )?{_WORD}(?:(?<=hashline)|(?<=hashline')| -P -m hashline_server)"
    r" hook \w+(?: --exclusive)?"
)
OUR_ENDING = r" 2>/dev/null (?:\|\| true|\| grep \.)"
OUR_HOOK = re.compile(f"{OUR_CALL}(?:{OUR_ENDING})?")
LIST_OF_NAMES = re.compile(r"[\w|, -]+")


class SkippedHook(NamedTuple):
    """A hook of the person's that our tools skip. It goes by its event and matcher: its command may be secret."""

    file: str
    event: str
    matcher: str
    is_for_reads: bool
    is_guard: bool  # It runs before the tool, so it can stop that.

    @property
    def name(self) -> str:
        matcher = f" for `{self.matcher}`" if self.matcher else ""
        return f"`{self.event}` hook{matcher} in {self.file}"


class HookDialect(NamedTuple):
    """What one host's hooks call its events and tools."""

    before: Sequence[str]
    after: Sequence[str]
    edit_tools: Sequence[str]
    read_tools: Sequence[str]
    our_prefix: str
    only_tools: Mapping[str, str] = {}  # The tool for each event that runs for no other.

    def skipped_in(self, file: str, hooks: object) -> Iterator[SkippedHook]:
        """Yields the skipped ones of a table of hooks by event. A hook that runs after a read changes nothing."""
        for event in (*self.before, *self.after) if hooks else ():
            for group in list_at(hooks, event):
                for hook in value_at(group, "hooks", like=[group]):
                    if not OUR_HOOK.fullmatch(value_at(hook, "command", like="")):
                        yield from self._skipped(file, event, value_at(group, "matcher", like=""), hook)

    def _skipped(self, file: str, event: str, matcher: str, hook: object) -> Iterator[SkippedHook]:
        """Yields one hook for changes, and again for reads, where it runs for the host's tools but not all of ours."""
        # A condition such as `Edit(*.ts)` narrows a hook to that tool.
        condition = value_at(hook, "if", like="")
        only_tool = self.only_tools.get(event) or condition.partition("(")[0]

        def takes_one_of(tools: Sequence[str]) -> bool:
            return any(_may_match(matcher, tool) for tool in tools if only_tool in ("", tool))

        def takes_all_of_our(tools: Sequence[str]) -> bool:
            return not only_tool and all(_surely_matches(matcher, self.our_prefix + tool) for tool in tools)

        is_guard = event in self.before
        if takes_one_of(self.edit_tools) and not takes_all_of_our(CHANGING_TOOLS):
            yield SkippedHook(file, event, condition or matcher, is_for_reads=False, is_guard=is_guard)
        if is_guard and takes_one_of(self.read_tools) and not takes_all_of_our(READING_TOOLS):
            yield SkippedHook(file, event, condition or matcher, is_for_reads=True, is_guard=True)


def _may_match(matcher: str, tool: str) -> bool:
    """Tells whether some host would run a hook for this tool: hosts take a matcher for a regex, or a list of names."""
    with suppress(re.error, OverflowError, RecursionError):
        if matcher == "*" or re.search(matcher, tool):
            return True
    return tool in re.findall(r"[\w-]+", matcher) and LIST_OF_NAMES.fullmatch(matcher) is not None


def _surely_matches(matcher: str, tool: str) -> bool:
    """Tells whether every host would run a hook for this tool. A list of names must have the whole name."""
    return tool in re.findall(r"[\w-]+", matcher) if LIST_OF_NAMES.fullmatch(matcher) else _may_match(matcher, tool)
