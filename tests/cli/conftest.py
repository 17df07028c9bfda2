import pytest

from tests.client.rigs import Shell


@pytest.fixture
def hashline(daemon, root):
    return Shell(daemon, root)
