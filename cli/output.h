// Where frames go: y4m, a container or pictures, by the extension.
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include "target.h"

typedef struct OutputSettings {
    const char *path; // NULL for stdout.
    const char *codec, *codec_options;
    bool overwrite;
} OutputSettings;

typedef enum OutputKind {
    OUTPUT_UNKNOWN,
    OUTPUT_Y4M,
    OUTPUT_CONTAINER,
    OUTPUT_PICTURE,
    OUTPUT_SEQUENCE,
} OutputKind;

// One format's part of an output. If it fails to open, it is still freed.
typedef struct Writer Writer;
struct Writer {
    int (*write)(Writer *writer, const Frame *frame, UnfleckError *error);
    // Leaves a playable file, after a failure too.
    int (*finish)(Writer *writer, UnfleckError *error);
    void (*free)(Writer *writer);
    // May be NULL. Takes each frame's samples, on another thread, and write() then gets the rest.
    int (*prepare)(Writer *writer, const Frame *frame, UnfleckError *error);
    int64_t frames; // How many are written; once finished, how many can be read back.
};

typedef struct Output {
    Sink preparing, writing; // In that order.
    OutputSettings settings;
    OutputKind kind;
    const char *name; // For messages.
    Input *input;
    Target target;
    Writer *writer;
    int64_t start, end; // As in Pipeline.
    Clip given;         // As frames arrive, but for their alpha plane, which has the input's depth.
    Clip clip;          // As the writer gets them.
    Turn turn;
    UnfleckPicture turned;
    void *alpha, *turned_alpha;
} Output;

OutputKind output_kind(const char *path);

// What can be refused before a device is opened.
int output_check(const OutputSettings *settings, const Input *input, UnfleckError *error);

// Names on stderr whatever the format cannot hold. Call output_close() even if it fails.
int output_open(Output *output, const OutputSettings *settings, Input *input,
                const UnfleckFormat *format, int64_t start, int64_t end, UnfleckError *error);

// Gives the file its name if the run's `status` is 0. Otherwise keeps the finished frames, and
// adds to `error` where they are and how to resume. Gives the final status.
int output_close(Output *output, int status, UnfleckError *error);

#endif
