"""Patches: tags, numbers and registers."""

import re

from tests.support.wire import refused
from tests.workspace.texts import numbered_lines


def header_in(shown):
    return re.search(r"^\[.+#\w{4}\]$", shown.text, re.MULTILINE)[0]


def test_a_result_is_numbered_and_its_tag_and_numbers_make_the_next_patch(agent, tagged):
    file, header = tagged("a", "a\nb\n")
    result = agent.patch(f"{header}\nPUT <1:\n+x")
    new_header = f"[a#{result.details['files'][0]['tag']}]"
    assert result.text.split("\n")[1:] == [new_header, "+1:x", "2:a", "3:b"]
    agent.patch(f"{new_header}\nPUT 1:\n+y\nCUT 3")
    assert file.read_bytes() == b"y\na\n"


def test_a_refusal_is_numbered_and_its_tag_and_numbers_make_the_retry(agent, tagged, put):
    file, header = tagged("a", "a\nb\nc\n")
    put("a", "new\na\nB\nc\n")
    with refused("E_STALE_ANCHOR", showing="\n3:B") as caught:
        agent.patch(f"{header}\nPUT 2:\n+x")
    agent.patch(f"{header_in(caught.value)}\nPUT 3:\n+x")
    assert file.read_bytes() == b"new\na\nx\nc\n"


def test_a_line_that_has_kept_its_number_needs_no_second_showing(agent, tagged):
    file, header = tagged("a", numbered_lines(20))
    header = header_in(agent.patch(f"{header}\nPUT 1:\n+x"))
    agent.patch(f"{header}\nCUT 2.=20")
    assert file.read_bytes() == b"x\n"


def test_rows_seen_with_anchors_give_no_numbers(agent, put):
    put("a", numbered_lines(20))
    agent.read("a")
    header = header_in(agent.read("a", format="numbered", limit=1))
    with refused("E_RANGE_STALE", showing="\n10:line 10"):
        agent.patch(f"{header}\nCUT 10")


def test_a_number_past_the_end_points_to_the_way_to_append(agent, tagged):
    _, header = tagged("a", "a\n")
    with refused("E_STALE_ANCHOR", showing="PUT >$:"):
        agent.patch(f"{header}\nPUT 2:\n+x")


def test_every_hunk_that_fails_is_named_by_its_line(agent, tagged):
    file, header = tagged("a", "a\nb\n")
    with refused("E_STALE_ANCHOR", showing="Patch line 2, Patch line 5"):
        agent.patch(f"{header}\nCUT 9\nPUT 1:\n+fine\nPUT >$ @unknown")
    assert file.read_bytes() == b"a\nb\n"


def test_two_spellings_of_one_file_are_two_sections(agent, tagged):
    _, header = tagged("a", "a\nb\nc\n")
    with refused("E_INVALID_PATCH", showing="already has a section"):
        agent.patch(f"{header}\nCUT 1\n{header.replace('[', '[./')}\nCUT 2")


def test_a_paste_after_several_unnamed_cuts_is_refused(agent, tagged):
    _, header = tagged("a", "a\nb\nc\n")
    with refused("E_INVALID_PATCH", showing="@name"):
        agent.patch(f"{header}\nCUT 1\nCUT 2\nPUT >$")


def test_a_register_can_be_pasted_twice(agent, tagged):
    file, header = tagged("a", "a\nb\nc\n")
    agent.patch(f"{header}\nCUT 1 @x\nPUT >2 @x\nPUT 3 @x")
    assert file.read_bytes() == b"b\na\na\n"
    assert len(set(agent.read("a").anchors)) == 3


def test_neither_a_dry_run_nor_a_refused_patch_fills_a_register(agent, tagged):
    _, header = tagged("a", "a\nb\n")
    agent.patch(f"{header}\nCUT 1 @x", dry_run=True)
    with refused("E_STALE_ANCHOR"):
        agent.patch(f"{header}\nCUT 1 @x\nCUT 9")
    with refused("E_INVALID_PATCH", showing="@x"):
        agent.patch(f"{header}\nPUT >$ @x")


def test_a_register_is_filled_though_its_patch_changed_nothing(agent, tagged):
    file, header = tagged("a", "a\nb\n")
    agent.patch(f"{header}\nCUT 1 @x\nPUT <1 @x")
    agent.patch(f"{header}\nPUT >$ @x")
    assert file.read_bytes() == b"a\nb\na\n"


def test_numbered_rows_that_are_sent_back_as_a_body_are_content(agent, tagged):
    file, header = tagged("a", "a\n")
    agent.patch(f"{header}\nPUT >$:\n+12:30")
    assert file.read_bytes() == b"a\n12:30\n"


def test_tags_and_registers_outlive_a_restart(own_daemon, root, put):
    file, agent = put("a", "a\nb\n"), own_daemon.connect(root, session="lasting")
    header = header_in(agent.read("a", format="numbered"))
    agent.patch(f"{header}\nCUT 1 @x")
    own_daemon.restart(kill=True)
    own_daemon.connect(root, session="lasting").patch(f"{header}\nPUT >2 @x")
    assert file.read_bytes() == b"b\na\n"


def test_search_outline_and_write_give_tags_and_numbers_too(agent, put):
    file = put("a.py", "def f():\n    pass\nx = 1\n")
    agent.patch(header_in(agent.call("search", pattern="x", format="numbered")) + "\nPUT 3:\n+x = 2")
    agent.patch(header_in(agent.call("outline", path="a.py", format="numbered")) + "\nPUT <1:\n+y = 0")
    assert file.read_bytes() == b"y = 0\ndef f():\n    pass\nx = 2\n"
    agent.patch(header_in(agent.write("a.py", "z = 1\n", format="numbered", overwrite=True)) + "\nREM")
    assert not file.exists()


def test_the_result_of_a_rename_gives_a_header_for_the_new_name(agent, tagged, root):
    _, header = tagged("a", "a\nb\n")
    header = header_in(agent.patch(f"{header}\nMV b"))
    agent.patch(f"{header}\nCUT 1")
    assert (root / "b").read_bytes() == b"b\n"


def test_an_old_tag_removes_a_range_that_has_grown_only_once_that_was_shown(agent, tagged, put):
    file, header = tagged("a", "a\nb\nc\n")
    put("a", "a\nnew\nb\nc\n")
    with refused("E_RANGE_STALE", showing="\n2:new"):
        agent.patch(f"{header}\nCUT 1.=2")
    agent.patch(f"{header}\nCUT 1.=2")
    assert file.read_bytes() == b"c\n"


def test_old_numbers_are_refused_under_the_new_tag_among_equal_lines_too(agent, tagged):
    _, header = tagged("a", "top\n" + "x\n" * 20)
    header = header_in(agent.patch(f"{header}\nPUT <1:\n+new"))
    with refused("E_RANGE_STALE"):
        agent.patch(f"{header}\nCUT 15")
