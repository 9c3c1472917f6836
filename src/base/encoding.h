/* Users' text, as editors and shells save it. */
#ifndef BASE_ENCODING_H
#define BASE_ENCODING_H

#include "base/text.h"

bool begins_with(byte_span source, const char *prefix);
bool is_utf16(byte_span source);
/* The bytes of the character that `string` begins with, or 0 if that is a control character or not UTF-8. */
int printable_length(const char *string);
/* UTF-8 without a byte-order mark, from UTF-8 or from UTF-16 with one. It may be part of `source`. */
byte_span source_decode(arena *owner, const char *file, byte_span source);

#endif
