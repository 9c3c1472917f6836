#include "tenzr/version.h"

#define QUOTED(text) #text
#define DIGITS(macro) QUOTED(macro)

const char *tz_version(void) {
    return DIGITS(TZ_VERSION_MAJOR) "." DIGITS(TZ_VERSION_MINOR) "." DIGITS(TZ_VERSION_PATCH);
}
