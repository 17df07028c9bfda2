"""Runs the real Claude Code in a run's repository, with a home of its own."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from threading import Thread

from benchmarks.cost.host.provider import Provider
from benchmarks.cost.run import WITH_HASHLINE, Run
from benchmarks.systems.daemon import COMMAND, private_home

CLAUDE = [
    *("claude", "--print", "--verbose", "--input-format=stream-json", "--output-format=stream-json"),
    "--allowedTools=Bash,Edit,Write,NotebookEdit,mcp__hashline",
]
SETTINGS = {
    "LANG": "C.UTF-8",
    "SHELL": "/bin/bash",
    "ANTHROPIC_API_KEY": "none",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    # A model that answers through a shell is slow.
    "API_TIMEOUT_MS": str(6 * 60 * 60 * 1000),
    "MCP_TIMEOUT": "120000",
    # It is on with the real provider, and another address would turn it off.
    "ENABLE_TOOL_SEARCH": "true",
}


@contextmanager
def conversation(run: Run, prompts: list[str]) -> Iterator[Provider]:
    """Starts one conversation, with a turn for each prompt, and yields the provider at which its requests arrive."""
    with ExitStack() as cleanup:
        provider = cleanup.enter_context(Provider())
        Thread(target=provider.serve_forever, daemon=True).start()
        cleanup.callback(provider.shutdown)
        run.home.mkdir()
        env = SETTINGS | {"PATH": os.environ["PATH"], "HOME": str(run.home), "ANTHROPIC_BASE_URL": provider.url}
        if run.setup().tools == WITH_HASHLINE:
            env["HASHLINE_HOME"] = cleanup.enter_context(private_home(run.repo))
            for order in (["setup", "claude"], ["start"]):
                subprocess.run([*COMMAND, *order], cwd=run.repo, env=env, stdout=sys.stderr, check=True)
        host = subprocess.Popen(CLAUDE, cwd=run.repo, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        cleanup.callback(host.wait)
        cleanup.callback(host.terminate)
        Thread(target=_prompt_in_turn, args=(host, prompts, provider), daemon=True).start()
        yield provider


def _prompt_in_turn(host: subprocess.Popen[str], prompts: list[str], provider: Provider) -> None:
    assert host.stdin and host.stdout
    ends_of_turns = (line for line in host.stdout if json.loads(line)["type"] == "result")
    # A request that waited for hours might be given up on, and sent again.
    provider.model_has_come.wait()
    try:
        with suppress(BrokenPipeError), host.stdin:
            for prompt in prompts:
                message = {"type": "user", "message": {"role": "user", "content": prompt}}
                print(json.dumps(message), file=host.stdin, flush=True)
                next(ends_of_turns, None)
    finally:
        provider.waiting.put(None)
