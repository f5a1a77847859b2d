-- Each change to an opportunity's amount, and who made it. Needs `history = Opportunity`. For PostgreSQL and SQLite.
-- The user is not known where a read found the change.
SELECT later.id, later._valid_from AS changed_at,
       CASE WHEN later._change = 'update' THEN later._commit_user END AS changed_by,
       earlier.amount AS old_amount, later.amount AS new_amount
FROM opportunity__versions AS later
JOIN opportunity__versions AS earlier ON earlier.id = later.id AND earlier._version = later._version - 1
WHERE ',' || later._changed || ',' LIKE '%,Amount,%'
ORDER BY later.id, later._version;
