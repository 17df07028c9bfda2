"""`review -p`: goes through the hunks one by one, as `git add -p` does. Each answer takes effect at once."""

from __future__ import annotations

from collections import Counter
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

from hashline_server.cli import terminal
from hashline_server.cli.reviewing import showing
from hashline_server.cli.terminal import BLUE, RED
from hashline_server.protocol.codes import Code
from hashline_server.protocol.refusal import Refusal

if TYPE_CHECKING:
    from hashline_server.client.connection import Client
    from hashline_server.protocol.results import Hunk

KEYS = {
    "y": "keep this change",
    "u": "undo this change",
    "n": "skip it, and leave it to review",
    "a": "keep this and the agent's later changes in the file",
    "d": "skip this and the agent's later changes in the file",
    "k": "go back, and take back your last answer",
    "q": "quit; your answers so far stand",
    "?": "print this help",
}
SAME_AS = {"j": "n", "s": "n", "b": "k"}
GONE_MEANWHILE = "This change has been committed or taken back since it was shown, so nothing was undone."
KEPT, UNDONE, SKIPPED = "kept", "undone", "skipped"


class Decision(NamedTuple):
    """What the person decided about some hunks, kept so that they can go back."""

    verdict: str
    hunks: list[Hunk]
    entry: str | None = None  # An undo's own, by which it is taken back.


class Walk:
    """One interactive review: the hunks that are left, and the answers so far."""

    def __init__(self, client: Client, path: str | None, by: list[str] | None) -> None:
        self._client, self._by = client, by
        review = client.review(path, by, code=True).details
        self._is_truncated, self._notes = review["truncated"], review["notes"]
        self._left = showing.by_agent(review["hunks"])
        self._answers: list[Decision] = []

    def run(self) -> None:
        """Asks about each hunk until none is left or the person quits, and then prints the counts."""
        for note in self._notes:
            terminal.note(note)
        if not self._left:
            return terminal.show(showing.NOTHING_LEFT)
        try:
            while self._refresh() and self._ask():
                pass
        finally:
            counts = Counter(answer.verdict for answer in self._answers for _ in answer.hunks)
            left = counts[SKIPPED] + len(self._left)
            terminal.show(f"\n{counts[KEPT]} kept, {counts[UNDONE]} undone, {left} left to review.")
        if self._is_truncated:
            terminal.note(showing.THERE_ARE_MORE)
        return None

    def _refresh(self) -> bool:
        """Asks the daemon again for the next agent's hunks in the next file, and tells whether any hunk is left.

        An undo or an agent may have changed that file since the hunks were listed.
        """
        while self._left:
            stale = self._like_the_next(self._left)
            skipped = {hunk["id"] for answer in self._answers if answer.verdict == SKIPPED for hunk in answer.hunks}
            fresh = self._client.review(stale[0]["path"], self._by, code=True).details["hunks"]
            fresh = [hunk for hunk in self._like_the_next(fresh) if hunk["id"] not in skipped]
            self._left = [*fresh, *(hunk for hunk in self._left if hunk not in stale)]
            if fresh:
                return True
        return False

    def _like_the_next(self, hunks: list[Hunk]) -> list[Hunk]:
        """Gives those that have the agent and the file of the next hunk."""
        first = self._left[0]
        return [hunk for hunk in hunks if (hunk["session"], hunk["path"]) == (first["session"], first["path"])]

    def _ask(self) -> bool:
        """Shows the next hunk, and acts on the answer. Returns False if the person quits."""
        hunk, answered = self._left[0], sum(len(answer.hunks) for answer in self._answers)
        terminal.show_lines([("", None), showing.heading(hunk), *showing.lines_of(hunk)])
        question = f"({answered + 1}/{answered + len(self._left)}) Keep, undo or skip [{','.join(KEYS)}]? "
        while (typed := terminal.ask(question, BLUE)) is not None:
            key = SAME_AS.get(typed.lower(), typed.lower())
            if key == "q":
                break
            if complaint := self._act_on(key):
                terminal.show_lines([(line, RED) for line in complaint.split("\n")])
            elif key:
                return True
        return False

    def _act_on(self, key: str) -> str | None:
        """Does what a key asks for. Returns the help or the reason if nothing was done, and otherwise None."""
        hunks = self._like_the_next(self._left) if key in ("a", "d") else self._left[:1]
        ids = [hunk["id"] for hunk in hunks]
        try:
            match key:
                case "y" | "a":
                    self._client.keep(ids)
                    self._note(Decision(KEPT, hunks))
                case "u":
                    self._undo(hunks[0])
                case "n" | "d":
                    self._note(Decision(SKIPPED, hunks))
                case "k":
                    return self._go_back()
                case _ if key:
                    return "\n".join(f"{each} - {meaning}" for each, meaning in KEYS.items())
        except Refusal as refusal:
            return _reason_in(refusal)
        return None

    def _undo(self, hunk: Hunk) -> None:
        """Undoes a hunk, or says that it has left the review since it was shown. Raises Refusal."""
        try:
            self._note(Decision(UNDONE, [hunk], self._client.undo(hunks=[hunk["id"]]).details["editId"]))
        except Refusal as refusal:
            if refusal.code != Code.E_NOTHING_TO_UNDO or self._is_listed(hunk):
                raise
            terminal.show_lines([(GONE_MEANWHILE, RED)])

    def _is_listed(self, hunk: Hunk) -> bool:
        return any(each["id"] == hunk["id"] for each in self._client.review(hunk["path"], self._by).details["hunks"])

    def _note(self, answer: Decision) -> None:
        """Records an answer, and takes its hunks off those that are left."""
        self._answers.append(answer)
        del self._left[: len(answer.hunks)]

    def _go_back(self) -> str | None:
        """Takes back the last answer, and puts its hunks first again. Returns a message if there is no such answer."""
        if not self._answers:
            return "This is the first change."
        last = self._answers[-1]
        if last.verdict == KEPT:
            self._client.unkeep([hunk["id"] for hunk in last.hunks])
        elif last.entry:
            self._client.undo(id=last.entry)
        self._left[:0] = self._answers.pop().hunks
        return None


def _reason_in(refusal: Refusal) -> str:
    """Returns a refusal's words, without its code and without the rows for a model that may follow."""
    lines = refusal.message.partition("] ")[2].split("\n")
    return "\n".join(takewhile(lambda line: "│" not in line, lines))
