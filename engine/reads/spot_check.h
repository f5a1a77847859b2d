/* Finds what neither an event nor a stamp announces, such as a field that was replaced by another of the same name. A
 * spot check is a read of a sample of whole rows. It writes none of them, so it tears no transaction: each column that
 * differs is loaded again. Only rows whose every change should have arrived are compared, so one that is on its way
 * causes no load. */
#pragma once

#include "engine/reads/read_fields.h"

/* Whether the object's first read is a spot check that cannot start, because its rows are not chosen yet. */
bool spot_check_is_choosing(const Object *object);

/* False while any object is catching up, since the deletes that it finds tell which rows to choose. */
bool spot_check_may_choose(const Mirror *mirror);

/* Takes one short step of choosing, inside a transaction. A check that has no row to compare is finished. */
bool spot_check_choose(Mirror *mirror, Object *object, Err *err);

/* The ids for the request of the object's first read, copied to the arena; none unless that is a spot check. */
StrList spot_check_ids(const Object *object, Arena *arena);

/* Compares a page of the running spot check with the table, inside a transaction. */
bool spot_check_page(Mirror *mirror, Object *object, const ReadPage *page, Arena *scratch, Err *err);
