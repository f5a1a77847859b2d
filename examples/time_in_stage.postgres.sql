-- The days that each opportunity has spent in each stage. Needs `history = Opportunity`.
SELECT id, stagename, sum(extract(epoch FROM coalesce(_valid_to, now()) - _valid_from)) / 86400 AS days
FROM opportunity__versions
WHERE NOT isdeleted
GROUP BY id, stagename
ORDER BY id, min(_version);
