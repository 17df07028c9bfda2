"""One event of a host's hooks, and its answer."""

import os
from contextlib import suppress
from typing import assert_never

from hashline_server.core import messages
from hashline_server.hosts import events
from hashline_server.hosts.events import Agent, Answer, Event, Moment
from hashline_server.hosts.host import Host
from hashline_server.hosts.rules import CallSite, Rules
from hashline_server.protocol.refusal import Refusal
from hashline_server.system.files.spelling import real_path
from hashline_server.system.store.agents import AgentState
from hashline_server.workspace.access.environment import Environment
from hashline_server.workspace.access.roots import EVERYWHERE, Roots
from hashline_server.workspace.agents.presence import begin_turn, worktree_around
from hashline_server.workspace.checks import asking
from hashline_server.workspace.checks.telling import news_for
from hashline_server.workspace.chronicle.observed import Observed
from hashline_server.workspace.hooks import for_editors, own_tools, shared_tree, shell, shell_output
from hashline_server.workspace.replies.accepting_offers import accept_before
from hashline_server.workspace.sessions.deliveries import Call
from hashline_server.workspace.sessions.instructions import KnownInstructions
from hashline_server.workspace.state import Caller, Output, Workspace

STATE_AFTER: dict[type[Event], AgentState] = {events.Stop: AgentState.WAITING, events.End: AgentState.ENDED}


class Hook:
    """`place` and `environment` are those of the hook's process."""

    def __init__(
        self, workspace: Workspace, host: Host, agent: Agent, place: CallSite, environment: Environment
    ) -> None:
        self._workspace, self._host, self._agent = workspace, host, agent
        self._place, self._environment = place, environment
        self._session = workspace.sessions.named(host.session_of(agent))
        self._worktree = worktree_around(real_path(agent.folder or place.started_in))
        if not host.names_subagents:
            self._session.note_sharing()

    async def answer(self, event: Event, is_exclusive: bool) -> Answer:
        """Raises Refusal if our own settings are not valid."""
        self._note_presence(event)
        match event:
            case events.Start():
                self._session.instructions, self._session.last_read = KnownInstructions(), None
                return Answer(context=self._introduction(is_exclusive))
            case events.OurCall(call_id):
                return self._announce(call_id)
            case events.LinesShown():
                await own_tools.take_shown(await self._caller(), event)
                self._note_loaded_instructions([event.path])
                return await self._checked([])
            case events.Editing(Moment.BEFORE):
                return await self._guard(event, is_exclusive)
            case events.Editing(has_failed=True):
                await own_tools.take_failure(await self._caller(), event)
            case events.Editing():
                made = await own_tools.take_edit(await self._caller(), event)
                self._note_loaded_instructions([change.path for change in event.changes])
                return await self._checked(made)
            case events.Running(Moment.BEFORE):
                caller = await self._caller()
                folder = real_path(os.path.join(caller.roots.cwd, event.folder))
                if objection := await shared_tree.objection_to(caller, event.command, folder):
                    return Answer(denial=f"hashline: {objection}")
                await shell.begin(caller, event, self._host.rules(self._place))
            case events.Running():
                return await self._checked(await shell.end(await self._caller(), event))
            case events.Printed(outputs):
                if not (reader := self._caller_of_our_tools()).guard.host_rules.no_reads:
                    for command, output in outputs:
                        await shell_output.take_printed(reader, command, output.encode(errors="replace"))
            case events.BackgroundEnd(call_id):
                await shell.end_in_background(await self._caller(), call_id)
            case events.Prompt() | events.Stop() | events.End():
                self._session.before_own_edit.clear()
                await self._close_claims()
                if isinstance(event, events.Prompt) and not self._agent.subagent:
                    begin_turn(self._workspace, self._session.name, self._worktree, event.text)
                    self._prepare_for_commands()
            case _:
                assert_never(event)
        return Answer()

    async def _checked(self, made: list[Observed]) -> Answer:
        """Tells editors of its changes, and the model what they broke, within the rules that bind our tools."""
        await for_editors.take_agents_changes(self._workspace, self._session.name, made)
        changes, settings = asking.changes_observed(made), self._workspace.settings.current()
        if not (self._session.inbox or any(self._workspace.servers.has_one_for(path, settings) for path in changes)):
            return Answer()
        caller = self._caller_of_our_tools()
        if caller.guard.host_rules.no_reads:
            return Answer()
        asking.check(caller, await for_editors.with_unsaved_typing(self._workspace, self._session.name, changes))
        news = await news_for(caller)
        caller.call.note_delivery()
        return Answer(context=news.text and f"hashline: {news.text}")

    def _prepare_for_commands(self) -> None:
        """Has the repository surveyed in the background."""
        roots = Roots([self._place.started_in, EVERYWHERE], self._agent.folder)
        with suppress(Refusal):  # The next call is told what is wrong with the settings.
            caller = Caller(self._workspace, Call(False), self._session, roots, self._environment, Output())
            shell.prepare(caller, self._host.rules(self._place))

    def _introduction(self, is_exclusive: bool) -> str:
        """Tells the model of our tools, and recommends none that would be refused."""
        rules = self._rules()
        if rules.no_reads:
            return messages.NOT_AT_ALL
        # A mode, such as plan mode, may end while this context lasts.
        if rules.no_changes and not self._agent.read_only:
            return messages.ONLY_FOR_READING
        return messages.INTRODUCTION + (messages.ONLY_OURS if is_exclusive else messages.EITHER_WILL_DO)

    def _announce(self, call_id: str | None) -> Answer:
        host, tickets = self._host, self._workspace.tickets
        if host.only_hooks_name_subagents:
            tickets.require_from_now_on(host.session_of(Agent(self._agent.conversation)))
        ticket = tickets.issue(host.label, self._agent, call_id)
        return Answer() if call_id else Answer(ticket=ticket)

    def _note_loaded_instructions(self, written_paths: list[str]) -> None:
        """The host has loaded the instruction files for what its own tool touched, so we need not name them."""
        known, folder = self._session.instructions, self._agent.folder or self._place.started_in
        paths = [real_path(os.path.join(folder, path)) for path in written_paths if "\0" not in path]
        if not all(map(known.has_touched, paths)):
            known.touch(paths, self._host.rules(self._place).instructions_for)

    def _rules(self) -> Rules:
        return self._host.binding_rules(self._place, self._workspace.settings.current().skipHostHooks)

    def _note_presence(self, event: Event) -> None:
        state = None if self._agent.subagent else STATE_AFTER.get(type(event))
        self._workspace.store.agents.note_act(self._session.name, self._worktree, state)

    async def _close_claims(self) -> None:
        claims = self._workspace.chronicle.claims
        for claim in claims.commands_of(self._session.name):
            await shell.give_up_on(await self._caller(), claim)
        claims.close_all_of(self._session.name)

    async def _guard(self, event: events.Editing, is_exclusive: bool) -> Answer:
        caller = await self._caller()
        try:
            if is_exclusive:
                await own_tools.require_beyond_our_means(self._caller_of_our_tools(), event)
            await own_tools.require_harmless(caller, event)
        except Refusal as refusal:
            # The retry of the same file is the evidence that this was read.
            self._session.deliveries.count(caller.call)
            return Answer(denial=f"hashline: {refusal.message}")
        return Answer()

    async def _caller(self) -> Caller:
        """The host's own tools have no roots, and it holds them to its rules itself."""
        call = Call(changes_files=False, response=self._agent.response)
        await accept_before(self._workspace, self._session, call)
        roots = Roots([self._place.started_in, EVERYWHERE], self._agent.folder)
        return Caller(self._workspace, call, self._session, roots, self._environment, Output())

    def _caller_of_our_tools(self) -> Caller:
        """As a call through the host's bridge would be."""
        too_wide = (EVERYWHERE, real_path(self._place.home))
        roots = Roots(
            [top for top in (self._place.started_in, self._place.worktree) if top and top not in too_wide], None
        )
        roots = roots.for_agent_in(self._agent.folder or self._place.started_in)
        return Caller(self._workspace, Call(False), self._session, roots, self._environment, Output(), self._rules())
