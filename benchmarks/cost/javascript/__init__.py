"""pi's tools and the tokenizers, which come from npm and run on Bun."""

import json
import subprocess
from pathlib import Path

from benchmarks.cost.cache import fetched
from benchmarks.systems.install import NPM_INSTALL

PACKAGES = [
    "@anthropic-ai/tokenizer@0.0.4",
    "@earendil-works/pi-coding-agent@1.11.0",
    "bun@1.5.0",
    "js-tiktoken@1.0.21",
]
TOKENIZERS = ("o200k", "claude2")


def script_command(name: str) -> list[str]:
    """Runs a script of this folder."""
    node_modules = fetched([*NPM_INSTALL, "--loglevel=error", "--prefix=.", *PACKAGES]) / "node_modules"
    bun = min(node_modules.glob("@oven/bun-*/bin/bun"))
    return ["env", f"NODE_PATH={node_modules}", str(bun), "--no-install", str(Path(__file__).with_name(name))]


def count_tokens(tokenizer: str, texts: list[str]) -> list[int]:
    command = [*script_command("count_tokens.mjs"), tokenizer]
    sizes: list[int] = json.loads(subprocess.check_output(command, input=json.dumps(texts), text=True))
    return sizes
