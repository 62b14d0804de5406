-- A run as format version 1 stores it. Never change this file: every later release must open it.
PRAGMA application_id = 1836280692;
PRAGMA user_version = 1;
CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE frames (
    frame INTEGER PRIMARY KEY, time REAL, height INTEGER NOT NULL, width INTEGER NOT NULL, name TEXT,
    camera TEXT
);
CREATE TABLE objects (id INTEGER PRIMARY KEY, label TEXT NOT NULL);
CREATE TABLE instances (
    frame INTEGER NOT NULL REFERENCES frames, id INTEGER NOT NULL REFERENCES objects, score REAL NOT NULL,
    x0 NUMERIC NOT NULL, y0 NUMERIC NOT NULL, x1 NUMERIC NOT NULL, y1 NUMERIC NOT NULL,
    mask TEXT, model_labelled INTEGER NOT NULL,
    PRIMARY KEY (frame, id)
);
CREATE INDEX by_object ON instances (id, frame);
INSERT INTO settings VALUES
    ('name', '"flight"'),
    ('media', 'null'),
    ('job', '{"command": "follow", "preset": "fast", "frames": "2:4:1", "prompts": [{"id": 7, "frame": 2, "box": [1, 1, 3, 3]}]}'),
    ('state', '{"frame": 3}'),
    ('complete', 'true'),
    ('formats', '["jsonl"]');
INSERT INTO frames VALUES (2, 0.08, 4, 5, 'b.jpg', '[1, 0, 2, 0, 1, 0]'), (3, 0.12, 4, 5, 'c.jpg', NULL);
INSERT INTO objects VALUES (7, 'car'), (8, 'bus');
INSERT INTO instances VALUES (2, 7, 0.5, 1, 1, 3, 3, '52207', 1), (2, 8, 1, 0.5, 0, 2, 1, NULL, 0);
