/* Reads Fashion-MNIST (Xiao, Rasul and Vollgraf, 2017) from its IDX files, compressed or not. */
#ifndef FASHION_DATA_H
#define FASHION_DATA_H

#include <tenzr/tenzr.h>

enum { SIDE = 28, PIXELS = SIDE * SIDE, CLASSES = 10 };

#define DEBIAN_FOLDER "/usr/share/datasets/fashion-mnist"

/* Puts "images", u8[N, PIXELS], and "labels", u8[N], in `out`. `part` is "train" or "t10k". On failure it
 * says why on standard error, and returns false. */
bool fashion_read(const char *folder, const char *part, tz_set *out);

#endif
