-- The schema that commit 5223ac8 released, with a made-up row in each table. Never edited.
CREATE TABLE outbox (
    id TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    target TEXT NOT NULL,
    payload BLOB NOT NULL,
    state TEXT NOT NULL,
    why TEXT NOT NULL,
    note TEXT NOT NULL,
    created_at REAL NOT NULL,
    started_at REAL NOT NULL,
    expires_at REAL,
    position INTEGER PRIMARY KEY AUTOINCREMENT
);
CREATE INDEX outbox_by_state ON outbox (state, kind, target);
CREATE TABLE inbox_marks (
    kind TEXT NOT NULL,
    target TEXT NOT NULL,
    name TEXT NOT NULL,
    at REAL NOT NULL,
    until REAL,
    PRIMARY KEY (kind, target)
);
CREATE TABLE install_records (
    path TEXT PRIMARY KEY,
    part TEXT NOT NULL,
    target TEXT NOT NULL,
    without BLOB,
    written BLOB,
    made_folder INT NOT NULL
);
CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    source TEXT NOT NULL,
    ended_at REAL,
    record BLOB NOT NULL,
    memory BLOB NOT NULL
);
CREATE INDEX sessions_by_end ON sessions (ended_at, source);
CREATE TABLE signal_receipts (receipt TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE signal_tallies (
    kind TEXT PRIMARY KEY,
    count INT NOT NULL,
    last_at REAL NOT NULL
);
CREATE TABLE first_run AS SELECT (julianday('now') - 2440587.5) * 86400 AS at;
CREATE TABLE versions (owner TEXT PRIMARY KEY, version INT NOT NULL);

INSERT INTO versions VALUES ('outbox', 1), ('inbox', 1), ('install', 1), ('sessions', 1);
INSERT INTO outbox VALUES ('m1', 'message', 's1', x'7b7d', 'done', '', '', 1, 2, NULL, 1);
INSERT INTO inbox_marks VALUES ('muted', 's1', 'api', 1, NULL);
INSERT INTO install_records VALUES ('/home/ada/.tmux.conf', 'keys', '', NULL, x'61', 0);
INSERT INTO sessions VALUES ('s1', 'agent', 5, x'7b7d', x'7b7d');
INSERT INTO signal_receipts VALUES ('r1');
INSERT INTO signal_tallies VALUES ('claude', 3, 4);
