-- A report belongs to a ref, so that writing one at an old tag replaces no other.
ALTER TABLE reports RENAME TO old_reports;
CREATE TABLE reports (
    repo TEXT NOT NULL,
    lang TEXT NOT NULL,
    ref TEXT NOT NULL, -- empty for the repository's default
    report TEXT NOT NULL, -- JSON
    PRIMARY KEY (repo, lang, ref)
);
INSERT INTO reports
SELECT repo, lang, coalesce(json_extract(report, '$.ref'), ''), report FROM old_reports;
DROP TABLE old_reports;
