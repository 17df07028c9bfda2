"""Seeded chance, and the counts that a run reports."""

import random
import re
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from tests.reliability.forms import IS_LONG, SEED

LONG_TIMEOUT_SECONDS = 3600


def pytest_collection_modifyitems(items):
    for item in items:
        if IS_LONG and Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.timeout(LONG_TIMEOUT_SECONDS))


def pytest_terminal_summary(terminalreporter):
    """Prints what the long form's tests gave to `record_property`, and the sums for a test that runs in parts."""
    sums = defaultdict(Counter)
    for report in terminalreporter.getreports("passed") if IS_LONG else []:
        if counts := ", ".join(f"{name}: {value}" for name, value in report.user_properties):
            terminalreporter.line(f"{report.head_line}  {counts}")
            if part := re.fullmatch(r"(.*)\[\d+\]", report.head_line):
                sums[part[1]].update({name: value for name, value in report.user_properties if isinstance(value, int)})
    for test, counts in sums.items():
        terminalreporter.line(f"{test}, in all  " + ", ".join(f"{name}: {value}" for name, value in counts.items()))


@pytest.fixture
def chance(request):
    return random.Random(f"{SEED} {request.node.name}")
