-- The `GRAPH_VERSION` of store/graph.py that wrote each row. Rows of another version are made again.
ALTER TABLE facts ADD COLUMN version INTEGER NOT NULL DEFAULT 0;
ALTER TABLE graphs ADD COLUMN version INTEGER NOT NULL DEFAULT 0;
