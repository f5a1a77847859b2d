-- What the writer has found that `status` must show. `object` and `subject` are '' where they do not apply.
CREATE TABLE _sfmirror_notice (
    code TEXT NOT NULL,
    object TEXT NOT NULL,
    subject TEXT NOT NULL,
    severity TEXT NOT NULL, -- warning or problem
    message TEXT NOT NULL,
    hint TEXT NOT NULL,
    since TEXT NOT NULL,
    PRIMARY KEY (code, object, subject)
);

-- The inputs that apply has committed whole, so that it knows one that comes again.
CREATE TABLE _sfmirror_applied (
    digest TEXT PRIMARY KEY,
    applied_at TEXT NOT NULL
);

-- The monthly entitlement of events, where the org has one.
ALTER TABLE _sfmirror_checkpoint ADD COLUMN monthly_events_used INTEGER NOT NULL DEFAULT 0;
ALTER TABLE _sfmirror_checkpoint ADD COLUMN monthly_events_max INTEGER NOT NULL DEFAULT 0;

-- Every record has a value for the field.
ALTER TABLE _sfmirror_column ADD COLUMN required INTEGER NOT NULL DEFAULT 0;

-- How the mirror stood, a row a minute for seven days, for charts.
CREATE TABLE _sfmirror_sample (
    sampled_at TEXT PRIMARY KEY,
    lag_ms INTEGER,
    events INTEGER NOT NULL,
    transactions INTEGER NOT NULL,
    rows_read INTEGER NOT NULL,
    api_used INTEGER NOT NULL,
    api_max INTEGER NOT NULL,
    events_used INTEGER NOT NULL,
    events_max INTEGER NOT NULL,
    problems INTEGER NOT NULL,
    warnings INTEGER NOT NULL
);

-- How tables and columns are named and typed. NULL until the first run has stored its settings.
ALTER TABLE _sfmirror_writer ADD COLUMN shape text;
UPDATE _sfmirror_writer SET shape = 'sfmirror';

-- Of a text field, in characters; 0 if it is not known.
ALTER TABLE _sfmirror_column ADD COLUMN length integer NOT NULL DEFAULT 0;

-- The fingerprint of the key that the column's values are hashed with; NULL if they are in the clear.
ALTER TABLE _sfmirror_column ADD COLUMN hashed_with TEXT;

ALTER TABLE _sfmirror_object ADD COLUMN key_prefix TEXT;
ALTER TABLE _sfmirror_object ADD COLUMN erased INTEGER NOT NULL DEFAULT 0;
-- When a record was last erased from the table, or a column cleared.
ALTER TABLE _sfmirror_object ADD COLUMN purged_at TEXT;

-- The records that are never to be stored again.
CREATE TABLE _sfmirror_erased (
    object TEXT NOT NULL,
    id TEXT NOT NULL,
    erased_at TEXT NOT NULL,
    PRIMARY KEY (object, id)
) WITHOUT ROWID;

-- What `erase` asks of a running writer, which removes each row when it is done, or says why it cannot be.
CREATE TABLE _sfmirror_erase_request (
    id TEXT PRIMARY KEY,
    object TEXT NOT NULL,
    action TEXT NOT NULL, -- erase or undo
    refusal TEXT
) WITHOUT ROWID;

-- How each lake's last publish went. Only `status` and the metrics read it.
CREATE TABLE _sfmirror_lake (
    lake TEXT PRIMARY KEY,
    snapshot_at TEXT, -- when the last publish that succeeded looked at the mirror
    last_error TEXT
);

-- What the last verify of each object found.
CREATE TABLE _sfmirror_verification (
    object TEXT PRIMARY KEY,
    verified_at TEXT NOT NULL,
    ok INTEGER NOT NULL,
    repaired INTEGER NOT NULL,
    org_rows INTEGER NOT NULL,
    mirror_rows INTEGER NOT NULL,
    missing INTEGER NOT NULL,
    extra INTEGER NOT NULL,
    different INTEGER NOT NULL,
    stale INTEGER NOT NULL,
    pending INTEGER NOT NULL,
    problem TEXT,
    examples TEXT NOT NULL, -- as in verify --json
    loaded_at TEXT -- the object's at that time
);

-- The objects that have a versions table.
CREATE TABLE _sfmirror_history (
    object TEXT NOT NULL PRIMARY KEY,
    table_name TEXT NOT NULL,
    table_identity TEXT,
    state TEXT NOT NULL, -- on or off
    lagging_until TEXT
);

-- The rows that wait for their next version, because they may not be a state that the record had.
CREATE TABLE _sfmirror_doubt (
    object TEXT NOT NULL,
    id TEXT NOT NULL,
    state TEXT NOT NULL, -- true_state, mixed or lacking
    ahead_until TEXT, -- events committed until then may be older than the row
    has_left INTEGER NOT NULL,
    PRIMARY KEY (object, id)
) WITHOUT ROWID;

-- The object's condition in `where`; and whether it has changed since the last finished load.
ALTER TABLE _sfmirror_object ADD COLUMN row_filter TEXT;
ALTER TABLE _sfmirror_object ADD COLUMN row_filter_is_new INTEGER NOT NULL DEFAULT 0;

-- The catalogue, from each object's describe.
ALTER TABLE _sfmirror_object ADD COLUMN label TEXT;
ALTER TABLE _sfmirror_column ADD COLUMN help TEXT;
ALTER TABLE _sfmirror_column ADD COLUMN reference_to TEXT;
ALTER TABLE _sfmirror_column ADD COLUMN formula TEXT;
CREATE TABLE _sfmirror_picklist (
    object TEXT NOT NULL,
    field TEXT NOT NULL,
    value TEXT NOT NULL,
    label TEXT,
    active INTEGER NOT NULL,
    position INTEGER NOT NULL, -- from 1
    PRIMARY KEY (object, field, position)
);
