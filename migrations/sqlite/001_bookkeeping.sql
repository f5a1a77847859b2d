CREATE TABLE _sfmirror_migration (
    version INTEGER PRIMARY KEY,
    applied_at TEXT NOT NULL
);

-- One row. Each commit checks the epoch and the count of commits, so a replaced writer or a rewound mirror is noticed.
CREATE TABLE _sfmirror_writer (
    id INTEGER PRIMARY KEY,
    epoch INTEGER NOT NULL,
    commits INTEGER NOT NULL,
    synced_at TEXT,
    command TEXT,
    holder TEXT,
    deletes TEXT
);

CREATE TABLE _sfmirror_checkpoint (
    source TEXT PRIMARY KEY, -- org or apply
    transport TEXT NOT NULL,
    channel TEXT,
    org_id TEXT,
    replay_id TEXT,
    transaction_key TEXT,
    commit_at TEXT,
    applied_at TEXT,
    events INTEGER NOT NULL,
    transactions INTEGER NOT NULL,
    splits INTEGER NOT NULL,
    synced_until TEXT,
    heartbeat_at TEXT,
    state TEXT NOT NULL,
    state_since TEXT,
    last_error TEXT,
    error_at TEXT,
    stream_time TEXT,
    api_used INTEGER NOT NULL,
    api_max INTEGER NOT NULL,
    events_used INTEGER NOT NULL,
    events_max INTEGER NOT NULL
);

CREATE TABLE _sfmirror_object (
    object TEXT PRIMARY KEY,
    table_name TEXT NOT NULL,
    mode TEXT NOT NULL,
    state TEXT NOT NULL,
    schema_id TEXT,
    synced_until TEXT,
    audited_until TEXT,
    last_error TEXT,
    blocked_by TEXT, -- why a schema change is waiting
    trusted_after TEXT, -- an event committed no later than this also has its row read from the org
    loaded_at TEXT,
    audited_at TEXT,
    refreshed_at TEXT,
    row_count INTEGER NOT NULL,
    audit_finds INTEGER NOT NULL, -- changes that only an audit found
    unheard INTEGER NOT NULL, -- those of them since the object's last event
    poll_every_ms INTEGER NOT NULL,
    stamp_field TEXT,
    has_is_deleted INTEGER NOT NULL,
    table_identity TEXT
);

CREATE TABLE _sfmirror_column (
    object TEXT NOT NULL,
    field TEXT NOT NULL,
    column_name TEXT NOT NULL,
    field_type TEXT NOT NULL,
    state TEXT NOT NULL,
    ordinal INTEGER NOT NULL,
    label TEXT,
    compound TEXT,
    derived INTEGER NOT NULL, -- events do not keep it current
    cleared INTEGER NOT NULL,
    old_copies INTEGER NOT NULL,
    typed_by INTEGER NOT NULL,
    PRIMARY KEY (object, column_name)
);

CREATE TABLE _sfmirror_schema_change (
    id INTEGER PRIMARY KEY,
    object TEXT NOT NULL,
    field TEXT NOT NULL,
    change TEXT NOT NULL,
    schema_id TEXT,
    applied_at TEXT NOT NULL,
    old_column TEXT
);

-- The schema ids that `apply` has met, in order.
CREATE TABLE _sfmirror_schema (
    object TEXT NOT NULL,
    schema_id TEXT NOT NULL,
    ordinal INTEGER NOT NULL,
    PRIMARY KEY (object, schema_id)
);

CREATE TABLE _sfmirror_repair (
    object TEXT NOT NULL,
    id TEXT NOT NULL,
    reason TEXT NOT NULL,
    queued_at TEXT NOT NULL,
    PRIMARY KEY (object, id)
) WITHOUT ROWID;

CREATE TABLE _sfmirror_deleted (
    object TEXT NOT NULL,
    id TEXT NOT NULL,
    deleted_at TEXT,
    deleted_by TEXT,
    _synced_at TEXT NOT NULL,
    _transaction_key TEXT,
    _commit_at TEXT,
    _commit_user TEXT,
    _commit_number INTEGER,
    _sequence_number INTEGER,
    PRIMARY KEY (object, id)
) WITHOUT ROWID;
CREATE INDEX _sfmirror_deleted_synced_at ON _sfmirror_deleted (_synced_at);

CREATE TABLE _sfmirror_rejected (
    digest TEXT PRIMARY KEY,
    object TEXT,
    id TEXT,
    reason TEXT NOT NULL,
    payload TEXT,
    rejected_at TEXT NOT NULL,
    resolved_at TEXT,
    org_time TEXT -- Salesforce's time at the rejection: reads that cover it resolve one with no id
);

-- Reads of the org that are owed. An object's run one at a time, in order of number.
CREATE TABLE _sfmirror_read (
    number INTEGER PRIMARY KEY,
    object TEXT NOT NULL,
    kind TEXT NOT NULL,
    requested_at TEXT,
    fields TEXT,
    window_from TEXT,
    window_until TEXT,
    resume_at TEXT,
    into_empty INTEGER NOT NULL,
    allow_mass_delete INTEGER NOT NULL,
    rows_read INTEGER NOT NULL,
    rows_total INTEGER NOT NULL
);

-- For each object's running read: the records that changed since it was requested, and those that it has returned.
CREATE TABLE _sfmirror_touched (
    object TEXT NOT NULL,
    id TEXT NOT NULL,
    PRIMARY KEY (object, id)
) WITHOUT ROWID;
CREATE TABLE _sfmirror_seen (
    object TEXT NOT NULL,
    id TEXT NOT NULL,
    PRIMARY KEY (object, id)
) WITHOUT ROWID;

-- What `backfill` asks of a running `follow`.
CREATE TABLE _sfmirror_request (
    object TEXT NOT NULL,
    full_read INTEGER NOT NULL,
    allow_mass_delete INTEGER NOT NULL,
    PRIMARY KEY (object, full_read, allow_mass_delete)
);
