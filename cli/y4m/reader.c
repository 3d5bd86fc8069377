#include "y4m/y4m.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "message.h"

enum { MARKER_SIZE = sizeof(Y4M_FRAME "\n") - 1 };

typedef struct Reader {
    int64_t first_frame, frame_size; // In bytes; the size leaves out the FRAME line.
    char header[Y4M_MAX_LINE + 1];
    char scratch[Y4M_MAX_LINE + 1];
} Reader;

typedef struct Cursor {
    const File *file;
    int64_t offset;
    bool ended;
} Cursor;

static int fail_short(bool ended, int64_t number, UnfleckError *error) {
    if (ended)
        return fail(error, "it is truncated inside frame %" PRId64, number);
    return fail(error, "cannot read frame %" PRId64 ": %s", number, strerror(errno));
}

// Reads to the newline, one byte at a time so as to take nothing that follows it from a pipe.
static int read_line(File *file, char *line, int length, const char *what, UnfleckError *error) {
    for (; length <= Y4M_MAX_LINE; length++) {
        const int64_t count = file_read(file, &line[length], 1);
        if (count < 0)
            return fail(error, "cannot read %s: %s", what, strerror(errno));
        if (count == 0)
            return fail(error, "it is truncated inside %s", what);
        if (line[length] == '\0')
            return fail(error, "there is a zero byte in %s", what);
        if (line[length] == '\n') {
            line[length] = '\0';
            return 0;
        }
    }
    return fail(error, "%s is longer than %d bytes", what, Y4M_MAX_LINE);
}

// Leaves the frame's parameters in the scratch line.
static int read_marker(Input *input, UnfleckError *error) {
    Reader *reader = input->reader;
    const int64_t number = input->next_number;
    char marker[MARKER_SIZE], what[64] = "";
    const int64_t count = file_read(&input->file, marker, MARKER_SIZE);
    if (count == 0)
        return UNFLECK_END;
    if (count < MARKER_SIZE)
        return fail_short(count > 0, number, error);
    if (!memcmp(marker, Y4M_MAGIC, MARKER_SIZE))
        return fail(error, "a second y4m header stands in place of frame %" PRId64, number);
    reader->scratch[0] = '\0';
    if (!memcmp(marker, Y4M_FRAME "\n", MARKER_SIZE))
        return 0;
    if (memcmp(marker, Y4M_FRAME " ", MARKER_SIZE) != 0)
        return fail(error,
                    "frame %" PRId64 " does not start with FRAME: the stream is damaged, or its "
                    "header gives the wrong size or colour space",
                    number);
    reader->scratch[0] = ' ';
    append(what, sizeof(what), "the header of frame %" PRId64, number);
    return read_line(&input->file, reader->scratch, 1, what, error);
}

static bool read_bytes(void *cookie, void *data, size_t size) {
    Cursor *cursor = cookie;
    const int64_t count = file_read_at(cursor->file, data, size, cursor->offset);
    cursor->offset += count;
    cursor->ended = count >= 0;
    return count == (int64_t)size;
}

static int read_samples(const Input *input, Frame *frame, UnfleckError *error) {
    Cursor cursor = {.file = &input->file, .offset = frame->offset};
    for (int i = 0; i < MAX_PLANES; i++) {
        cursor.ended = false;
        if (!y4m_transfer_plane(clip_plane(&input->clip, frame, i), true, read_bytes, &cursor))
            return fail_short(cursor.ended, frame->number, error);
    }
    return 0;
}

static int skip_samples(Input *input, UnfleckError *error) {
    Reader *reader = input->reader;
    File *file = &input->file;
    if (file->regular) {
        file->position += reader->frame_size;
        const int64_t count = file_read_at(file, reader->scratch, 1, file->position - 1);
        return count == 1 ? 0 : fail_short(count == 0, input->next_number, error);
    }
    for (int64_t left = reader->frame_size; left > 0; left -= Y4M_MAX_LINE) {
        const int64_t size = left < Y4M_MAX_LINE ? left : Y4M_MAX_LINE;
        const int64_t count = file_read(file, reader->scratch, (size_t)size);
        if (count != size)
            return fail_short(count >= 0, input->next_number, error);
    }
    return 0;
}

static int next(Input *input, Frame *frame, UnfleckError *error) {
    const Reader *reader = input->reader;
    const Ratio rate = input->clip.rate;
    const int status = read_marker(input, error);
    if (status)
        return status;
    if (reader->scratch[0] && !(frame->y4m_parameters = strdup(reader->scratch)))
        return out_of_memory(error);
    frame->seconds = (double)frame->number * rate.denominator / rate.numerator;
    frame->offset = input->file.position;
    return input->file.regular ? skip_samples(input, error) : read_samples(input, frame, error);
}

static int fill(const Input *input, Frame *frame, UnfleckError *error) {
    return input->file.regular ? read_samples(input, frame, error) : 0;
}

// Jumps straight to a frame of a file whose length shows that no frame has parameters.
static bool jump(Input *input, int64_t number) {
    const Reader *reader = input->reader;
    File *file = &input->file;
    const int64_t pitch = reader->frame_size + MARKER_SIZE, body = file->size - reader->first_frame;
    // Small frames are quickly walked, and their parameters might add up to whole frames.
    if (!file->regular || pitch < Y4M_MAX_LINE || body % pitch || number >= body / pitch)
        return false;
    const int64_t offsets[] = {reader->first_frame, reader->first_frame + number * pitch};
    for (int i = 0; i < 2; i++) {
        char marker[MARKER_SIZE];
        if (file_read_at(file, marker, MARKER_SIZE, offsets[i]) != MARKER_SIZE ||
            memcmp(marker, Y4M_FRAME "\n", MARKER_SIZE) != 0)
            return false;
    }
    file->position = offsets[1];
    input->next_number = number;
    return true;
}

static int seek(Input *input, int64_t number, UnfleckError *error) {
    const Reader *reader = input->reader;
    if (!jump(input, number) && number < input->next_number) {
        input->file.position = reader->first_frame;
        input->next_number = 0;
    }
    for (; input->next_number < number; input->next_number++) {
        const int status = read_marker(input, error);
        if (status == UNFLECK_END)
            break;
        if (status || skip_samples(input, error))
            return FAILED;
    }
    return 0;
}

static void close_reader(Input *input) {
    free(input->reader);
}

int y4m_input_open(Input *input, UnfleckError *error) {
    static const InputOps ops = {next, fill, seek, close_reader};
    Reader *reader = input->reader = malloc(sizeof(*reader));
    if (!reader)
        return out_of_memory(error);
    input->ops = &ops;
    if (input->settings.stream > 0)
        return fail(error, "y4m has only stream 0");
    if (read_line(&input->file, reader->header, 0, "the y4m header", error) ||
        y4m_parse_header(reader->header, &input->clip, error))
        return FAILED;
    reader->first_frame = input->file.position;
    reader->frame_size = (int64_t)clip_frame_size(&input->clip);
    if (!input->file.regular)
        return 0;
    const int64_t body = input->file.size - reader->first_frame;
    input->clip.estimated_frames = body / (reader->frame_size + MARKER_SIZE);
    // Before any memory is spent on a size that the file does not bear out.
    return body > 0 && body < reader->frame_size ? fail_short(true, 0, error) : 0;
}
