import pytest

from hashline_server.syntax.grammars import TreeSitterGrammars
from tests.syntax.samples import SAMPLES


@pytest.fixture(scope="module")
def shared_grammars():
    grammars = TreeSitterGrammars()
    yield grammars
    grammars.close()


@pytest.fixture
def grammars(shared_grammars, caplog):
    """Its workers outlive the test, which must not have cost one its life."""
    yield shared_grammars
    assert not caplog.get_records("call")


@pytest.fixture(params=SAMPLES, ids=lambda sample: sample.path)
def sample(request):
    return request.param
