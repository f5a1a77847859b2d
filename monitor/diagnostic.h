/* One problem or warning of `status`. Its texts are borrowed. */
#pragma once

typedef struct {
    const char *code;   /* stable, for scripts */
    const char *object; /* may be NULL */
    const char *message, *hint;
} Diagnostic;
