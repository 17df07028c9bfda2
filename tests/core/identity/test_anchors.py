from xxhash import xxh32_intdigest

from hashline_server.core.identity.anchors import DIGITS, NONE, SLOTS, AnchorPool, anchor_named, names_of

SEED = 7


def slots_for(lines):
    names = names_of(AnchorPool(SEED, "").allocate(lines, NONE * len(lines)))
    return [sum(DIGITS.index(digit) * 62**place for place, digit in enumerate(name[::-1])) for name in names]


def test_the_first_choice_is_the_hash_of_the_text_less_trailing_white_space():
    assert slots_for([b"  x \t\r\n"]) == [xxh32_intdigest(b"  x", SEED) % SLOTS]


def test_a_taken_anchor_steps_by_3907():
    first, second, third = slots_for([b"x\n"] * 3)
    assert (second, third) == ((first + 3907) % SLOTS, (first + 2 * 3907) % SLOTS)


def test_a_full_file_of_equal_lines_uses_every_name_once():
    anchors = AnchorPool(SEED, "").allocate([b"x\n"] * SLOTS, NONE * SLOTS)
    names = names_of(anchors)
    assert len(set(names)) == SLOTS
    assert "".join(map(anchor_named, names[::1000])) == anchors[::1000]
