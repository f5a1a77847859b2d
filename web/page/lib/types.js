// The API's documents, as far as the page reads them. Times are ISO 8601 texts.

/**
 * @typedef {{code: string, message: string, hint: string | null}} Fault
 * @typedef {Fault & {object: string | null}} Diagnostic
 * @typedef {"good" | "warn" | "bad" | "busy" | "quiet"} Tone
 *
 * @typedef {object} Job
 * @property {number} id
 * @property {string} kind
 * @property {"running" | "done" | "failed" | "cancelled"} state
 * @property {string} started_at
 * @property {string | null} ended_at
 * @property {string | null} step
 * @property {number} done
 * @property {number | null} total
 * @property {Fault | null} error
 * @property {any} [result]
 *
 * @typedef {object} WriterState
 * @property {"stopped" | "running" | "stopping" | "died"} state
 * @property {number | null} pid
 * @property {string | null} started_at
 * @property {string | null} ended_at
 * @property {number | null} exit_status
 * @property {{message: string, hint: string | null} | null} last_words
 * @property {LogEntry | null} last_entry
 *
 * @typedef {{time: string, level: string, message: string, hint: string | null}} LogEntry
 * @typedef {WriterState & {log: LogEntry[], service: {command: string, unit: string, variables: string[]}}} Writer
 *
 * @typedef {object} Site
 * @property {string} version
 * @property {string} now
 * @property {{file: string, file_exists: boolean, has_org: boolean, target: string?, error: Fault?}} settings
 * @property {WriterState} writer
 * @property {Job[]} jobs
 *
 * @typedef {object} ObjectStatus
 * @property {string} object
 * @property {string} table_name
 * @property {"stream" | "poll"} mode
 * @property {string} state
 * @property {number} row_count
 * @property {number | null} lag_seconds
 * @property {string | null} loaded_at
 * @property {string | null} reading
 * @property {number | null} rows_read
 * @property {number | null} rows_total
 *
 * @typedef {object} Status
 * @property {boolean} ok
 * @property {string} state
 * @property {string | null} org_id
 * @property {number | null} lag_seconds
 * @property {boolean} writer_alive
 * @property {string | null} command
 * @property {string | null} holder
 * @property {string | null} heartbeat_at
 * @property {string | null} applied_at
 * @property {number} events
 * @property {number} rejections_unresolved
 * @property {ObjectStatus[]} objects
 * @property {Diagnostic[]} problems
 * @property {Diagnostic[]} warnings
 *
 * @typedef {object} Verification
 * @property {string} object
 * @property {string} verified_at
 * @property {string | null} loaded_at The object's, at that time.
 * @property {boolean} ok
 * @property {boolean} repaired
 * @property {number} org_rows
 * @property {number} mirror_rows
 * @property {number} missing
 * @property {number} extra
 * @property {number} different
 * @property {number} stale
 * @property {number} pending
 * @property {string | null} problem
 * @property {Array<{finding: string, id: string, fields: string[]}>} examples
 *
 * @typedef {ObjectStatus & {verification?: Verification}} VerifiedObject
 *
 * @typedef {{check: string, result: "ok" | "warning" | "failed" | "skipped", message: string, fix: string?}} Check
 * @typedef {{ok: boolean, checks: Check[]}} Checks
 */

export {};
