/* Checks of the way to the org: settings, login, the API, the allowances and a trial subscription. None writes to it.
 */
#pragma once

#include "check/checker.h"

/* In this order. Each needs the stage that the one before reaches, and reaches the next unless it fails. */
void check_settings(Checker *checker);
void check_login(Checker *checker);
void check_api(Checker *checker);

/* From REACHED_API. The trial starts at the newest event, and lasts a few seconds at most. */
void check_subscription(Checker *checker);
void check_allowances(Checker *checker);
