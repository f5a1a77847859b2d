/* What the log says of reads. Polls and audits show only when debugging. A small mirror has a line for the start and
 * the end of any other read; one of many objects has them for long reads, and one line for all the rest once they are
 * over. */
#pragma once

#include "engine/mirror.h"

void read_log_start(const Mirror *mirror, const ReadTask *task);
void read_log_finish(Mirror *mirror, const ReadTask *task);

/* Call it at each tick. */
void read_log_sum_up(Mirror *mirror);
