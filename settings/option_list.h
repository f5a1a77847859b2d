/* Every setting, and every flag of a command. To add one, add a line here and read settings->NAME where it is needed;
 * settings.c hands values on to the layers below. The line gives it a member of Settings, a key, a flag, a variable and
 * its place in --help and the manuals. Build the target `reference` to renew docs/settings.md.
 *
 * OPTION(name, kind, placeholder, more members of Option): see options.h. In the texts, `backquotes` mark what is
 * typed. This file is included once for each use, with OPTION defined to suit. */

/* clang-format off */
OPTION(target, PATH, "TARGET", .heading = "Target", .fallback = "mirror.db", .has_file_form = true,
       .check = check_target,
       .help = "A SQLite file, or a `postgresql://` or `postgres://` URL. PostgreSQL must be 15 or later; libpq's "
               "variables and files apply.")
OPTION(db_schema, TEXT, "NAME", .fallback = "salesforce",
       .help = "The PostgreSQL schema that holds the mirror.")
OPTION(shape, CHOICE, "sfmirror|fivetran|heroku", .unset_means = "the mirror's own; for a new one, sfmirror",
       .example = "fivetran",
       .help = "Whose names and types the tables have: sfmirror's, Fivetran's or Heroku Connect's. It is fixed when "
               "the mirror is made. `heroku` needs PostgreSQL.")

OPTION(url, TEXT, "URL", .check = check_word, .heading = "Login", .example = "https://acme.my.salesforce.com",
       .help = "The org's My Domain URL.")
OPTION(client_id, TEXT, "KEY", .check = check_word,
       .help = "The app's consumer key, for `login` and for the client credentials and JWT bearer logins.")
OPTION(client_secret, TEXT, "SECRET", .secret = true, .has_file_form = true,
       .help = "The app's consumer secret, for the client credentials login, and for `login` if the app demands it.")
OPTION(username, TEXT, "USER", .check = check_word, .example = "mirror@example.com",
       .help = "The user of the JWT bearer login.")
OPTION(jwt_key_file, PATH, "FILE",
       .help = "The private key, in PEM, that signs the JWT.")
OPTION(jwt_audience, TEXT, "URL", .check = check_word, .example = "https://test.salesforce.com",
       .help = "The JWT's audience, if the one chosen from `url` is refused.")
OPTION(access_token, TEXT, "TOKEN", .secret = true, .has_file_form = true,
       .help = "A ready access token. It cannot be renewed.")
OPTION(token_command, TEXT, "COMMAND", .example = "sf org auth show-access-token --json",
       .help = "A shell command that prints a fresh token, bare or as the `sf` CLI's JSON.")
OPTION(sf_org, TEXT, "ALIAS", .example = "acme",
       .help = "An alias or username of the `sf` CLI, which then gives the URL and fresh tokens.")
OPTION(login_file, PATH, "FILE", .unset_means = "sfmirror.login, beside the settings file",
       .help = "Where `login` stores a person's login. It is used when no other way to log in is set.")

OPTION(objects, LIST, "OBJECTS", .heading = "What is mirrored", .unset_means = "all that the channel carries",
       .example = "Account, Case", .check = option_check_object_glob,
       .help = "The objects to mirror: API names, and case-blind globs such as `*`, `*__c` or `Opportunity*`.")
OPTION(exclude_objects, LIST, "OBJECTS", .example = "Payroll__c, pkg__*", .check = option_check_object_glob,
       .help = "Objects never to mirror, in the same form. It beats `objects`, `poll` and the channel.")
OPTION(poll, LIST, "OBJECTS", .example = "Task", .check = option_check_object,
       .help = "Objects to poll although they have Change Data Capture. Those without it are always polled.")
OPTION(include, LIST, "PATTERNS", .unset_means = "every field", .example = "Case.Status, Case.*Date",
       .check = pattern_check,
       .help = "Fields to mirror, as case-blind `Object.Field` globs. It limits only the objects that it names.")
OPTION(exclude, LIST, "PATTERNS", .example = "Contact.Birthdate, *.SSN__c", .check = pattern_check,
       .help = "Fields never to store, in the same form. A compound covers its parts, a part covers the "
               "text that joins it, and `exclude` beats `include`.")
OPTION(where, CONDITIONS, "CONDITIONS", .example = "Account(BillingCountry = 'DE'), Case(IsClosed = false)",
       .help = "A SOQL condition by object. Only the records that the org says match it are stored.")
OPTION(hash, LIST, "PATTERNS", .check = hashing_check_pattern,
       .help = "Fields to store as a keyed hash, in the same form. Equal values hash alike, so they still join. "
               "It needs `hash_key`.")
OPTION(hash_key, TEXT, "KEY", .secret = true, .has_file_form = true, .check = hashing_check_key,
       .help = "The key of those hashes: at least 16 bytes.")
OPTION(index, LIST, "PATTERNS", .example = "*._synced_at, Case.AccountId", .check = pattern_check,
       .help = "Columns to index, in the same form.")
OPTION(history, LIST, "OBJECTS", .example = "Opportunity, Case", .check = option_check_object_glob,
       .help = "Objects whose every version is kept, in `TABLE__versions`: API names and globs.")
OPTION(history_keep, DURATION, "DURATION", .unset_means = "for ever", .example = "730d", .must_be_positive = true,
       .help = "Versions that ended longer ago than this are removed.")
OPTION(deletes, CHOICE, "hard|soft", .unset_means = "hard; with the fivetran shape, soft", .example = "soft",
       .help = "`hard` removes a deleted record's row; `soft` keeps it, with `isdeleted` true.")
OPTION(soft_delete_keep, DURATION, "DURATION", .unset_means = "for ever", .example = "90d", .must_be_positive = true,
       .help = "Under soft deletes, a row is removed once its record has been deleted for this long.")

OPTION(channel, TEXT, "CHANNEL", .check = check_word, .heading = "Connection", .fallback = "/data/ChangeEvents",
       .help = "The channel to follow: the standard one, an object's (`/data/AccountChangeEvent`) or a custom one "
               "(`/data/Sales__chn`).")
OPTION(transport, CHOICE, "pubsub|cometd", .fallback = "pubsub",
       .help = "`pubsub` is the Pub/Sub API, over gRPC; `cometd` is the Streaming API, over HTTPS.")
OPTION(pubsub_url, TEXT, "URL", .check = check_word, .unset_means = "https://api.pubsub.salesforce.com",
       .help = "The Pub/Sub API's address. It must be set when `url` is a loopback address.")
OPTION(api_version, TEXT, "VERSION", .check = check_word, .unset_means = "the org's newest", .example = "62.0",
       .help = "The version of Salesforce's API to use.")
OPTION(ca_file, PATH, "FILE", .unset_means = "the system's",
       .help = "The certificates to trust, in PEM. They are always verified, and `http://` is for loopback only.")
OPTION(api_reserve, SHARE, "PERCENT", .fallback = "20%",
       .help = "The share of the org's daily API calls to leave for others. Under it, reads wait.")
OPTION(event_reserve, SHARE, "PERCENT", .fallback = "10%",
       .help = "The share of the org's daily event deliveries to leave for others. Under it, objects are polled.")

OPTION(lake, PATH, "LAKE", .heading = "Lake", .example = "s3://warehouse/salesforce",
       .help = "Where `publish` keeps a Delta table for each mirrored one: a folder, or `s3://BUCKET/PREFIX`. S3 takes "
               "`AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY`, `AWS_SESSION_TOKEN`, `AWS_REGION` and "
               "`AWS_ENDPOINT_URL`.")
OPTION(lake_deletion_vectors, CHOICE, "false|true", .fallback = "false",
       .help = "`true` marks changed rows instead of rewriting their files. It is faster, but not every reader can "
               "open such a table.")
OPTION(lake_keep, DURATION, "DURATION", .fallback = "7d",
       .help = "How long replaced files stay, for running queries and time travel.")
OPTION(lake_file_rows, TEXT, "ROWS", .fallback = "250000", .check = check_file_rows,
       .help = "The rows in one data file, from 10 to 1000000. Fewer make a change cheaper, and a query slower.")

OPTION(metrics, TEXT, "ADDRESS", .heading = "Monitoring", .unset_means = "off", .example = "127.0.0.1:9464",
       .check = check_address,
       .help = "Where `follow` serves its health page, `/metrics` and the probes: `HOST:PORT`, or `:PORT` or `PORT` "
               "for loopback.")
OPTION(alert_url, TEXT, "URL", .secret = true, .has_file_form = true, .check = alert_url_check,
       .help = "Where `follow` posts each problem's start and end, as JSON that suits a Slack webhook.")
OPTION(alert_after, DURATION, "DURATION", .fallback = "30s",
       .help = "How long a problem must have lasted, or been gone, before that is posted.")
OPTION(log_level, CHOICE, "debug|info|warn|error", .fallback = "info",
       .help = "The least severe entries to log.")
OPTION(log_format, CHOICE, "text|json", .fallback = "text",
       .help = "The form of the log on standard error.")
OPTION(core_dumps, CHOICE, "off|on", .fallback = "off",
       .help = "Whether a crash may leave a core file, within `ulimit -c`. It would hold secrets and records.")

OPTION(ui_token, TEXT, "TOKEN", .heading = "Web page", .secret = true, .has_file_form = true,
       .unset_means = "a fresh one at each start",
       .help = "The token that lets a browser or a script into `ui`.")
OPTION(ui_host, TEXT, "NAME", .check = check_host_name, .example = "mirror.example.com",
       .help = "One more host name that `ui` answers to, such as a proxy's.")

OPTION(settle, DURATION, "DURATION", .heading = "Tuning", .fallback = "1s",
       .help = "How long the stream must be quiet before its last transaction counts as whole.")
OPTION(audit_every, DURATION, "DURATION", .fallback = "15m", .must_be_positive = true,
       .help = "How often to look for changes that no event announced.")
OPTION(audit_delay, DURATION, "DURATION", .fallback = "10m",
       .help = "How far an audit stays behind the stream, to allow for slow transactions in the org.")
OPTION(poll_every, INTERVALS, "INTERVALS", .fallback = "5m", .must_be_positive = true,
       .help = "How often a polled object is read. Names and globs get intervals of their own, the first match "
               "winning: `5m, Task=1m, *History=6h`.")
OPTION(refresh_every, DURATION, "DURATION", .fallback = "24h", .must_be_positive = true,
       .help = "How often to read the fields that events do not keep current, such as formulas.")
OPTION(stall_after, DURATION, "DURATION", .fallback = "5m", .must_be_positive = true,
       .help = "A connection that is silent for this long has failed, and is made again.")

OPTION(until_idle, DURATION, "DURATION", .commands = OF(FOLLOW) | OF(TAIL),
       .help = "Exit once no work is due and no event has come for this long.")
OPTION(from, TEXT, "POSITION", .commands = OF(FOLLOW) | OF(TAIL), .unset_means = "latest",
       .help = "Where a first start begins: `latest`, `earliest`, or after a replay id.")
OPTION(no_backfill, SWITCH, NULL, .commands = OF(FOLLOW),
       .help = "Stream without loading. An object that was never loaded is `partial`.")
OPTION(standby, SWITCH, NULL, .commands = OF(FOLLOW),
       .help = "If another writer holds the mirror, wait and take over when it goes.")
OPTION(full, SWITCH, NULL, .commands = OF(BACKFILL) | OF(PUBLISH),
       .help = "Do everything again: `backfill` reads all rows, in place, and `publish` rewrites all files.")
OPTION(every, DURATION, "DURATION", .commands = OF(PUBLISH), .must_be_positive = true,
       .help = "Keep going, and publish this often.")
OPTION(verify, SWITCH, NULL, .commands = OF(PUBLISH),
       .help = "Compare the lake with the mirror, write nothing, and exit 1 if they differ.")
OPTION(print_sql, CHOICE, "trino|databricks|snowflake|duckdb", .commands = OF(PUBLISH),
       .help = "Print the SQL that registers the tables with that engine, and write nothing.")
OPTION(new_org, TEXT, "ORG_ID", .commands = OF(BACKFILL), .check = check_org_id,
       .help = "Move the mirror to this org, as after a sandbox refresh: forget positions, reload in place and remove "
               "absent rows.")
OPTION(adopt, SWITCH, NULL, .commands = OF(BACKFILL) | OF(CHECK),
       .help = "Take over, in place, the tables that Fivetran or Heroku Connect left. `check` only tells if they fit.")
OPTION(from_heroku, PATH, "FILE", .commands = OF(INIT),
       .help = "Fill in the settings that match a configuration exported from Heroku Connect, of up to 4 MiB.")
OPTION(schemas, PATH, "DIR", .commands = OF(APPLY),
       .help = "A folder of Avro schemas (`.avsc`) and describes (`.json`).")
OPTION(skip_bad, SWITCH, NULL, .commands = OF(APPLY),
       .help = "Set bad events aside in `_sfmirror_rejected`, count them and go on.")
OPTION(json, SWITCH, NULL, .commands = OF(OBJECTS) | OF(STATUS) | OF(VERIFY) | OF(CHECK) | OF(PUBLISH),
       .help = "Print the result as JSON.")
OPTION(all, SWITCH, NULL, .commands = OF(STATUS),
       .help = "List every object and finding, and group nothing.")
OPTION(send_alert, SWITCH, NULL, .commands = OF(CHECK),
       .help = "Also post a test to `alert_url`.")
OPTION(format, CHOICE, "dbt|json", .commands = OF(CATALOG), .fallback = "dbt",
       .help = "`dbt` is a `sources.yml`, with descriptions, freshness and tests for the keys.")
OPTION(max_lag, DURATION, "DURATION", .commands = OF(STATUS),
       .help = "Count more lag than this, or an unknown lag, as a problem.")
OPTION(repair, SWITCH, NULL, .commands = OF(VERIFY),
       .help = "Mend what differs, and exit 0 if that worked. While a `follow` runs, the work is queued for it.")
OPTION(wait, SWITCH, NULL, .commands = OF(BACKFILL) | OF(VERIFY),
       .help = "If the work is queued for a running `follow`, wait for it, and exit as it ended.")
OPTION(record, SWITCH, NULL, .commands = OF(VERIFY),
       .help = "Store the result in `_sfmirror_verification`, where the web page shows it. `--repair` does so too.")
OPTION(allow_mass_delete, SWITCH, NULL, .commands = OF(FOLLOW) | OF(BACKFILL) | OF(APPLY) | OF(VERIFY),
       .help = "Go on although much of a table would be removed, or `deletes` has changed from `soft` to `hard`.")
OPTION(clear_excluded, SWITCH, NULL, .commands = OF(FOLLOW) | OF(BACKFILL) | OF(APPLY),
       .help = "Clear the stored values of fields that are now excluded or hashed, or that have another `hash_key`.")
OPTION(listen, TEXT, "ADDRESS", .commands = OF(UI), .fallback = "127.0.0.1:8765", .check = check_address,
       .help = "Where to serve the page: `HOST:PORT`, or `PORT` for loopback. Any other host needs `ui_token`.")
OPTION(undo, SWITCH, NULL, .commands = OF(ERASE),
       .help = "Let erased records back, and queue them to be read from the org.")
OPTION(no_browser, SWITCH, NULL, .commands = OF(UI) | OF(LOGIN),
       .help = "Print the address to open, but do not start a browser.")
OPTION(port, TEXT, "PORT", .commands = OF(LOGIN), .fallback = "1717", .check = check_port,
       .help = "The port of the app's callback URL, `http://localhost:PORT/OauthRedirect`.")
OPTION(config, PATH, "FILE", .commands = OF_ALL,
       .unset_means = "./sfmirror.ini, else /etc/sfmirror/sfmirror.ini",
       .help = "The settings file. `SFMIRROR_CONFIG` names it too.")
/* clang-format on */
