/* Makes libcurl and OpenSSL run out of memory as the rest of the program does. Left to themselves they would go on
 * without an option or a header, or call a good address or certificate bad. */
#pragma once

/* Before either is used, and before any thread starts. */
void libraries_start(void);
