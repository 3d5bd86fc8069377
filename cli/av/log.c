#include "av/log.h"

#include <pthread.h>
#include <string.h>

#include "av/compat.h"

enum { TEXT_SIZE = sizeof(((Complaint *)0)->text) };

static pthread_mutex_t complaint_lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local char logged[TEXT_SIZE], cause[TEXT_SIZE];

// Any error of a demuxer's means lost data. Decoders also call harmless oddities errors.
static Complaint *complaint_for(void *context, int level, const char *format) {
    if (!context)
        return NULL;
    const AVClass *class = *(const AVClass **)context;
    if (class == avformat_get_class() && level <= AV_LOG_ERROR)
        return ((AVFormatContext *)context)->opaque;
    if (class == avcodec_get_class() &&
        (strstr(format, "concealing") || strstr(format, "CRC mismatch") ||
         strstr(format, "error while decoding") || strstr(format, "decode_slice_header error")))
        return ((AVCodecContext *)context)->opaque;
    return NULL;
}

__attribute__((format(printf, 3, 0))) static void listen(void *context, int level,
                                                         const char *format, va_list arguments) {
    Complaint *complaint = level <= AV_LOG_INFO ? complaint_for(context, level, format) : NULL;
    if (level > AV_LOG_ERROR && !complaint)
        return;
    char text[TEXT_SIZE];
    (void)vsnprintf(text, sizeof(text), format, arguments);
    size_t length = strcspn(text, "\n");
    length -= length && text[length - 1] == '.';
    text[length] = '\0';
    if (!*logged)
        memcpy(logged, text, sizeof(text));
    pthread_mutex_lock(&complaint_lock);
    if (complaint && !complaint->made) {
        memcpy(complaint->text, text, sizeof(text));
        complaint->made = true;
    }
    pthread_mutex_unlock(&complaint_lock);
}

static void install(void) {
    av_log_set_callback(listen);
}

void log_reset(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install);
    *logged = '\0';
}

const char *log_cause(int code) {
    if (*logged)
        memcpy(cause, logged, sizeof(cause));
    else
        av_strerror(code, cause, sizeof(cause));
    *logged = '\0';
    return cause;
}
