/* The files that the build makes from the catalog of settings and commands. Each is printed to standard output. */
#pragma once

void generate_man_page(void);
void generate_completion(void);

/* The tables of docs/settings.md. */
void generate_reference(void);
