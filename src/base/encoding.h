/* Source text, as editors and shells save it. */
#ifndef BASE_ENCODING_H
#define BASE_ENCODING_H

#include "base/text.h"

bool begins_with(byte_span source, const char *prefix);
/* UTF-8 without a byte-order mark, from UTF-8 or from UTF-16 with one. It may be part of `source`. */
byte_span source_decode(arena *owner, const char *file, byte_span source);

#endif
