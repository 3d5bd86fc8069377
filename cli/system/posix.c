#include "system/system.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CANCEL_CHECK_MS = 100 };

static atomic_int caught_signal;
static atomic_bool cancelled;

void system_init(void) {
    // A closed pipe and a limit on file size then fail the write, and get a message.
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    // A file opened as 1 or 2 would get our messages written into it. Each stand-in is opened the
    // wrong way round, so that using it still fails.
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 &&
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0)
            break;
}

int system_processors(void) {
    return (int)sysconf(_SC_NPROCESSORS_ONLN);
}

bool is_terminal(int fd) {
    return isatty(fd);
}

char *path_resolve(const char *path) {
    return realpath(path, NULL);
}

bool path_rename(const char *from, const char *to) {
    return !rename(from, to);
}

bool same_file(const File *a, const File *b) {
    struct stat first, second;
    return a->regular && !fstat(a->fd, &first) && !fstat(b->fd, &second) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static void enlarge_pipe(int fd) {
#ifdef F_SETPIPE_SZ
    // 1 MiB is what Linux allows any user, and the pipe's pages then still fit in the cache.
    if (fcntl(fd, F_GETPIPE_SZ) < 1 << 20)
        (void)fcntl(fd, F_SETPIPE_SZ, 1 << 20);
#else
    (void)fd;
#endif
}

bool file_adopt(File *file, int fd) {
    struct stat status;
    *file = (File){.fd = fd};
    if (fstat(fd, &status))
        return false;
    if (S_ISFIFO(status.st_mode))
        enlarge_pipe(fd);
    if (S_ISREG(status.st_mode))
        *file = (File){fd, true, lseek(fd, 0, SEEK_CUR), status.st_size};
    return true;
}

static bool wait_for_data(int fd) {
    struct pollfd request = {.fd = fd, .events = POLLIN};
    while (!cancelled)
        if (poll(&request, 1, CANCEL_CHECK_MS) > 0)
            return true;
    errno = ECANCELED;
    return false;
}

int64_t system_read(const File *file, void *data, size_t size, int64_t offset) {
    ssize_t count;
    do
        count = file->regular             ? pread(file->fd, data, size, offset)
                : wait_for_data(file->fd) ? read(file->fd, data, size)
                                          : -1;
    while (count < 0 && (errno == EINTR || errno == EAGAIN));
    return count;
}

int64_t system_write(const File *file, const void *data, size_t size) {
    const ssize_t count = write(file->fd, data, size);
    if (count >= 0 || (errno != EINTR && errno != EAGAIN))
        return count;
    // Some parents leave their pipes non-blocking.
    (void)poll(&(struct pollfd){.fd = file->fd, .events = POLLOUT}, 1, -1);
    return 0;
}

static void note_signal(int number) {
    caught_signal = number;
    cancelled = true;
}

void catch_interrupts(void) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    const struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < sizeof(signals) / sizeof(*signals); i++) {
        struct sigaction old;
        // nohup's choice stands.
        if (signals[i] != SIGHUP || (!sigaction(SIGHUP, NULL, &old) && old.sa_handler != SIG_IGN))
            sigaction(signals[i], &action, NULL);
    }
}

int interrupted(void) {
    return caught_signal;
}

void cancel_reads(void) {
    cancelled = true;
}
