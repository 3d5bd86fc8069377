// What the command says on stderr, and how its functions fail.
#ifndef CLI_MESSAGE_H
#define CLI_MESSAGE_H

#include <stdio.h>

#include "unfleck/common.h"

// Functions that return int give 0, or this with a message; readers also give UNFLECK_END.
enum { FAILED = UNFLECK_ERR_SOURCE };

#ifdef __MINGW32__
#define PRINTF_LIKE(index) __attribute__((format(gnu_printf, index, (index) + 1)))
#else
#define PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1)))
#endif

void set_error(UnfleckError *error, const char *format, ...) PRINTF_LIKE(2);

// Writes the message and gives FAILED. The arguments may include the old message.
#define fail(...) (set_error(__VA_ARGS__), FAILED)
#define out_of_memory(error) fail(error, "out of memory")

// Prints one line. Thread-safe, and control characters from file names and tags are disarmed.
void say(const char *format, ...) PRINTF_LIKE(1);

// Shows a line that the next one replaces, on a terminal.
void show_status(const char *text);

// Adds to the string in `text`, as far as it fits.
void append(char *text, size_t size, const char *format, ...) PRINTF_LIKE(3);

#endif
