#include "y4m/y4m.h"

#include <stdlib.h>
#include <string.h>

enum { BATCH_SIZE = 1 << 18 }; // Few system calls, and still within the cache.

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "y4m samples are little-endian");

bool y4m_transfer_plane(Plane plane, bool reading, Y4mTransfer *transfer, void *cookie) {
    if (!plane.data)
        return true;
    if (plane.stride == (ptrdiff_t)plane.row_size)
        return transfer(cookie, plane.data, plane.row_size * plane.height);

    const int batch_rows = (int)(BATCH_SIZE / plane.row_size);
    uint8_t *batch =
        malloc(plane.row_size * (plane.height < batch_rows ? plane.height : batch_rows));
    bool ok = batch;
    for (int y = 0; ok && y < plane.height; y += batch_rows) {
        const int rows = plane.height - y < batch_rows ? plane.height - y : batch_rows;
        uint8_t *data = plane.data + y * plane.stride;
        for (int i = 0; !reading && i < rows; i++)
            memcpy(batch + i * plane.row_size, data + i * plane.stride, plane.row_size);
        ok = transfer(cookie, batch, plane.row_size * rows);
        for (int i = 0; reading && ok && i < rows; i++)
            memcpy(data + i * plane.stride, batch + i * plane.row_size, plane.row_size);
    }
    free(batch);
    return ok;
}
