// A file that gets its name only once it is whole.
#ifndef CLI_TARGET_H
#define CLI_TARGET_H

#include "input.h"

typedef struct Target {
    File file;
    char *path;    // NULL for stdout.
    char *partial; // NAME.partial.EXT; NULL for stdout, pipes and devices, which are written as is.
    bool overwrite;
} Target;

// Whether the path stands for stdout. NULL does.
bool is_stdout(const char *path);

// Fails as target_open() would if the file exists or is the input, without creating anything.
int target_check(const char *path, bool overwrite, const Input *input, UnfleckError *error);

// Never takes the name of an earlier run's partial file, which may be all there is of its frames.
int target_open(Target *target, const char *path, bool overwrite, const Input *input,
                UnfleckError *error);

// Closes the file and gives it its name.
int target_commit(Target *target, UnfleckError *error);

// Frees the target. A file that was not committed is removed, unless `keep`.
void target_close(Target *target, bool keep);

// All of the above, for contents that are in memory.
int target_save(const char *path, bool overwrite, const Input *input, const void *data, size_t size,
                UnfleckError *error);

// From the last dot of the file's name, or the empty end of the path.
const char *path_extension(const char *path);

#endif
