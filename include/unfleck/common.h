/** Status codes and error messages. */
#ifndef UNFLECK_COMMON_H
#define UNFLECK_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifndef UNFLECK_API
#ifdef _WIN32
#define UNFLECK_API
#else
#define UNFLECK_API __attribute__((visibility("default")))
#endif
#endif

/** Functions that return int give 0 or one of these, unless they say otherwise. */
typedef enum UnfleckStatus {
    UNFLECK_OK = 0,
    UNFLECK_AGAIN = -1,        ///< No failure: push or pull first.
    UNFLECK_END = -2,          ///< No failure: the stream is over.
    UNFLECK_ERR_ARGUMENT = -3, ///< A bad option, format, picture or order of calls.
    UNFLECK_ERR_MEMORY = -4,   ///< Host or device memory ran out.
    UNFLECK_ERR_DEVICE = -5,   ///< No such device, or its driver failed.
    UNFLECK_ERR_SOURCE = -6,   ///< For an UnfleckSource to report a failed read.
} UnfleckStatus;

/** Receives the cause of a failure. Every function that takes one also accepts NULL. */
typedef struct UnfleckError {
    char message[512];
} UnfleckError;

#endif
