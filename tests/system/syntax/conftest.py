import pytest

from hashline_server.system.syntax.grammars import TreeSitterGrammars
from tests.system.syntax.samples import SAMPLES


@pytest.fixture
def grammars():
    return TreeSitterGrammars()


@pytest.fixture(params=SAMPLES, ids=lambda sample: sample.path)
def sample(request):
    return request.param
