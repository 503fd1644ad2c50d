-- What an LLM wrote, by a hash of the model, the language, the instruction and the sources' text.
CREATE TABLE texts (
    key TEXT PRIMARY KEY,
    text TEXT NOT NULL,
    -- JSON rows: the citation's id, the index of its source, and its first and last line counted
    -- from the start of that source, so that a text outlives edits above the code that it cites.
    cited TEXT NOT NULL
);
