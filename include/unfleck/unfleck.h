/**
 * libunfleck: blind video denoising on the CPU, CUDA and OpenCL.
 *
 * The library keeps no global state, prints nothing and never exits. Contexts are independent.
 * Calls on one context must not overlap, except where a function says that it is thread-safe.
 */
#ifndef UNFLECK_UNFLECK_H
#define UNFLECK_UNFLECK_H

#include "unfleck/common.h"
#include "unfleck/options.h"
#include "unfleck/picture.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct UnfleckContext UnfleckContext;

typedef enum UnfleckDeviceKind {
    UNFLECK_DEVICE_CPU,
    UNFLECK_DEVICE_DISCRETE,
    UNFLECK_DEVICE_INTEGRATED,
    UNFLECK_DEVICE_SOFTWARE, ///< An OpenCL device that runs on the CPU; never a default.
} UnfleckDeviceKind;

typedef struct UnfleckDevice {
    char accelerator[16]; ///< "cuda", "opencl" or "cpu"; a value for UnfleckOptions.accelerators.
    char spec[32];        ///< With the accelerator, selects it as UnfleckOptions.device.
    char name[128];
    UnfleckDeviceKind kind;
    uint64_t memory; ///< In bytes; 0 for the CPU.
} UnfleckDevice;

typedef struct UnfleckInfo {
    UnfleckDevice device;
    UnfleckFormat output;   ///< The format of pulled pictures.
    int reach;              ///< Output n depends on inputs n - reach to n + reach and no others.
    int lookahead;          ///< Output n can be pulled once input n + lookahead has been pushed.
    uint64_t device_memory; ///< Bytes of working memory on the device.
} UnfleckInfo;

/** A clip that can be read at any frame, for unfleck_get_frame(). */
typedef struct UnfleckSource {
    int64_t frame_count;
    /**
     * Describes frame `number` in `picture`, as for unfleck_push(). Its samples must stay valid
     * until the next call or the return of unfleck_get_frame(). Returns 0, or a negative
     * UnfleckStatus, which is passed on.
     */
    int (*read)(void *cookie, int64_t number, UnfleckPicture *picture);
    void *cookie;
} UnfleckSource;

/** The library's version, such as "0.1.0". */
UNFLECK_API const char *unfleck_version(void);

/** Writes up to `capacity` devices, best first, and returns how many there are. */
UNFLECK_API int unfleck_list_devices(UnfleckDevice *devices, int capacity);

/**
 * Checks what unfleck_open() checks before it opens a device, and fills in `info` (may be NULL)
 * except for its device and memory. Its lookahead holds for any device.
 */
UNFLECK_API int unfleck_probe(const UnfleckFormat *format, const UnfleckOptions *options,
                              UnfleckInfo *info, UnfleckError *error);

/** Opens a device and allocates all working memory. The arguments need only outlive the call. */
UNFLECK_API int unfleck_open(UnfleckContext **context, const UnfleckFormat *format,
                             const UnfleckOptions *options, UnfleckError *error);

/** Frees the context, with any pictures still lent out, and sets it to NULL. NULL is ignored. */
UNFLECK_API void unfleck_close(UnfleckContext **context);

/** Valid until the context is closed. */
UNFLECK_API const UnfleckInfo *unfleck_info(const UnfleckContext *context);

/**
 * Describes the last failure of a call on this context. After a device failure every later call
 * fails in the same way, and the context can only be closed.
 */
UNFLECK_API const char *unfleck_error(const UnfleckContext *context);

/**
 * Lends a picture of the input format, in memory that the device reads with no extra copy. Fill it
 * and push it, or release it. Thread-safe; fails only with UNFLECK_ERR_MEMORY, and sets no message.
 */
UNFLECK_API int unfleck_picture_alloc(UnfleckContext *context, UnfleckPicture *picture);

/** Returns a lent picture and zeroes it. Other pictures are only zeroed. Thread-safe. */
UNFLECK_API void unfleck_picture_release(UnfleckPicture *picture);

/**
 * Gives the next input frame. The caller's own planes are copied before the call returns; a lent
 * picture is taken over and zeroed.
 *
 * Returns UNFLECK_AGAIN, and takes nothing, when outputs must be pulled first. That never happens
 * directly after unfleck_pull() has returned UNFLECK_AGAIN.
 */
UNFLECK_API int unfleck_push(UnfleckContext *context, UnfleckPicture *picture);

/**
 * Lends the next output frame; release it when done.
 *
 * Returns UNFLECK_AGAIN when more input is needed, and UNFLECK_END after the last frame of a
 * flushed stream.
 */
UNFLECK_API int unfleck_pull(UnfleckContext *context, UnfleckPicture *picture);

/** Ends the input, so that the remaining frames can be pulled. */
UNFLECK_API int unfleck_flush(UnfleckContext *context);

/**
 * Drops everything in flight and makes frame `number` the next output. Returns the number of the
 * frame to push next, max(number - reach, 0), or a negative UnfleckStatus. The outputs are the
 * same bytes as in a run from frame 0. Seek to 0 to start another clip.
 */
UNFLECK_API int64_t unfleck_seek(UnfleckContext *context, int64_t number);

/**
 * Lends output frame `number`, reading what it needs from `source`: at most frames number - reach
 * to number + lookahead. Ascending requests compute each stage of each frame once; others seek.
 */
UNFLECK_API int unfleck_get_frame(UnfleckContext *context, const UnfleckSource *source,
                                  int64_t number, UnfleckPicture *picture);

#ifdef __cplusplus
}
#endif

#endif
