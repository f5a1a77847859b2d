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
