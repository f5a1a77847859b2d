#include "monitor/probes.h"

/* A wait wakes at least once a minute. The rest is room for a starved or suspended host. */
#define LONGEST_UNRESPONSIVE MINUTES(5)
/* A standby reports after each try of the lock, twice a second. */
#define LONGEST_LOCK_TRY SECONDS(10)

const char *liveness_fault(WriterSigns signs)
{
    bool is_hung = time_earlier(signs.report_age, signs.check_age) > LONGEST_UNRESPONSIVE;
    return is_hung ? "the writer has neither worked nor waited for 5 minutes" : NULL;
}

const char *readiness_fault(WriterSigns signs)
{
    switch (signs.role) {
    case ROLE_WRITER:
        return NULL;
    case ROLE_STANDBY:
        return signs.report_age > LONGEST_LOCK_TRY ? "the target does not answer" : NULL;
    case ROLE_STARTING:
        return "the target has not been reached yet";
    case ROLE_TARGET_DOWN:
        return "the target is down";
    case ROLE_ENDING:
        break;
    }
    return "the run is ending";
}
