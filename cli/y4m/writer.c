#include "y4m/y4m.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "message.h"

typedef struct Y4mWriter {
    Writer writer;
    Clip clip;
    File *file;
    int64_t whole_size; // Where the last whole frame ends.
    double first_seconds;
    bool warned_of_rate;
} Y4mWriter;

static bool write_bytes(void *file, void *data, size_t size) {
    return file_write(file, data, size);
}

static bool write_text(File *file, const char *text) {
    return file_write(file, text, strlen(text));
}

static int fail_write(UnfleckError *error) {
    return fail(error, "%s",
                errno == EPIPE ? "the pipe was closed by its reader" : strerror(errno));
}

static void check_rate(Y4mWriter *y4m, const Frame *frame) {
    const Ratio rate = y4m->clip.rate;
    if (!y4m->writer.frames)
        y4m->first_seconds = frame->seconds;
    const double expected =
        (frame->seconds - y4m->first_seconds) * rate.numerator / rate.denominator;
    if (y4m->warned_of_rate || fabs(expected - (double)y4m->writer.frames) < 1.5)
        return;
    say("the frame rate varies, and y4m holds no timestamps; write a container to keep them");
    y4m->warned_of_rate = true;
}

static int write_frame(Writer *writer, const Frame *frame, UnfleckError *error) {
    Y4mWriter *y4m = (Y4mWriter *)writer;
    check_rate(y4m, frame);
    bool ok = frame->y4m_parameters
                  ? write_text(y4m->file, Y4M_FRAME) &&
                        write_text(y4m->file, frame->y4m_parameters) && write_text(y4m->file, "\n")
                  : write_text(y4m->file, Y4M_FRAME "\n");
    for (int i = 0; ok && i < MAX_PLANES; i++)
        ok = y4m_transfer_plane(clip_plane(&y4m->clip, frame, i), false, write_bytes, y4m->file);
    if (!ok)
        return fail_write(error);
    y4m->whole_size = y4m->file->position;
    writer->frames++;
    return 0;
}

static int finish(Writer *writer, UnfleckError *error) {
    const Y4mWriter *y4m = (Y4mWriter *)writer;
    const File *file = y4m->file;
    // Only in a file that was empty: stdout may be appending to other data.
    const bool torn = file->regular && !file->size && file->position > y4m->whole_size;
    return torn && ftruncate(file->fd, y4m->whole_size) ? fail_write(error) : 0;
}

static void free_writer(Writer *writer) {
    free(writer);
}

int y4m_writer_open(Writer **writer, const Clip *clip, File *file, UnfleckError *error) {
    Y4mWriter *y4m = malloc(sizeof(*y4m));
    if (!y4m)
        return out_of_memory(error);
    *y4m = (Y4mWriter){{write_frame, finish, free_writer}, *clip, file};
    *writer = &y4m->writer;
    y4m->clip.alpha &= y4m_holds_alpha(&clip->format);
    if (y4m->clip.alpha != clip->alpha)
        say("y4m holds alpha only at 8-bit 4:4:4; leaving out the alpha plane");
    char *header = y4m_format_header(&y4m->clip, error);
    if (!header)
        return FAILED;
    const int status = write_text(file, header) ? 0 : fail_write(error);
    free(header);
    y4m->whole_size = file->position;
    return status;
}
