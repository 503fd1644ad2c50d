-- What the drift checks found in a content, filled in when `drift` first reads it. A release that
-- changes the checks ships a migration that empties the table.
CREATE TABLE drift (
    blob INTEGER PRIMARY KEY REFERENCES blobs ON DELETE CASCADE,
    scan TEXT NOT NULL          -- JSON: graph.drift.records.Scan; empty where it has nothing
);
