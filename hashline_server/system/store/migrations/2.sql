-- Format 2. Each `time` of the other tables is now on the store's own clock (clock.py), which starts where they end.

CREATE TABLE facts (name TEXT PRIMARY KEY, value NOT NULL);
INSERT INTO facts
SELECT name, (SELECT max((SELECT coalesce(max(time), 0) FROM journal), (SELECT coalesce(max(id), 0) / 1000.0 FROM edits)))
FROM (SELECT 'clock' AS name UNION SELECT 'latest wall time');
-- Format 1 kept the text of secrets and of ignored files.
INSERT INTO facts SELECT 'may hold private text', 1 WHERE EXISTS (SELECT * FROM journal);

-- Made anew, so that the large column stays last: SQLite walks through it to reach any that follow.
ALTER TABLE edits RENAME TO old_edits;
CREATE TABLE edits (
    id INTEGER PRIMARY KEY, -- It only ever rises.
    time REAL NOT NULL, -- By the machine's clock, to be shown.
    kept_since REAL NOT NULL, -- By the store's clock.
    session TEXT NOT NULL, -- Empty if it has none.
    paths TEXT NOT NULL, -- A JSON list.
    added INTEGER NOT NULL,
    removed INTEGER NOT NULL,
    undoes TEXT NOT NULL, -- A JSON list of ids.
    undone INTEGER NOT NULL DEFAULT 0,
    fate TEXT NOT NULL DEFAULT 'landed', -- history.py
    kind TEXT NOT NULL DEFAULT 'edit',
    program TEXT NOT NULL DEFAULT '',
    turn INTEGER,
    not_kept TEXT NOT NULL DEFAULT '', -- In words.
    kept TEXT DEFAULT '[]', -- A JSON list of the pieces that a person has kept, or NULL once there is none to review.
    signs BLOB, -- core/history/traces.py, while it is not known to be on the disk.
    reversals BLOB NOT NULL -- core/history/reversal.py
);
INSERT INTO edits (id, time, kept_since, session, paths, added, removed, undoes, undone, kept, reversals)
SELECT id, id / 1000.0, id / 1000.0, iif(undoes AND session GLOB 'editor-????????', 'the user', session), paths, added,
    removed, iif(undoes, json_array(undoes), '[]'), undone, NULL, reversals
FROM old_edits;
DROP TABLE old_edits;
CREATE INDEX edits_not_on_disk ON edits (id) WHERE signs IS NOT NULL;

-- Of a file that git ignores, `data` has only the lines' digests (core/text/line_hashes.py).
ALTER TABLE texts RENAME TO old_texts;
CREATE TABLE texts (
    path TEXT PRIMARY KEY,
    time REAL NOT NULL,
    seed INTEGER NOT NULL,
    clock INTEGER NOT NULL,
    fingerprint TEXT NOT NULL, -- Of `data`: SQLite would not notice damage inside a value.
    is_digest INTEGER NOT NULL,
    status TEXT NOT NULL, -- The file's mode and signature when it last had this text, as JSON (journals.py).
    data BLOB NOT NULL
);
INSERT INTO texts SELECT path, time, seed, clock, fingerprint, 0, '[null,null]', data FROM old_texts;
DROP TABLE old_texts;

-- The texts of the disk on which editors' buffers were last seen to rest.
CREATE TABLE bases (
    path TEXT NOT NULL,
    likeness TEXT NOT NULL,
    time REAL NOT NULL,
    typed TEXT, -- The likeness of the unsaved text on top of it.
    digest BLOB NOT NULL,
    PRIMARY KEY (path, likeness)
);

-- The number of each conversation's latest turn.
CREATE TABLE turns (conversation TEXT PRIMARY KEY, time REAL NOT NULL, number INTEGER NOT NULL);

-- The lines at which agents' edits broke a file's syntax, as of a clock of the document that has this seed.
CREATE TABLE blames (
    path TEXT NOT NULL,
    session TEXT NOT NULL,
    seed INTEGER NOT NULL,
    clock INTEGER NOT NULL,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL
);
CREATE INDEX blames_by_path ON blames (path);
