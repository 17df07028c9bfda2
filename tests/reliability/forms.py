"""Each test has a quick form and, with HASHLINE_TEST_LONG=1, a long one."""

import os

IS_LONG = os.environ.get("HASHLINE_TEST_LONG") == "1"
SEED = os.environ.get("HASHLINE_TEST_SEED", "0")


def sized(quick, long):
    return long if IS_LONG else quick
