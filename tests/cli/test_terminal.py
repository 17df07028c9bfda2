import contextlib
import json
import os
import pty

import pytest

from hashline_server.protocol.hosts import SHELL_MARKS
from tests.client.rigs import Text
from tests.support.wire import TIMEOUT_SECONDS

HOSTILE = "\x1b]0;title\x07 \x9b2J \u202e"


@pytest.fixture
def at_terminal(hashline):
    def run(*args, **env):
        screen, terminal = pty.openpty()
        env = hashline.env | {"TERM": "xterm", "NO_COLOR": "", **dict.fromkeys(SHELL_MARKS, ""), **env}
        process = hashline.start(*args, stdin=terminal, stdout=terminal, stderr=terminal, env=env)
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):  # Linux reports the end as an error.
            while chunk := os.read(screen, 2**16):
                shown += chunk
        os.close(screen)
        process.wait(TIMEOUT_SECONDS)
        return shown.decode().replace("\r\n", "\n")

    return run


def test_a_diff_is_coloured_unless_no_color_is_set(hashline, at_terminal):
    hashline("write", "a.txt", stdin="one\ntwo\nthree\n")
    one, two, _ = Text(at_terminal("read", "a.txt", NO_COLOR="1")).anchors
    assert f"\x1b[31m-{one}│one\x1b[0m" in at_terminal("replace", "a.txt", one, one, "--delete")
    assert "\x1b" not in at_terminal("replace", "a.txt", two, two, "--delete", NO_COLOR="1")


def test_control_characters_reach_a_pipe_exactly_and_a_terminal_never(hashline, at_terminal, root):
    (root / "a.txt").write_text(HOSTILE + "\n")
    assert hashline("read", "a.txt").lines == [HOSTILE]
    assert Text(at_terminal("read", "a.txt", NO_COLOR="1")).lines == [r"\u001b]0;title\u0007 \u009b2J \u202e"]
    as_json = at_terminal("read", "a.txt", "--json", "--session", "quiet")
    assert as_json.strip().isprintable()
    assert Text(json.loads(as_json)["text"]).lines == [HOSTILE]


def test_a_terminal_is_not_waited_on_for_a_body(at_terminal):
    assert "stdin is empty" in at_terminal("write", "a.txt")


def test_a_command_at_a_terminal_is_the_persons_unless_an_agents_host_has_started_it(hashline, at_terminal, put):
    put("a.txt", "one\ntwo\nthree\n")
    for marks, line in (({}, 0), ({"GEMINI_CLI": "1"}, 1)):
        anchor = Text(at_terminal("read", "a.txt", NO_COLOR="1", **marks)).anchors[line]
        at_terminal("replace", "a.txt", anchor, anchor, "--delete", **marks)
    by_agent, by_person = json.loads(hashline("history", "--json").text)["details"]["edits"]
    assert by_agent["session"].startswith("sh-") and by_person["session"] == "the user"


def test_the_review_colours_code_by_its_sign_and_lets_no_control_character_through(hashline, at_terminal):
    hashline("write", "a.txt", stdin=f"++ a/{HOSTILE}\n")
    assert "\x1b[32m+++ a/\\u001b]0;title\\u0007 \\u009b2J \\u202e\x1b[0m\n" in at_terminal("review")
