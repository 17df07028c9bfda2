"""What a daemon keeps in its folder, and its settings."""

import json
from pathlib import Path


def files_holding(daemon, text):
    return [path.name for path in daemon.home.rglob("*") if path.is_file() and text in path.read_bytes()]


def configure(daemon, **settings):
    Path(daemon.locations.settings).write_text(json.dumps(settings))
