#include "base/text/name_list.h"

void name_list_add(NameList *list, const char *name)
{
    if (list->count++ < NAME_LIST_SHOWN)
        buf_printf(&list->shown, "%s%s", list->count > 1 ? ", " : "", name);
}

const char *name_list_text(NameList *list)
{
    if (list->count <= NAME_LIST_SHOWN)
        return buf_text(&list->shown);
    list->text.len = 0;
    buf_printf(&list->text, "%s and %zu more", buf_text(&list->shown), list->count - NAME_LIST_SHOWN);
    return buf_text(&list->text);
}

void name_list_free(NameList *list)
{
    buf_free(&list->shown);
    buf_free(&list->text);
    list->count = 0;
}
