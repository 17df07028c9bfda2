"""The least that a search, or a change of many files, can cost."""

import os
import subprocess
from pathlib import Path


def ripgrep(root: Path, *arguments: str) -> bytes:
    return subprocess.check_output(["rg", "--no-config", *arguments], cwd=root, stdin=subprocess.DEVNULL)


def find_word(root: Path, word: str, path: str = ".") -> bytes:
    return ripgrep(root, "--line-number", "--word-regexp", "--fixed-strings", word, path)


def find_and_write(root: Path, word: str, contents: dict[str, bytes]) -> None:
    find_word(root, word)
    for path, content in contents.items():
        with open(root / path, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
