-- Format 1. Blobs are MessagePack.

-- Each file's events (core/identity/events.py), a row for each page served or edit made.
CREATE TABLE journal (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL,
    time REAL NOT NULL,
    sessions TEXT NOT NULL, -- A JSON list of those that the events concern.
    events BLOB NOT NULL
);
CREATE INDEX journal_by_path ON journal (path);

-- A recent text of each file, to compare with after a restart.
CREATE TABLE texts (
    path TEXT PRIMARY KEY,
    time REAL NOT NULL,
    seed INTEGER NOT NULL,
    clock INTEGER NOT NULL,
    fingerprint TEXT NOT NULL, -- SQLite would not notice damage inside a value.
    data BLOB NOT NULL
);

-- The files that a read has named an encoding for, which a search must decode itself.
CREATE TABLE named_encodings (path TEXT PRIMARY KEY);

-- The history. An id is the edit's time in milliseconds, made unique.
CREATE TABLE edits (
    id INTEGER PRIMARY KEY,
    session TEXT NOT NULL,
    paths TEXT NOT NULL, -- A JSON list.
    added INTEGER NOT NULL,
    removed INTEGER NOT NULL,
    undoes INTEGER,
    undone INTEGER NOT NULL DEFAULT 0,
    reversals BLOB NOT NULL -- core/history/reversal.py
);

-- The edits that have been recorded, and are not yet known to have landed.
CREATE TABLE intents (
    id INTEGER PRIMARY KEY,
    intent BLOB NOT NULL -- workspace/recovery/intents.py
);

CREATE TABLE registers (
    session TEXT NOT NULL,
    name TEXT NOT NULL,
    time REAL NOT NULL,
    path TEXT NOT NULL, -- Where the lines came from, so that they can be forgotten with it.
    lines BLOB NOT NULL,
    PRIMARY KEY (session, name)
);

CREATE TABLE noop_guards (
    session TEXT PRIMARY KEY,
    time REAL NOT NULL,
    guard BLOB NOT NULL
);
