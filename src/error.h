// Failure messages.
#ifndef UF_ERROR_H
#define UF_ERROR_H

#include "unfleck/common.h"

// Writes the message, unless `error` is NULL, and returns `status`.
int uf_fail(UnfleckError *error, int status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
