/* The caller's memory as a tensor. */
#ifndef GRAPH_VIEW_H
#define GRAPH_VIEW_H

#include "graph/tensor.h"

/* What a caller lent. */
typedef struct loan {
    const void *data;
    tz_dims strides;
    void *user;
    void (*release)(void *user);
} loan;

/* The lender of the view's buffer. */
typedef struct view {
    object header;
    loan lent;
} view;

#endif
