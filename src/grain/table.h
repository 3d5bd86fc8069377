// The text of a `filmgrn1` table, as libaom and SVT-AV1 read it.
#ifndef UF_GRAIN_TABLE_H
#define UF_GRAIN_TABLE_H

#include "grain/params.h"

#define UF_GRAIN_MAGIC "filmgrn1\n"
#define UF_GRAIN_TICKS 10000000  // In a second.
#define UF_GRAIN_ENTRY_SIZE 1024 // More than the longest entry and its terminator.

// Writes the entry for ticks `start` up to `end`, and returns its length.
size_t uf_grain_format_entry(const UfGrainParams *params, int64_t start, int64_t end,
                             char text[UF_GRAIN_ENTRY_SIZE]);

#endif
