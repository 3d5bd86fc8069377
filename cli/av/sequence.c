// Finds the files of an image sequence.
#include "av/av.h"

#include <fcntl.h>

#include "av/compat.h"
#include "message.h"

enum {
    PATH_SIZE = 4096,
    HIGHEST_FIRST_PICTURE = 99999, // Film scans count from 86400, one hour.
    WIDEST_GAP = 1000,
};

// The first number from `first` to `last` whose file is there, or is not; or -1. Names it in
// `path`.
static int find_number(const Input *input, int first, int last, bool present, char *path) {
    for (int number = first; number <= last; number++) {
        if (av_get_frame_filename(path, PATH_SIZE, input->settings.path, number) < 0)
            break;
        if ((path_kind(path) == PATH_FILE) == present)
            return number;
    }
    return -1;
}

int av_find_sequence(Input *input, UnfleckError *error) {
    char path[PATH_SIZE], missing[PATH_SIZE];
    const int first = find_number(input, 0, HIGHEST_FIRST_PICTURE, true, path);
    if (first < 0 || !file_open(&input->file, path, O_RDONLY))
        return FAILED;
    input->sequence = true;
    input->first_picture = first;
    // FFmpeg would stop at a gap, as if at the end.
    const int gap = find_number(input, first, INT_MAX - WIDEST_GAP - 1, false, missing);
    if (gap < 0 || find_number(input, gap, gap + WIDEST_GAP, true, path) < 0)
        return 0;
    return fail(error, "%.200s is missing, which would be frame %d, though %.200s follows", missing,
                gap - first, path);
}
