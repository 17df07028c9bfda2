import pytest

from tests.support.editors import Editor


@pytest.fixture
def new_editor(daemon, root):
    editors = []

    def attach(**options):
        editors.append(Editor(daemon, root, **options))
        return editors[-1]

    yield attach
    for editor in editors:
        editor.quit()


@pytest.fixture
def editor(new_editor):
    return new_editor()


@pytest.fixture
def file(root):
    (root / "a.txt").write_bytes(b"one\ntwo\nthree\nfour\n")
    return root / "a.txt"
