/* A growing array of cells. */
#include "sinks/cells.h"

#include <stdlib.h>

void cells_add(Cells *cells, const char *cell)
{
    cells->result.cells = xgrow(cells->result.cells, &cells->capacity, cells->count + 1, sizeof(char *));
    cells->result.cells[cells->count++] = cell;
}

void cells_finish(Cells *cells, QueryResult *out)
{
    if (out) {
        *out = cells->result;
        out->cells = arena_alloc(cells->arena, cells->count * sizeof(char *));
        if (cells->count > 0)
            memcpy(out->cells, cells->result.cells, cells->count * sizeof(char *));
    }
    free(cells->result.cells);
}
