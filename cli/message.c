#include "message.h"

#include <pthread.h>
#include <stdarg.h>
#include <string.h>

static pthread_mutex_t stderr_lock = PTHREAD_MUTEX_INITIALIZER;
static int status_length;

void set_error(UnfleckError *error, const char *format, ...) {
    UnfleckError fresh;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(fresh.message, sizeof(fresh.message), format, arguments);
    va_end(arguments);
    *error = fresh;
}

void say(const char *format, ...) {
    char line[8192];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof(line), format, arguments);
    va_end(arguments);
    for (char *c = line; *c; c++)
        if ((unsigned char)*c < ' ' || *c == '\x7f')
            *c = '?';

    pthread_mutex_lock(&stderr_lock);
    if (status_length)
        (void)fprintf(stderr, "\r%*s\r", status_length, "");
    status_length = 0;
    (void)fprintf(stderr, "unfleck: %s\n", line);
    pthread_mutex_unlock(&stderr_lock);
}

void show_status(const char *text) {
    pthread_mutex_lock(&stderr_lock);
    (void)fprintf(stderr, "\r%-*s", status_length, text);
    status_length = (int)strlen(text);
    pthread_mutex_unlock(&stderr_lock);
}

void append(char *text, size_t size, const char *format, ...) {
    const size_t length = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text + length, size - length, format, arguments);
    va_end(arguments);
}
