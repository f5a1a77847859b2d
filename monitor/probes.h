/* What /livez and /readyz say, as functions with no I/O of what the writer's thread has shown of itself. */
#pragma once

#include "base/time/timestamp.h"

typedef enum {
    ROLE_STARTING,
    ROLE_STANDBY,     /* it has reached the target, and another holds the lock */
    ROLE_WRITER,      /* it holds the lock */
    ROLE_TARGET_DOWN, /* it waits for the target, as a writer or a standby */
    ROLE_ENDING,
} Role;

typedef struct {
    Role role;
    Millis report_age; /* since it last said so */
    Millis check_age;  /* since it last looked for a request to stop, as it does in its work and in every wait */
} WriterSigns;

/* Each gives the reason for a 503, as a constant text; or NULL. */
const char *liveness_fault(WriterSigns signs);
const char *readiness_fault(WriterSigns signs);
