"""A command may remove a repository while the daemon asks about it."""

import os

from hashline_server.system.files.repositories import git_folder_of


def test_a_git_file_that_goes_between_the_check_and_the_read_is_taken_for_absent(root, monkeypatch):
    (root / ".git").write_text("gitdir: elsewhere\n")
    is_file = os.path.isfile

    def is_file_and_then_goes(path):
        answer = is_file(path)
        (root / ".git").unlink(missing_ok=True)
        return answer

    monkeypatch.setattr(os.path, "isfile", is_file_and_then_goes)
    monkeypatch.setattr(os, "access", lambda *_, **__: True)
    assert git_folder_of(str(root)) == f"{root}/.git"
