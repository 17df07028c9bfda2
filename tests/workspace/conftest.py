import pytest


@pytest.fixture
def seen(agent, put):
    """Writes a file that `agent` then reads, and gives its path and anchors."""
    return lambda name, content: (put(name, content), [row.anchor for row in agent.read_all(name)])


@pytest.fixture
def tagged(agent, put):
    """Writes a file that `agent` then reads with numbers, and gives its path and section header."""
    return lambda name, content: (
        put(name, content),
        f"[{name}#{agent.read(name, format='numbered').details['tag']}]",
    )
