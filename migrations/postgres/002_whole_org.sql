-- What the writer has found that `status` must show. `object` and `subject` are '' where they do not apply.
CREATE TABLE _sfmirror_notice (
    code text NOT NULL,
    object text NOT NULL,
    subject text NOT NULL,
    severity text NOT NULL, -- warning or problem
    message text NOT NULL,
    hint text NOT NULL,
    since timestamptz NOT NULL,
    PRIMARY KEY (code, object, subject)
);
-- A monitor's role is granted the bookkeeping table by table, and must not go blind at an upgrade. Notices hold no
-- record contents, and reading them still takes USAGE on the schema.
GRANT SELECT ON _sfmirror_notice TO PUBLIC;

-- The inputs that apply has committed whole, so that it knows one that comes again.
CREATE TABLE _sfmirror_applied (
    digest text PRIMARY KEY,
    applied_at timestamptz NOT NULL
);

-- The monthly entitlement of events, where the org has one.
ALTER TABLE _sfmirror_checkpoint ADD COLUMN monthly_events_used bigint NOT NULL DEFAULT 0;
ALTER TABLE _sfmirror_checkpoint ADD COLUMN monthly_events_max bigint NOT NULL DEFAULT 0;

-- Every record has a value for the field.
ALTER TABLE _sfmirror_column ADD COLUMN required boolean NOT NULL DEFAULT false;

-- How the mirror stood, a row a minute for seven days, for charts.
CREATE TABLE _sfmirror_sample (
    sampled_at timestamptz PRIMARY KEY,
    lag_ms bigint,
    events bigint NOT NULL,
    transactions bigint NOT NULL,
    rows_read bigint NOT NULL,
    api_used bigint NOT NULL,
    api_max bigint NOT NULL,
    events_used bigint NOT NULL,
    events_max bigint NOT NULL,
    problems bigint NOT NULL,
    warnings bigint NOT NULL
);

-- How tables and columns are named and typed. NULL until the first run has stored its settings.
ALTER TABLE _sfmirror_writer ADD COLUMN shape text;
UPDATE _sfmirror_writer SET shape = 'sfmirror';

-- Of a text field, in characters; 0 if it is not known.
ALTER TABLE _sfmirror_column ADD COLUMN length integer NOT NULL DEFAULT 0;

-- The fingerprint of the key that the column's values are hashed with; NULL if they are in the clear.
ALTER TABLE _sfmirror_column ADD COLUMN hashed_with text;

ALTER TABLE _sfmirror_object ADD COLUMN key_prefix text;
ALTER TABLE _sfmirror_object ADD COLUMN erased bigint NOT NULL DEFAULT 0;
-- When a record was last erased from the table, or a column cleared.
ALTER TABLE _sfmirror_object ADD COLUMN purged_at timestamptz;

-- The records that are never to be stored again.
CREATE TABLE _sfmirror_erased (
    object text NOT NULL,
    id text COLLATE "C" NOT NULL,
    erased_at timestamptz NOT NULL,
    PRIMARY KEY (object, id)
);

-- What `erase` asks of a running writer, which removes each row when it is done, or says why it cannot be.
CREATE TABLE _sfmirror_erase_request (
    id text COLLATE "C" PRIMARY KEY,
    object text NOT NULL,
    action text NOT NULL, -- erase or undo
    refusal text
);

-- How each lake's last publish went. Only `status` and the metrics read it.
CREATE TABLE _sfmirror_lake (
    lake text PRIMARY KEY,
    snapshot_at timestamptz, -- when the last publish that succeeded looked at the mirror
    last_error text
);
GRANT SELECT ON _sfmirror_lake TO PUBLIC;

-- What the last verify of each object found.
CREATE TABLE _sfmirror_verification (
    object text PRIMARY KEY,
    verified_at timestamptz NOT NULL,
    ok boolean NOT NULL,
    repaired boolean NOT NULL,
    org_rows bigint NOT NULL,
    mirror_rows bigint NOT NULL,
    missing bigint NOT NULL,
    extra bigint NOT NULL,
    different bigint NOT NULL,
    stale bigint NOT NULL,
    pending bigint NOT NULL,
    problem text,
    examples text NOT NULL, -- as in verify --json
    loaded_at timestamptz -- the object's at that time
);

-- The objects that have a versions table.
CREATE TABLE _sfmirror_history (
    object text NOT NULL PRIMARY KEY,
    table_name text NOT NULL,
    table_identity text,
    state text NOT NULL, -- on or off
    lagging_until timestamptz
);

-- The rows that wait for their next version, because they may not be a state that the record had.
CREATE TABLE _sfmirror_doubt (
    object text NOT NULL,
    id text COLLATE "C" NOT NULL,
    state text NOT NULL, -- true_state, mixed or lacking
    ahead_until timestamptz, -- events committed until then may be older than the row
    has_left boolean NOT NULL,
    PRIMARY KEY (object, id)
);
-- For a monitor's role, as with the notices.
GRANT SELECT ON _sfmirror_history TO PUBLIC;
GRANT SELECT (object) ON _sfmirror_doubt TO PUBLIC;

-- The object's condition in `where`; and whether it has changed since the last finished load.
ALTER TABLE _sfmirror_object ADD COLUMN row_filter text;
ALTER TABLE _sfmirror_object ADD COLUMN row_filter_is_new boolean NOT NULL DEFAULT false;

-- The catalogue, from each object's describe.
ALTER TABLE _sfmirror_object ADD COLUMN label text;
ALTER TABLE _sfmirror_column ADD COLUMN help text;
ALTER TABLE _sfmirror_column ADD COLUMN reference_to text;
ALTER TABLE _sfmirror_column ADD COLUMN formula text;
CREATE TABLE _sfmirror_picklist (
    object text NOT NULL,
    field text NOT NULL,
    value text NOT NULL,
    label text,
    active boolean NOT NULL,
    position integer NOT NULL, -- from 1
    PRIMARY KEY (object, field, position)
);
