#include "target.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "message.h"

bool is_stdout(const char *path) {
    return !path || !strcmp(path, "-") || !strcmp(path, "pipe:1") || !strcmp(path, "/dev/stdout");
}

const char *path_extension(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && !strpbrk(dot, "/\\") ? dot : path + strlen(path);
}

static int check_stdout(const Input *input, UnfleckError *error) {
    File file;
    if (is_terminal(STDOUT_FILENO))
        return fail(error, "the output would go to a terminal; give -o FILE, or pipe it");
    if (file_adopt(&file, STDOUT_FILENO) && same_file(&input->file, &file))
        return fail(error, "standard output is the input");
    return 0;
}

int target_check(const char *path, bool overwrite, const Input *input, UnfleckError *error) {
    if (is_stdout(path))
        return check_stdout(input, error);
    const PathKind kind = path_kind(path);
    if (kind == PATH_FOLDER)
        return fail(error, "%s is a folder", path);
    if (path_is_file(path, &input->file))
        return fail(error, "%s is the input; write to another file", path);
    if (kind == PATH_FILE && !overwrite)
        return fail(error, "%s exists; give --overwrite to replace it", path);
    return 0;
}

static bool create_partial(Target *target) {
    const char *extension = path_extension(target->path);
    const size_t size = strlen(target->path) + sizeof(".partial-2147483647");
    char *name = malloc(size);
    for (int attempt = 1; name; attempt++) {
        *name = '\0';
        append(name, size, "%.*s.partial", (int)(extension - target->path), target->path);
        if (attempt > 1)
            append(name, size, "-%d", attempt);
        append(name, size, "%s", extension);
        if (file_open(&target->file, name, O_WRONLY | O_CREAT | O_EXCL)) {
            target->partial = name;
            return true;
        }
        if (errno != EEXIST)
            break;
    }
    free(name);
    return false;
}

static bool open_file(Target *target, const char *path) {
    if (is_stdout(path))
        return file_adopt(&target->file, STDOUT_FILENO);
    const PathKind kind = path_kind(path);
    // Through a link, it is the linked file that is replaced.
    target->path = kind == PATH_FILE ? path_resolve(path) : strdup(path);
    if (!target->path)
        return false;
    return kind == PATH_SPECIAL ? file_open(&target->file, path, O_WRONLY) : create_partial(target);
}

int target_open(Target *target, const char *path, bool overwrite, const Input *input,
                UnfleckError *error) {
    *target = (Target){.file.fd = -1, .overwrite = overwrite};
    if (target_check(path, overwrite, input, error))
        return FAILED;
    if (!open_file(target, path))
        return fail(error, "cannot write %s: %s", path ? path : "standard output", strerror(errno));
    if (is_terminal(target->file.fd))
        return fail(error, "%s is a terminal", target->path);
    return 0;
}

int target_commit(Target *target, UnfleckError *error) {
    if (!file_close(&target->file))
        return fail(error, "cannot finish the output: %s", strerror(errno));
    if (!target->partial)
        return 0;
    if (!target->overwrite && path_kind(target->path) != PATH_MISSING)
        return fail(error, "%s appeared during the run, and is kept", target->path);
    if (!path_rename(target->partial, target->path))
        return fail(error, "cannot rename %s: %s", target->partial, strerror(errno));
    free(target->partial);
    target->partial = NULL;
    return 0;
}

void target_close(Target *target, bool keep) {
    file_close(&target->file);
    if (target->partial && !keep)
        (void)remove(target->partial);
    free(target->partial);
    free(target->path);
    *target = (Target){.file.fd = -1};
}

int target_save(const char *path, bool overwrite, const Input *input, const void *data, size_t size,
                UnfleckError *error) {
    Target target;
    int status = target_open(&target, path, overwrite, input, error);
    if (!status && !file_write(&target.file, data, size))
        status = fail(error, "cannot write %s: %s", path, strerror(errno));
    if (!status)
        status = target_commit(&target, error);
    target_close(&target, false);
    return status;
}
