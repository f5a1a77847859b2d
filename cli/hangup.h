/* SIGHUP, which asks a `follow` to read its settings again. Any other command is ended by it, as usual. */
#pragma once

#include "base/cancel.h"

/* Catches the signal from the first call on, and gives the flag that it raises, which is never freed. */
Cancel *hangup_catch(void);
