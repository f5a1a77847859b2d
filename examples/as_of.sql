-- The opportunities as they were at a moment. Needs `history = Opportunity`. For PostgreSQL and SQLite; SQLite compares
-- times as text, so spell the moment in full.
SELECT id, name, stagename, amount
FROM opportunity__versions
WHERE _valid_from <= '2026-12-01T00:00:00.000Z'
  AND (_valid_to IS NULL OR '2026-12-01T00:00:00.000Z' < _valid_to)
  AND NOT isdeleted
ORDER BY id;
