/* Lists of names for people, which stay short however many names there are. */
#pragma once

#include "base/buf.h"

enum { NAME_LIST_SHOWN = 8 };

/* A zeroed NameList is empty. */
typedef struct {
    Buf shown, text;
    size_t count;
} NameList;

void name_list_add(NameList *list, const char *name);

/* "A, B, C"; past NAME_LIST_SHOWN, the first of them and "and 292 more". Valid until the list next changes. */
const char *name_list_text(NameList *list);
void name_list_free(NameList *list);
