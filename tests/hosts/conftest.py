import json

import pytest

from tests.client.rigs import Shell


@pytest.fixture
def put(root):
    def put(name, content):
        file = root / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content if isinstance(content, str) else json.dumps(content))
        return file

    return put


@pytest.fixture
def hook(daemon, root):
    """Gives what the real command prints. The home folder is that of `NamedHost`."""

    def hook(host, payload, *flags, **env):
        env = {"HOME": str(root.parent / "person"), **env}
        done = Shell(daemon, root)("hook", host, *flags, stdin=json.dumps(payload), env=env)
        assert done.code == 0
        return json.loads(done.text or "{}")

    return hook
