-- The code graph. All of it is derived from the texts.

-- What a content says by itself.
CREATE TABLE facts (
    blob INTEGER PRIMARY KEY REFERENCES blobs ON DELETE CASCADE,
    bindings BLOB NOT NULL,     -- zlib of JSON: the part that other files depend on
    body BLOB NOT NULL          -- graph.facts.Body
);

-- A file's references, resolved. Snapshots share a row for as long as it stays true.
CREATE TABLE links (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    digest BLOB NOT NULL,       -- of the other columns
    inputs BLOB NOT NULL,       -- uint32: the paths and names that linking looked at
    imports BLOB NOT NULL,      -- zlib of JSON
    labels BLOB NOT NULL,       -- zlib of JSON: a name for each target
    definitions BLOB NOT NULL,  -- rows of graph.links.DEFINITION
    targets BLOB NOT NULL,      -- rows of graph.links.TARGET
    uses BLOB NOT NULL,         -- rows of graph.links.USE
    UNIQUE (file, digest)
);

-- A snapshot has a row once its graph is complete.
CREATE TABLE graphs (
    snapshot INTEGER PRIMARY KEY REFERENCES snapshots ON DELETE CASCADE,
    link_ids BLOB NOT NULL      -- int64
);
