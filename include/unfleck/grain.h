/** AV1 film grain tables, fitted to what a denoiser removed. docs/grain.md has the method. */
#ifndef UNFLECK_GRAIN_H
#define UNFLECK_GRAIN_H

#include "unfleck/common.h"
#include "unfleck/picture.h"

#ifdef __cplusplus
extern "C" {
#endif

#define UNFLECK_GRAIN_MIN_SIZE 32 ///< The smallest width or height.

typedef struct UnfleckGrain UnfleckGrain;

typedef enum UnfleckGrainForm {
    UNFLECK_GRAIN_PER_SCENE,
    UNFLECK_GRAIN_SINGLE, ///< One entry for all frames, for encoders that read only the first.
} UnfleckGrainForm;

/**
 * Starts a fit for pictures that AV1 can code: grey, 4:2:0, 4:2:2 or 4:4:4, at any depth. The two
 * formats may differ in depth only. The clip runs at `rate_num` / `rate_den` frames a second.
 */
UNFLECK_API int unfleck_grain_open(UnfleckGrain **grain, const UnfleckFormat *source,
                                   const UnfleckFormat *cleaned, int64_t rate_num, int64_t rate_den,
                                   UnfleckError *error);

/** Frees the fit and sets it to NULL. NULL is ignored. */
UNFLECK_API void unfleck_grain_close(UnfleckGrain **grain);

/**
 * Gives the next frame, before and after cleaning; `cleaned->scene_start` begins a new entry. With
 * UnfleckOptions.export_source, `source` is the pulled picture's own. Neither is kept, and the cost
 * does not depend on their size.
 *
 * `time` is when the encoder will see the frame, in frame periods: 0, 1, 2 and so on, unless the
 * rate varies. Fails only with UNFLECK_ERR_MEMORY.
 */
UNFLECK_API int unfleck_grain_add(UnfleckGrain *grain, const UnfleckPicture *source,
                                  const UnfleckPicture *cleaned, int64_t time);

/**
 * Returns the `filmgrn1` table of the frames given so far. The text is valid until the next call
 * on `grain`. Save it in binary mode: encoders need its LF endings.
 */
UNFLECK_API const char *unfleck_grain_table(UnfleckGrain *grain, UnfleckGrainForm form);

#ifdef __cplusplus
}
#endif

#endif
