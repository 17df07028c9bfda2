-- Format 3: each file's changes get rows of their own. `to_format_3.py` fills them in, and drops `old_edits`.

REPLACE INTO facts SELECT 'may hold private text', 1 WHERE EXISTS (SELECT * FROM edits);
DROP INDEX edits_not_on_disk;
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
    undone INTEGER NOT NULL,
    fate TEXT NOT NULL, -- history.py
    kind TEXT NOT NULL,
    program TEXT NOT NULL,
    turn INTEGER,
    not_kept TEXT NOT NULL, -- In words.
    candidates TEXT NOT NULL DEFAULT '[]', -- A JSON list of the sessions that may have made it.
    unstored BLOB, -- core/history/unstored.py
    loses INTEGER NOT NULL DEFAULT 0, -- Whether it removed or shortened something that is not kept.
    signs BLOB -- core/history/traces.py, while it is not known to be on the disk.
);
INSERT INTO edits
SELECT id, time, kept_since, session, paths, added, removed, undoes, undone, fate, kind, program, turn, not_kept, '[]', NULL, 0, signs
FROM old_edits;
CREATE INDEX edits_not_on_disk ON edits (id) WHERE signs IS NOT NULL;
CREATE INDEX edits_in_doubt ON edits (id) WHERE candidates != '[]';
CREATE INDEX edits_by_session ON edits (session);

-- core/weave/change.py. The large columns come last: SQLite walks through them to reach any that follow.
CREATE TABLE changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT, -- A row that is written again gets a new one.
    edit INTEGER NOT NULL,
    position INTEGER NOT NULL, -- Among its entry's.
    place INTEGER NOT NULL, -- Among its file's: the change's `order`.
    path TEXT NOT NULL,
    renamed_from TEXT,
    fingerprint TEXT NOT NULL, -- Of what it left.
    kept TEXT, -- A JSON list of the acts that a person has kept, or NULL if there is none to review.
    size INTEGER NOT NULL, -- Of the columns below.
    shape BLOB NOT NULL, -- The change without any text.
    whole BLOB, -- NULL if only the shape is kept.
    patch TEXT NOT NULL
);
CREATE INDEX changes_by_edit ON changes (edit);
CREATE INDEX changes_by_path ON changes (path, place);
CREATE INDEX renames ON changes (place) WHERE renamed_from IS NOT NULL;
CREATE INDEX changes_to_review ON changes (path, place) WHERE kept IS NOT NULL;
CREATE TRIGGER changes_go_with_their_edit AFTER DELETE ON edits BEGIN DELETE FROM changes WHERE edit = old.id; END;
