/* Releases pages. */
#include "salesforce/read/page.h"

#include <stdlib.h>

void read_page_free(ReadPage *page)
{
    if (!page)
        return;
    arena_free(&page->arena);
    free(page);
}
