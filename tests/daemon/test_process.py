import time

from tests.client.rigs import Shell, unstarted_daemon
from tests.support.claude import Claude
from tests.support.daemons import wait_for
from tests.support.stores import configure


def test_a_daemon_that_a_client_started_exits_once_it_has_been_idle(tmp_path, root):
    with unstarted_daemon(tmp_path / "home") as daemon:
        Shell(daemon, root)("start")
        agent = daemon.connect(root)
        configure(daemon, idleExitSeconds=1)
        daemon.connect(root).close()
        time.sleep(1.5)  # That it stays can only be waited out.
        agent.write("a.txt", "x\n")

        agent.close()

        wait_for(lambda: "Stopped." in (daemon.home / "daemon.log").read_text())
        assert not daemon.is_listening()


def test_a_stop_right_after_a_hosts_edit_ends_the_daemon(own_daemon, root, put):
    """The hook leaves a syntax check running, whose parser is still starting when the stop comes."""
    put("a.py", "name = None\n")
    person = own_daemon.connect(root)
    Claude(own_daemon, root, is_direct=True).edit("a.py", "None", "1")

    person.request("hashline/stop", {})

    own_daemon.wait_for_exit()
    assert own_daemon.process.exitcode == 0
