from hashline_server.bridges.mcp_roots import Folders, from_host, from_launch


def test_in_a_project_the_option_adds_roots(root, monkeypatch):
    (root / ".git").mkdir()
    (root / "src").mkdir()
    monkeypatch.chdir(root / "src")
    assert from_launch(["/other"]) == Folders(str(root / "src"), [str(root), "/other"])


def test_at_the_top_of_the_disk_the_option_or_cursor_names_the_root(monkeypatch):
    monkeypatch.chdir("/")
    monkeypatch.delenv("WORKSPACE_FOLDER_PATHS", raising=False)
    assert from_launch([]) is None
    monkeypatch.setenv("WORKSPACE_FOLDER_PATHS", "/a,/b")
    assert from_launch([]) == Folders("/a", ["/a", "/b"])
    assert from_launch(["/c"]) == Folders("/c", ["/c"])


def test_a_hosts_roots_are_file_uris():
    assert from_host(["git://x/y", "file:///my%20repo"]) == Folders("/my repo", ["/my repo"])
