CREATE TABLE conversations (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    title TEXT, -- Null until it is renamed: the first question then stands for it.
    updated_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ'))
);
CREATE INDEX conversations_by_owner ON conversations (owner, updated_at);
CREATE INDEX conversations_by_age ON conversations (updated_at);

CREATE TABLE exchanges (
    number INTEGER PRIMARY KEY, -- Their order.
    id TEXT NOT NULL UNIQUE,
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    question TEXT NOT NULL, -- JSON, like the next three.
    repos TEXT NOT NULL,
    ref TEXT NOT NULL,
    result TEXT NOT NULL,
    searchable TEXT NOT NULL -- The question and its answer, case-folded.
);
CREATE INDEX exchanges_by_conversation ON exchanges (conversation);

CREATE TABLE votes (
    exchange TEXT NOT NULL REFERENCES exchanges (id) ON DELETE CASCADE,
    voter TEXT NOT NULL,
    vote INTEGER NOT NULL, -- 1 or -1.
    PRIMARY KEY (exchange, voter)
);

-- The repositories that the asker's token could see, as JSON. Null means that it could see all, or
-- that the answer was saved before this column existed.
ALTER TABLE answers ADD COLUMN asker_repos TEXT;
