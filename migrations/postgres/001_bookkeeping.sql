CREATE TABLE _sfmirror_migration (
    version integer PRIMARY KEY,
    applied_at timestamptz NOT NULL
);

-- One row. Each commit checks the epoch and the count of commits, so a replaced writer or a rewound mirror is noticed.
CREATE TABLE _sfmirror_writer (
    id integer PRIMARY KEY,
    epoch bigint NOT NULL,
    commits bigint NOT NULL,
    synced_at timestamptz,
    command text,
    holder text,
    deletes text
);

CREATE TABLE _sfmirror_checkpoint (
    source text PRIMARY KEY, -- org or apply
    transport text NOT NULL,
    channel text,
    org_id text,
    replay_id text,
    transaction_key text,
    commit_at timestamptz,
    applied_at timestamptz,
    events bigint NOT NULL,
    transactions bigint NOT NULL,
    splits bigint NOT NULL,
    synced_until timestamptz,
    heartbeat_at timestamptz,
    state text NOT NULL,
    state_since timestamptz,
    last_error text,
    error_at timestamptz,
    stream_time timestamptz,
    api_used bigint NOT NULL,
    api_max bigint NOT NULL,
    events_used bigint NOT NULL,
    events_max bigint NOT NULL
);

CREATE TABLE _sfmirror_object (
    object text PRIMARY KEY,
    table_name text NOT NULL,
    mode text NOT NULL,
    state text NOT NULL,
    schema_id text,
    synced_until timestamptz,
    audited_until timestamptz,
    last_error text,
    blocked_by text, -- why a schema change is waiting
    trusted_after timestamptz, -- an event committed no later than this also has its row read from the org
    loaded_at timestamptz,
    audited_at timestamptz,
    refreshed_at timestamptz,
    row_count bigint NOT NULL,
    audit_finds bigint NOT NULL, -- changes that only an audit found
    unheard bigint NOT NULL, -- those of them since the object's last event
    poll_every_ms bigint NOT NULL,
    stamp_field text,
    has_is_deleted boolean NOT NULL,
    table_identity text
);

CREATE TABLE _sfmirror_column (
    object text NOT NULL,
    field text NOT NULL,
    column_name text NOT NULL,
    field_type text NOT NULL,
    state text NOT NULL,
    ordinal integer NOT NULL,
    label text,
    compound text,
    derived boolean NOT NULL, -- events do not keep it current
    cleared boolean NOT NULL,
    old_copies integer NOT NULL,
    typed_by integer NOT NULL,
    PRIMARY KEY (object, column_name)
);

CREATE TABLE _sfmirror_schema_change (
    id bigint PRIMARY KEY,
    object text NOT NULL,
    field text NOT NULL,
    change text NOT NULL,
    schema_id text,
    applied_at timestamptz NOT NULL,
    old_column text
);

-- The schema ids that `apply` has met, in order.
CREATE TABLE _sfmirror_schema (
    object text NOT NULL,
    schema_id text NOT NULL,
    ordinal integer NOT NULL,
    PRIMARY KEY (object, schema_id)
);

CREATE TABLE _sfmirror_repair (
    object text COLLATE "C" NOT NULL,
    id text COLLATE "C" NOT NULL,
    reason text NOT NULL,
    queued_at timestamptz NOT NULL,
    PRIMARY KEY (object, id)
);

CREATE TABLE _sfmirror_deleted (
    object text COLLATE "C" NOT NULL,
    id text COLLATE "C" NOT NULL,
    deleted_at timestamptz,
    deleted_by text,
    _synced_at timestamptz NOT NULL,
    _transaction_key text,
    _commit_at timestamptz,
    _commit_user text,
    _commit_number bigint,
    _sequence_number bigint,
    PRIMARY KEY (object, id)
);
CREATE INDEX _sfmirror_deleted_synced_at ON _sfmirror_deleted (_synced_at);

CREATE TABLE _sfmirror_rejected (
    digest text PRIMARY KEY,
    object text,
    id text COLLATE "C",
    reason text NOT NULL,
    payload text,
    rejected_at timestamptz NOT NULL,
    resolved_at timestamptz,
    org_time timestamptz -- Salesforce's time at the rejection: reads that cover it resolve one with no id
);

-- Reads of the org that are owed. An object's run one at a time, in order of number.
CREATE TABLE _sfmirror_read (
    number bigint PRIMARY KEY,
    object text NOT NULL,
    kind text NOT NULL,
    requested_at timestamptz,
    fields text,
    window_from timestamptz,
    window_until timestamptz,
    resume_at text,
    into_empty boolean NOT NULL,
    allow_mass_delete boolean NOT NULL,
    rows_read bigint NOT NULL,
    rows_total bigint NOT NULL
);

-- For each object's running read: the records that changed since it was requested, and those that it has returned.
CREATE TABLE _sfmirror_touched (
    object text COLLATE "C" NOT NULL,
    id text COLLATE "C" NOT NULL,
    PRIMARY KEY (object, id)
);
CREATE TABLE _sfmirror_seen (
    object text COLLATE "C" NOT NULL,
    id text COLLATE "C" NOT NULL,
    PRIMARY KEY (object, id)
);

-- What `backfill` asks of a running `follow`.
CREATE TABLE _sfmirror_request (
    object text NOT NULL,
    full_read boolean NOT NULL,
    allow_mass_delete boolean NOT NULL,
    PRIMARY KEY (object, full_read, allow_mass_delete)
);
