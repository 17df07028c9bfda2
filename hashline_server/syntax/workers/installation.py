"""Tells whether a new worker has the code that the daemon was started with."""

from importlib.util import find_spec
from pathlib import Path

from xxhash import xxh3_64

PACKAGE = Path(__file__).parents[2]


def stamp() -> str:
    digest = xxh3_64()
    files = [
        *PACKAGE.glob("syntax/*.py"),
        *PACKAGE.glob("syntax/*/*.py"),
        *PACKAGE.glob("core/text/*.py"),
    ]
    # The table names the nodes of these grammars, and other releases of the pack download theirs.
    pack = find_spec("tree_sitter_language_pack")
    for file in sorted(files) + ([Path(pack.origin)] if pack and pack.origin else []):
        digest.update(file.read_bytes())
    return digest.hexdigest()
