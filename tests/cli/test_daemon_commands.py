import json

from hashline_server.protocol.version import VERSION
from tests.client.rigs import Shell, unstarted_daemon


def test_start_status_and_stop(tmp_path):
    with unstarted_daemon(tmp_path / "home") as daemon:
        hashline = Shell(daemon, tmp_path)
        assert (hashline("status").code, hashline("stop").code) == (3, 0)
        assert not daemon.home.exists()

        state = json.loads(hashline("start", "--json").text)
        assert (state["socket"], state["log"]) == (daemon.socket, daemon.locations.log)
        assert f"hashline {VERSION} is running (pid {state['pid']}," in hashline("status").text
        assert hashline("daemon").code == 3

        assert (hashline("stop").code, hashline("status").code) == (0, 3)


def test_a_home_that_cannot_be_made_exits_3_and_names_the_variable(hashline, root):
    (root / "file").touch()
    for command in (["read", "a.txt"], ["start"], ["lsp"], ["config", "autoRead", "false"]):
        failed = hashline(*command, env={"HASHLINE_HOME": str(root / "file" / "home")})
        assert (failed.code, failed.text) == (3, "")
        assert "HASHLINE_HOME" in failed.stderr


def test_a_setting_takes_effect_in_the_running_daemon(own_daemon, root):
    hashline = Shell(own_daemon, root)
    (root / "a.txt").write_text("a line of text\n" * 200)
    assert hashline("config", "maxOutputBytes", "1000").code == 0
    assert hashline("config", "maxOutputBytes").text == "1000\n"
    assert hashline("config").text.split()[:4] == ["autoRead", "true", "maxOutputBytes", "1000"]
    assert len(hashline("read", "a.txt").stdout.rstrip()) <= 1000
    assert len(hashline("read", "a.txt", "--max-output-bytes", "9000").rows) == 200


def test_a_bad_setting_is_a_wrong_call(hashline):
    assert "Did you mean `autoRead`?" in hashline("config", "autoread", "true").stderr
    failed = hashline("config", "autoRead", "maybe")
    assert (failed.code, failed.stderr) == (2, "hashline: `autoRead` takes true or false.\n")
