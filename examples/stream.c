// Cleans raw 8-bit 4:2:0 video from standard input to standard output.
//
//     cc stream.c -o stream $(pkg-config --cflags --libs unfleck)
//     ./stream 1920 1080 < noisy.yuv > clean.yuv
#include <stdio.h>
#include <stdlib.h>

#include <unfleck/unfleck.h>

static bool transfer(const UnfleckFormat *format, const UnfleckPicture *picture, FILE *file) {
    for (int plane = 0; plane < unfleck_plane_count(format); plane++) {
        const size_t width = (size_t)unfleck_plane_width(format, plane);
        for (int y = 0; y < unfleck_plane_height(format, plane); y++) {
            char *row = (char *)picture->data[plane] + y * picture->stride[plane];
            if (!(file == stdin ? fread(row, width, 1, file) : fwrite(row, width, 1, file)))
                return false;
        }
    }
    return true;
}

// Pushes the next frame, or flushes when there is no whole frame left.
static int feed(UnfleckContext *context, const UnfleckFormat *format) {
    UnfleckPicture picture;
    int status = unfleck_picture_alloc(context, &picture);
    if (status)
        return status;
    status = transfer(format, &picture, stdin) ? unfleck_push(context, &picture)
                                               : unfleck_flush(context);
    unfleck_picture_release(&picture);
    return status;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        (void)fputs("usage: stream WIDTH HEIGHT < noisy.yuv > clean.yuv\n", stderr);
        return EXIT_FAILURE;
    }
    const UnfleckFormat format = {
        .width = (int)strtol(argv[1], NULL, 10),
        .height = (int)strtol(argv[2], NULL, 10),
        .family = UNFLECK_YUV,
        .chroma_shift_x = 1,
        .chroma_shift_y = 1,
        .depth = 8,
    };
    UnfleckOptions options;
    unfleck_options_default(&options, UNFLECK_NL4D);

    UnfleckContext *context;
    UnfleckError error;
    int status = unfleck_open(&context, &format, &options, &error);
    if (status) {
        (void)fprintf(stderr, "%s\n", error.message);
        return EXIT_FAILURE;
    }
    bool written = true;
    while (!status && written) {
        UnfleckPicture picture;
        status = unfleck_pull(context, &picture);
        if (status == UNFLECK_AGAIN) {
            status = feed(context, &format);
        } else if (!status) {
            written = transfer(&format, &picture, stdout) && !fflush(stdout);
            unfleck_picture_release(&picture);
        }
    }
    if (status != UNFLECK_END)
        (void)fprintf(stderr, "%s\n", written ? unfleck_error(context) : "cannot write");
    unfleck_close(&context);
    return status == UNFLECK_END ? EXIT_SUCCESS : EXIT_FAILURE;
}
