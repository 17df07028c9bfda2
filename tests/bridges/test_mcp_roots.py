from hashline_server.bridges.mcp_roots import launch_folders


def test_in_a_project_the_option_adds_roots(root, monkeypatch):
    (root / ".git").mkdir()
    (root / "src").mkdir()
    monkeypatch.chdir(root / "src")
    assert launch_folders(["/other"]) == (str(root / "src"), [str(root), "/other"])


def test_at_the_top_of_the_disk_the_option_or_cursor_names_the_root(monkeypatch):
    monkeypatch.chdir("/")
    monkeypatch.delenv("WORKSPACE_FOLDER_PATHS", raising=False)
    assert launch_folders([]) == (None, [])
    monkeypatch.setenv("WORKSPACE_FOLDER_PATHS", "/a,/b")
    assert launch_folders([]) == (None, ["/a", "/b"])
    assert launch_folders(["/c"]) == (None, ["/c"])
