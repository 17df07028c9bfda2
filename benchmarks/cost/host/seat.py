"""The model's side of the conversation: shows it each request, passes its reply on, and logs both."""

from collections.abc import Iterator
from contextlib import contextmanager

from benchmarks.cost.host.claude import conversation
from benchmarks.cost.host.messages import Part, parts_of, reply_in, text_of
from benchmarks.cost.host.provider import Provider, Waiting
from benchmarks.cost.projects import PROJECTS
from benchmarks.cost.run import Exchange, Run

MAX_PRINTED_CHARACTERS = 24_000  # The model's own shell tool would cut more.
NO_MORE = "There are no more requests."


class Seat:
    def __init__(self, run: Run, provider: Provider) -> None:
        self._run, self._provider = run, provider
        self._task = 1
        self._shown: set[Part] = set()
        self._waiting: Waiting | None = None
        self._news = ""

    def answer(self, name: str, body: str) -> str:
        if name not in ("show", "reply"):
            return "Use show, reply or close."
        if not self._provider.model_has_come.is_set():
            self._provider.model_has_come.set()
            self._take_next_request()
        elif name == "reply" and self._waiting:
            try:
                reply = reply_in(body)
            except ValueError as error:
                return f"Nothing was sent: {error}"
            sent = [part.text for part in parts_of(self._waiting.request)]
            tools = [block["name"] for block in reply if block["type"] == "tool_use"]
            self._run.log_exchange(Exchange(self._task, sent, list(map(text_of, reply)), tools))
            self._task += not tools
            self._waiting.reply.put(reply)
            self._take_next_request()
        return self._news

    def _take_next_request(self) -> None:
        self._waiting = self._provider.waiting.get()
        if not self._waiting:
            self._news = NO_MORE
            return
        parts = [part for part in parts_of(self._waiting.request) if part.role != "assistant"]
        self._news = "\n\n".join(f"=== {part.role} ===\n{part.text}" for part in parts if part not in self._shown)
        self._shown.update(parts)
        if len(self._news) > MAX_PRINTED_CHARACTERS:
            self._run.long_request.write_text(self._news, encoding="utf-8")
            self._news = f"This request is long. Read all of {self._run.long_request}, then reply."


@contextmanager
def seat_of(run: Run) -> Iterator[Seat]:
    project = PROJECTS[run.setup().project]
    first, *others = [task.issue.strip() for task in project.tasks]
    first += f"\n\nFor this and what follows: `{run.test}` {project.test_does}. You need not add tests or commit."
    with conversation(run, [first, *others]) as provider:
        yield Seat(run, provider)
