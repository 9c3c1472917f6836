/* A text file as a sequence of characters. */
#ifndef CHARACTERS_H
#define CHARACTERS_H

#include <tenzr/tenzr.h>

/* Gives "alphabet", the i32 code points that the file uses; "text", each character's
 * i32 place in that; and "checksum", a u32 that tells texts apart. The file must be UTF-8. A byte order mark
 * is dropped, and CRLF and CR become LF. On failure it says why, and exits. */
tz_set *characters_read(const char *path);
/* Prints code points as a line of UTF-8. */
void characters_print(const int32_t *points, int count);

#endif
