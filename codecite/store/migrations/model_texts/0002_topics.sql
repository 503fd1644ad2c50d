-- The outlines that a model planned. One serves every snapshot that has much the same files.
CREATE TABLE outlines (
    id INTEGER PRIMARY KEY,
    model TEXT NOT NULL,
    files TEXT NOT NULL, -- JSON: the source files that it was planned for
    topics TEXT NOT NULL -- JSON
);

-- The pages that a model wrote. A key may have several versions, since refs differ.
CREATE TABLE pages (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL, -- a hash of the model, the language and the topic
    text TEXT NOT NULL,
    cited TEXT NOT NULL -- JSON rows: the citation's id, path, first line and text
);
CREATE INDEX pages_by_key ON pages (key);
