"""oh-my-pi's two edit engines, which omp_host.ts and omp_rust_host.ts serve."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from benchmarks.errors import Refused
from benchmarks.systems.install import node_modules
from benchmarks.systems.system import Replacement, System, window
from benchmarks.systems.wire import JsonLines, spawned

HOST, RUST_HOST = Path(__file__).with_name("omp_host.ts"), Path(__file__).with_name("omp_rust_host.ts")
# The faster of the package's two builds.
RUST_ADDON = "omp-rust/pi_natives.linux-x64-modern.node"


class Omp(System):
    """The TypeScript engine. A line's address is its number."""

    name = "oh-my-pi"
    features = frozenset({"block edit"})

    def _start(self, cleanup: ExitStack) -> None:
        bun = min(node_modules().glob("@oven/bun-*/bin/bun"))
        env = {"NODE_PATH": str(node_modules()), "BUN_RUNTIME_TRANSPILER_CACHE_PATH": "0"}
        self.pid, stdio = cleanup.enter_context(spawned([bun, "--no-install", *self._script()], self.root, **env))
        self._host = cleanup.enter_context(closing(JsonLines(stdio)))
        self._tags: dict[str, str] = {}

    def _script(self) -> list[Path]:
        return [HOST]

    def read(self, path: str, offset: int, limit: int) -> str:
        return self._call(op="read", path=path, offset=offset, limit=limit)

    def lines(self, page: str) -> list[str]:
        return [row.partition(":")[2] for row in page.split("\n")[1:]]

    def locate(self, path: str, number: int, old: list[str]) -> str:
        self.read(path, *window(number, len(old)))
        return str(number)

    def replace(self, path: str, replacement: Replacement) -> str:
        return self.batch(path, [replacement])

    def replace_block(self, path: str, replacement: Replacement) -> str:
        return self.replace(path, replacement._replace(address=f"{replacement.address}*"))

    def batch(self, path: str, replacements: list[Replacement]) -> str:
        hunks = ["\n+".join([f"PUT {address}:", *lines]) for address, lines in replacements]
        return self._call(op="patch", text="\n".join([f"[{path}#{self._tags[path]}]", *hunks]))

    def _call(self, **request: Any) -> str:
        self._host.send(request)
        reply = self._host.receive()
        if "error" in reply:
            raise Refused(reply["error"])
        self._tags |= reply["tags"]
        return str(reply["text"])


class OmpRust(Omp):
    """The engine that has replaced it in oh-my-pi's agent."""

    name = "oh-my-pi (Rust)"

    @staticmethod
    def is_installed() -> bool:
        """npm installs it only on Linux on x64."""
        return (node_modules() / RUST_ADDON).exists()

    def _script(self) -> list[Path]:
        return [RUST_HOST, node_modules() / RUST_ADDON]
