/* Which release this is. A program built with one release runs with any later one of the same major. */
#ifndef TENZR_VERSION_H
#define TENZR_VERSION_H

#include "types.h"

/* Of these headers. The build reads them from here. */
#define TZ_VERSION_MAJOR 1
#define TZ_VERSION_MINOR 0
#define TZ_VERSION_PATCH 0

/* "MAJOR.MINOR.PATCH" of the library that is linked. The text is static. */
TZ_API const char *tz_version(void);

#endif
