CREATE TABLE questions (
    key TEXT PRIMARY KEY,     -- the same for every delivery of one message or command
    channel TEXT NOT NULL,
    user TEXT NOT NULL,
    text TEXT NOT NULL,       -- as typed, without Slack's markup
    ts TEXT,                  -- with thread: null until a command's thread is started
    thread TEXT,
    details TEXT NOT NULL,    -- JSON: what else the event said
    reply TEXT,               -- the ts of the message that becomes the answer
    asked_at REAL NOT NULL,
    lease REAL,               -- until when a live process holds it; null once finished
    attempts INTEGER NOT NULL DEFAULT 1,
    outcome TEXT              -- JSON: the question as asked, its answer and its citations
);
CREATE INDEX questions_by_thread ON questions (channel, thread);
CREATE INDEX unfinished_questions ON questions (lease) WHERE lease IS NOT NULL;

CREATE TABLE votes (
    question TEXT NOT NULL REFERENCES questions,
    user TEXT NOT NULL,
    vote INTEGER NOT NULL CHECK (vote IN (-1, 1)),
    PRIMARY KEY (question, user)
);
