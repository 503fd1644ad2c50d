CREATE TABLE jobs (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    cause TEXT NOT NULL,
    repo TEXT,
    task TEXT NOT NULL, -- JSON
    state TEXT NOT NULL DEFAULT 'queued',
    starts INTEGER NOT NULL DEFAULT 0,
    progress TEXT, -- JSON
    result TEXT, -- JSON
    error TEXT, -- JSON
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ'))
);
CREATE INDEX jobs_by_state ON jobs (state, kind);

CREATE TABLE answers (
    id TEXT PRIMARY KEY,
    repos TEXT NOT NULL, -- JSON
    saved TEXT NOT NULL, -- JSON
    created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ'))
);
CREATE INDEX answers_by_age ON answers (created_at);

CREATE TABLE reports (
    repo TEXT NOT NULL,
    lang TEXT NOT NULL,
    report TEXT NOT NULL, -- JSON
    PRIMARY KEY (repo, lang)
);
