/* A real sink behind a switch that makes a chosen call fail, and a hook that sees every commit. */
#pragma once

#include "sinks/sink.h"

typedef struct {
    Sink sink; /* what the engine is given */
    Sink *real;
    bool is_postgres;
    long calls;
    long fail_at;       /* the number of the call that fails, from 1; 0 for none */
    bool commit_lands;  /* a commit that is to fail happens first */
    bool failed_commit; /* the call that failed was one */
    int blocked_ddl;    /* so many changes to a table's columns find it locked */
    int swallowed;      /* so many calls to write say that they did, as a trigger might, and write nothing */
    TableRules rules;
    void (*after_commit)(void *context);
    void *context;
} SimSink;

/* A new mirror: in PostgreSQL if `url` is given, and otherwise in SQLite's memory. False if it cannot be opened. */
bool sim_sink_open(SimSink *sink, const char *url, Err *err);
void sim_sink_close(SimSink *sink);
