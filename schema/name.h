/* Salesforce's names and ids, and its rules for making one name from another. What passes the checks here can be
 * given a name in SQL by any Shape. */
#pragma once

#include "base/arena.h"
#include "base/err.h"

enum { API_NAME_MAX = 255, ID_LENGTH = 18, ID_SIZE = 19 };

/* With a number, ends the name of a retyped field's earlier column, and so may end no field's. */
#define OLD_COLUMN_MARK "__old"

/* An ASCII letter, then letters, digits and underscores, within API_NAME_MAX. */
bool name_is_api_name(Str name);

/* API names are case-blind, so a map of them is keyed by this: the name in lower case, terminated. */
Str name_folded(const char *name, Arena *arena);

/* Whether the name has a custom suffix, such as __c, __pc or __s. */
bool name_is_custom(const char *name);

/* Fail with ERR_INPUT for what is no API name, or would collide with the database's own tables (pg_*, sqlite_*), with
 * PostgreSQL's system columns (xmin and the like), or with a kept old column (*__old1). Ours all start with an
 * underscore, which no API name does. */
bool name_check_object(Str name, Err *err);
bool name_check_field(Str name, Err *err);

/* The parts of a person's name, and of an address or a location. In each, the first is one that all have. */
extern const StrList NAME_PARTS, PLACE_PARTS;

/* The SOQL name of a compound's part, by Salesforce's rules: BillingAddress and City give BillingCity, Name and
 * FirstName give FirstName, Spot__c and Latitude give Spot__Latitude__s, LastKnownLocation gives LastKnownLatitude. */
const char *name_flatten(Str compound, Str part, Arena *arena);

/* Account and AccountChangeEvent; Invoice__c and Invoice__ChangeEvent. name_object_of gives NULL for another name. */
const char *name_event_of(const char *object, Arena *arena);
const char *name_object_of(const char *event_name, Arena *arena);

/* With each run of underscores as one, which is how the Tooling API names a channel's members. */
const char *name_collapse_underscores(const char *name, Arena *arena);

/* Accepts 15 or 18 letters and digits, and writes the 18-character form. The checksum of an id that has one is taken
 * as it is. */
bool id_normalize(Str id, char out[ID_SIZE]);

/* Gives an 18-character id that has been put all in upper or lower case the capitals that its checksum records. */
void id_restore_case(char id[ID_SIZE]);
