import pytest

from hashline_server.core.requests.batch import Between, Delete, Numbered, Paste, Put, Rename, Span, Take
from hashline_server.core.requests.patch_language import UNNAMED_REGISTER, parse_patch
from hashline_server.protocol.refusal import Refusal

TWO, FIVE = Numbered(2), Numbered(5)
HERE = "Patch line 2", "a.py"


@pytest.mark.parametrize(
    ("hunk", "op"),
    [
        ("PUT 2:\n+x", Put(*HERE, Span(TWO), ["x"])),
        ("PUT 2.=5:\n+x\n+\n++y", Put(*HERE, Span(TWO, FIVE), ["x", "", "+y"])),
        ("PUT 2.5:\n+ x ", Put(*HERE, Span(TWO, FIVE), [" x "])),
        ("PUT 2*:\n+*** End Patch", Put(*HERE, Span(TWO, block=True), ["*** End Patch"])),
        ("PUT <2:\n+a\u2028b\fc", Put(*HERE, Between(TWO, after=False), ["a\u2028b\fc"])),
        ("PUT >2:\n+x", Put(*HERE, Between(TWO), ["x"])),
        ("PUT >2*:\n+x", Put(*HERE, Between(TWO, block=True), ["x"])),
        ("PUT >$:\n+x", Put(*HERE, Between(None), ["x"])),
        ("PUT 2.=5 @tax", Put(*HERE, Span(TWO, FIVE), Paste("@tax"))),
        ("PUT >$", Put(*HERE, Between(None), Paste(UNNAMED_REGISTER))),
        ("CUT 2", Take(*HERE, Span(TWO), UNNAMED_REGISTER, "cut")),
        ("CUT 2* @tax", Take(*HERE, Span(TWO, block=True), "@tax", "cut")),
        ("REM", Delete(*HERE, overwrite=False)),
        ("MV b c.py", Rename(*HERE, "b c.py")),
        ('MV "b c.py"', Rename(*HERE, "b c.py")),
    ],
)
def test_each_hunk_is_one_operation(hunk, op):
    assert parse_patch(f"[a.py#1A2B]\n{hunk}\n").ops == [op]


def test_the_envelope_blank_lines_crlf_and_the_case_of_a_tag_do_not_matter():
    loose = parse_patch("*** Begin Patch\r\n[a#1a2b]\r\nPUT 2:\r\n+x\r\n\r\nCUT 5 \r\n*** End Patch\r\n")
    plain = parse_patch("\n[a#1A2B]\nPUT 2:\n+x\n\nCUT 5")
    assert loose == plain


@pytest.mark.parametrize(
    ("patch", "number", "advice"),
    [
        ("", 1, "section header"),
        ("PUT 1:\n+x", 1, "section header"),
        ("[a]\nREM", 1, "[path#TAG]"),
        ("[a#1A2B]", 1, "no hunks"),
        ("[a#1A2B]\nREM\n[a#1A2B]\nREM", 3, "already has a section"),
        ("[a#1A2B]\nPUT 1:\nCUT 2", 2, "use CUT"),
        ("[a#1A2B]\nPUT 1:\n-old\n+new", 3, "starts with +"),
        ("[a#1A2B]\nPUT 1:\n+x\nbare", 4, "starts with +"),
        ("[a#1A2B]\nPUT 1:\n+x\n[1, 2]", 4, "starts with +"),
        ("[a#1A2B]\nPUT 1:\n+x\n\n+y", 4, "a blank one too"),
        ("[a#1A2B]\nCUT 1\n+x", 3, "must follow a PUT"),
        ("[a#1A2B]\nPUT 1", 2, "needs a colon"),
        ("[a#1A2B]\nPUT 0:\n+x", 2, "expected a hunk"),
        ("[a#1A2B]\nPUT 1-3:\n+x", 2, "PUT N.=M:"),
        ("[a#1A2B]\nCUT >1", 2, "expected a hunk"),
    ],
)
def test_a_refusal_gives_the_line_and_the_form_expected(patch, number, advice):
    with pytest.raises(Refusal) as caught:
        parse_patch(patch)
    assert caught.value.code == "E_INVALID_PATCH"
    assert caught.value.message.startswith(f"Patch line {number}:")
    assert advice in caught.value.message
