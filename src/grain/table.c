#include "grain/table.h"

#include <stdarg.h>
#include <stdio.h>

// Encoders vary it from frame to frame. libaom reads it as a signed 16-bit number.
#define SEED 7391
// A multiplier of 0 on chroma, one of 1 on luma and no offset: luma sets chroma's strength.
#define SCALE_BY_LUMA "128 192 256"

typedef struct Cursor {
    char *next, *end;
} Cursor;

__attribute__((format(printf, 2, 3))) static void put(Cursor *cursor, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    cursor->next +=
        vsnprintf(cursor->next, (size_t)(cursor->end - cursor->next), format, arguments);
    va_end(arguments);
}

size_t uf_grain_format_entry(const UfGrainParams *params, int64_t start, int64_t end,
                             char text[UF_GRAIN_ENTRY_SIZE]) {
    static const char *const names[] = {"Y", "Cb", "Cr"};
    Cursor cursor = {text, text + UF_GRAIN_ENTRY_SIZE};
    // An entry without grain has all its lines too, since SVT-AV1 ignores the flag that says so.
    put(&cursor, "E %lld %lld %d %d 1\n", (long long)start, (long long)end,
        params->point_count[0] > 0, SEED);
    put(&cursor, "\tp %d %d %d %d 0 1 " SCALE_BY_LUMA " " SCALE_BY_LUMA "\n", UF_GRAIN_LAG,
        params->ar_shift, params->grain_scale_shift, params->scaling_shift);
    for (int p = 0; p < 3; p++) {
        put(&cursor, "\ts%s %d", names[p], params->point_count[p]);
        for (int i = 0; i < params->point_count[p]; i++)
            put(&cursor, " %d %d", params->points[p][i].luma, params->points[p][i].scaling);
        put(&cursor, "\n");
    }
    for (int p = 0; p < 3; p++) {
        put(&cursor, "\tc%s", names[p]);
        for (int i = 0; i < UF_GRAIN_TAPS + (p > 0); i++)
            put(&cursor, " %d", params->taps[p][i]);
        put(&cursor, "\n");
    }
    return (size_t)(cursor.next - text);
}
