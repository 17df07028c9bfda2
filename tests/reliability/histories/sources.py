"""Files to make histories of: real code, with its repeated lines, blanks and brackets, and new lines to put in it."""

import re
import sysconfig
from collections import Counter
from functools import cache
from pathlib import Path

LINES = 70
PYTHON_MODULES = ["colorsys", "json/encoder", "tomllib/_parser", "asyncio/locks", "logging/config", "wave", "queue"]

TYPESCRIPT = """\
export async function NAME(cart: Cart): Promise<Receipt | null> {
  if (!cart.items.length) {
    return null;
  }

  for (const item of cart.NAMEItems) {
    if (item.isGone) {
      continue;
    }
  }
  await record({
    step: "NAME, café",
  });
  return null;
}

"""
JSON = """\
  {
    "command": "shop.NAME",
    "category": "Shop",
    "keys": [
      "ctrl"
    ],
    "title": "NAME"
  },
"""
NAMES = ["open", "price", "reserve", "charge", "ship", "refund", "close", "audit", "print"]


def pick_source(chance):
    """Gives a file's suffix and its lines."""
    suffix = chance.choice([".py", ".py", ".ts", ".json"])
    if suffix == ".py":
        lines = _module(chance.choice(PYTHON_MODULES))
        start = chance.randrange(len(lines) - LINES)
        return suffix, lines[start : start + LINES]
    if suffix == ".ts":
        return suffix, "".join(TYPESCRIPT.replace("NAME", name) for name in NAMES[:5]).splitlines()
    return suffix, ["[", *"".join(JSON.replace("NAME", name) for name in NAMES).splitlines(), "  {}", "]"]


def has_word(text):
    return bool(re.search(r"\w", text))


def indent_of(text):
    return len(text) - len(text.lstrip())


def repeated_among(texts):
    """Gives those of these lines that could be taken for another, whatever their indent."""
    counts = Counter(text.strip() for text in texts)
    return [text for text in texts if counts[text.strip()] > 1 or not has_word(text)]


@cache
def _module(name):
    return Path(sysconfig.get_path("stdlib"), f"{name}.py").read_text("utf-8").split("\n")
