/* The bookkeeping that says where a mirror stands. */
#pragma once

#include "state/checkpoint.h"
#include "state/object.h"
#include "state/schema_log.h"
#include "state/writer.h"
