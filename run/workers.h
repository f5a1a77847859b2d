/* The threads that talk to the org for the engine: one for the subscription, one for what is urgent, and a few for
 * reads. They only fill a byte-bounded inbox; the caller's thread decodes and owns all state. */
#pragma once

#include "engine/engine.h"

typedef struct Workers Workers;

/* An Input, with what it lends. */
typedef struct {
    Input input;
    Err failure;
    StreamReply reply;
} WorkerAnswer;

Workers *workers_start(Org *org, const EngineOptions *options);

/* Ends whatever is under way, and waits for the threads. */
void workers_stop(Workers *workers);

/* Takes the request over. */
void workers_submit(Workers *workers, Request *request);

/* The next answer in one of the lanes, or NULL after `timeout`. */
WorkerAnswer *workers_receive(Workers *workers, unsigned lanes, Millis timeout);
void answer_free(WorkerAnswer *answer);
