/* `check --send-alert`. */
#pragma once

#include "check/checker.h"

/* Posts a test to alert_url, if that was asked for. */
void check_alert(Checker *checker);
