-- The days that each opportunity has spent in each stage. Needs `history = Opportunity`.
SELECT id, stagename, sum(julianday(coalesce(_valid_to, 'now')) - julianday(_valid_from)) AS days
FROM opportunity__versions
WHERE NOT isdeleted
GROUP BY id, stagename
ORDER BY id, min(_version);
