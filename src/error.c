#include "error.h"

#include <stdarg.h>
#include <stdio.h>

int uf_fail(UnfleckError *error, int status, const char *format, ...) {
    if (error) {
        va_list arguments;
        va_start(arguments, format);
        (void)vsnprintf(error->message, sizeof(error->message), format, arguments);
        va_end(arguments);
    }
    return status;
}
