-- One database per repository. Ids are never reused, so a cache may be keyed by them.

-- A file's content, parsed once whatever its path, branch or commit.
CREATE TABLE blobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    oid TEXT NOT NULL,          -- git's id for the content
    named_language TEXT NOT NULL,  -- by the file's name
    language TEXT NOT NULL,     -- after a look at the shebang
    skipped TEXT,               -- why the content is not indexed
    doubt TEXT,                 -- what was guessed or left out while reading it
    first_chunk INTEGER NOT NULL,  -- its chunks have the ids that count up from this one
    chunks BLOB NOT NULL,       -- rows of ingest.parsing.CHUNK
    UNIQUE (oid, named_language)
);

CREATE TABLE texts (
    blob INTEGER PRIMARY KEY REFERENCES blobs ON DELETE CASCADE,
    outline BLOB NOT NULL,      -- zlib of JSON: the definitions
    text BLOB NOT NULL          -- zlib of UTF-8
);

-- A content at a path.
CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    blob INTEGER NOT NULL REFERENCES blobs ON DELETE CASCADE,
    path TEXT NOT NULL,
    UNIQUE (blob, path)
);

CREATE TABLE snapshots (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    digest TEXT NOT NULL UNIQUE,  -- of the commit, and of every path and content
    commit_id TEXT,
    edited INTEGER NOT NULL,    -- whether any file differs from the commit
    used REAL NOT NULL,         -- when a ref last came to it or left it
    embedder TEXT,              -- the model that has a vector for every chunk
    details BLOB NOT NULL,      -- zlib of JSON: skipped, edited, warnings
    file_ids BLOB NOT NULL      -- int64
);

CREATE TABLE refs (
    name TEXT PRIMARY KEY,      -- '' is the default
    snapshot INTEGER NOT NULL REFERENCES snapshots ON DELETE CASCADE,
    updated REAL NOT NULL
);

-- The words index. Each write adds a segment; pruning merges them.
CREATE TABLE postings (
    term TEXT NOT NULL,
    segment INTEGER NOT NULL,
    entries BLOB NOT NULL,      -- rows of ingest.terms.POSTING
    UNIQUE (term, segment)
);

-- Chunk ids given out, segments since the last merge, and dead chunks already swept away.
CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL);
INSERT INTO counters VALUES ('chunk', 0), ('segment', 0), ('swept', 0);

-- The content hash of each chunk's card, which is its vector's id.
CREATE TABLE cards (
    file INTEGER PRIMARY KEY REFERENCES files ON DELETE CASCADE,
    hashes BLOB NOT NULL        -- int64 per chunk; 0 where a chunk has no vector
);

-- Chroma is rebuilt from these.
CREATE TABLE vectors (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    embedder TEXT NOT NULL,
    card INTEGER NOT NULL,
    vector BLOB NOT NULL,       -- int8; only the direction matters
    UNIQUE (embedder, card)
);
