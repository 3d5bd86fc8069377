#include "system/system.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

double system_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

bool is_pipe(int fd) {
    struct stat status;
    return !fstat(fd, &status) && S_ISFIFO(status.st_mode);
}

PathKind path_kind(const char *path) {
    struct stat status;
    if (stat(path, &status))
        return PATH_MISSING;
    return S_ISREG(status.st_mode)   ? PATH_FILE
           : S_ISDIR(status.st_mode) ? PATH_FOLDER
                                     : PATH_SPECIAL;
}

bool path_is_file(const char *path, const File *file) {
    File other;
    if (path_kind(path) != PATH_FILE || !file_open(&other, path, O_RDONLY))
        return false;
    const bool same = same_file(file, &other);
    file_close(&other);
    return same;
}

bool file_open(File *file, const char *path, int flags) {
    file->fd = open(path, flags, 0666);
    if (file->fd < 0)
        return false;
    if (file_adopt(file, file->fd))
        return true;
    const int cause = errno;
    file_close(file);
    errno = cause;
    return false;
}

bool file_close(File *file) {
    const int fd = file->fd;
    file->fd = -1;
    return fd < 0 || !close(fd);
}

int64_t file_read_at(const File *file, void *data, size_t size, int64_t offset) {
    size_t done = 0;
    while (done < size) {
        const int64_t count =
            system_read(file, (char *)data + done, size - done, offset + (int64_t)done);
        if (count < 0)
            return -1;
        if (count == 0)
            break;
        done += (size_t)count;
    }
    return (int64_t)done;
}

static int64_t advance(File *file, int64_t count) {
    if (count > 0)
        file->position += count;
    return count;
}

int64_t file_read(File *file, void *data, size_t size) {
    return advance(file, file_read_at(file, data, size, file->position));
}

int64_t file_read_some(File *file, void *data, size_t size) {
    return advance(file, system_read(file, data, size, file->position));
}

bool file_write(File *file, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        const int64_t count =
            advance(file, system_write(file, (const char *)data + done, size - done));
        if (count < 0)
            return false;
        done += (size_t)count;
    }
    return true;
}
