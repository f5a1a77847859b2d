/* A build tool. Usage: sfmirror_generate man|completion|reference */
#include "packaging/generate.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/str.h"

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*generate)(void);
    } outputs[] = {{"man", generate_man_page}, {"completion", generate_completion}, {"reference", generate_reference}};

    for (size_t i = 0; argc == 2 && i < COUNT_OF(outputs); i++) {
        if (text_equal(argv[1], outputs[i].name)) {
            outputs[i].generate();
            return fflush(stdout) != 0 || ferror(stdout);
        }
    }
    fputs("usage: sfmirror_generate man|completion|reference\n", stderr);
    return 2;
}
