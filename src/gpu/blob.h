// A GPU module, embedded by embed.py: a CUDA fatbin, or OpenCL source.
#ifndef UF_GPU_BLOB_H
#define UF_GPU_BLOB_H

#include <stddef.h>

typedef struct UfBlob {
    const unsigned char *data;
    size_t size;
} UfBlob;

#endif
