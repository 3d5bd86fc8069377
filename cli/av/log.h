// FFmpeg's log, which is the only place where it gives some causes and reports some damage.
#ifndef CLI_AV_LOG_H
#define CLI_AV_LOG_H

#include <stdatomic.h>

#include "message.h"

// As the `opaque` of a demuxer or a decoder, receives the first report of damage from any thread.
typedef struct Complaint {
    atomic_bool made;
    char text[160];
} Complaint;

// Keeps FFmpeg from printing, and forgets this thread's last error.
void log_reset(void);

// The first error that FFmpeg logged on this thread since the last call, or else what `code` means.
const char *log_cause(int code);

#define fail_av(error, code) fail(error, "%s", log_cause(code))

#endif
