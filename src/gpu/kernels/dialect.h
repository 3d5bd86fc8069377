// The differences between CUDA C and OpenCL C 1.2. Work-groups are one-dimensional, hold at most
// 256 threads and 32 KiB of shared memory, and no subgroup width is assumed.
#ifndef UF_GPU_DIALECT_H
#define UF_GPU_DIALECT_H

#include "math/portable.h"

// A CROWDED_KERNEL asks for few enough registers that `groups` work-groups share a multiprocessor.
#ifdef __CUDACC__
#define KERNEL(threads) extern "C" __global__ __launch_bounds__(threads) void
#define CROWDED_KERNEL(threads, groups)                                                            \
    extern "C" __global__ __launch_bounds__(threads, groups) void
#define SHARED __shared__ // Declares shared memory.
#define LOCAL             // Qualifies a pointer to it.
#define THREAD ((int)threadIdx.x)
#define GROUP_X ((int)blockIdx.x)
#define GROUP_Y ((int)blockIdx.y)
#define GROUP_Z ((int)blockIdx.z)
#define BARRIER() __syncthreads()
#define ATOMIC_ADD(pointer, value) atomicAdd(pointer, value)
#define ATOMIC_MIN(pointer, value) atomicMin(pointer, value)
#define FLOAT4(x, y, z, w) make_float4(x, y, z, w)
#define BITS_AS_FLOAT(bits) __uint_as_float(bits)
#define FAST_DIVIDE(a, b) __fdividef(a, b)
#define FAST_EXP2(x) exp2f(x)
#define ROUND_TO_INT(x) __float2int_rn(x)
#else
#define KERNEL(threads) __kernel __attribute__((reqd_work_group_size(threads, 1, 1))) void
#define CROWDED_KERNEL(threads, groups) KERNEL(threads)
#define SHARED __local
#define LOCAL __local
#define THREAD ((int)get_local_id(0))
#define GROUP_X ((int)get_group_id(0))
#define GROUP_Y ((int)get_group_id(1))
#define GROUP_Z ((int)get_group_id(2))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define ATOMIC_ADD(pointer, value) atomic_add(pointer, value)
#define ATOMIC_MIN(pointer, value) atomic_min(pointer, value)
#define FLOAT4(x, y, z, w) ((float4)(x, y, z, w))
#define BITS_AS_FLOAT(bits) as_float(bits)
#define FAST_DIVIDE(a, b) native_divide(a, b)
#define FAST_EXP2(x) native_exp2(x)
#define ROUND_TO_INT(x) convert_int_rte(x)
#endif

// The OpenCL driver defines UF_PTX for NVIDIA devices of compute capability 6.1 and later.
#ifdef __CUDACC__
#define UF_PTX 1
#endif

// An element of an array among a kernel's arguments. A variable index would make some compilers
// copy all the arguments to slow private memory.
#define PICK_OF_3(array, index) ((index) == 0 ? (array)[0] : (index) == 1 ? (array)[1] : (array)[2])

// The four bytes that start `shift` / 8 bytes into `low`; `shift` is 0, 8, 16 or 24.
UF_INLINE uint32_t bytes_across(uint32_t low, uint32_t high, int shift) {
#ifdef UF_PTX
    uint32_t result;
    asm("shf.r.wrap.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(shift));
    return result;
#else
    return (uint32_t)(((uint64_t)high << 32 | low) >> shift);
#endif
}

// `sum` plus the absolute differences of four bytes.
UF_INLINE uint32_t bytes_sad(uint32_t a, uint32_t b, uint32_t sum) {
#ifdef UF_PTX
    asm("vabsdiff4.u32.u32.u32.add %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
#else
    const uchar4 difference = abs_diff(as_uchar4(a), as_uchar4(b));
    sum += difference.x + difference.y + difference.z + difference.w;
#endif
    return sum;
}

// `sum` plus the products of four bytes.
UF_INLINE uint32_t bytes_dot(uint32_t a, uint32_t b, uint32_t sum) {
#ifdef UF_PTX
    asm("dp4a.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
#else
    const uint4 product = convert_uint4(as_uchar4(a)) * convert_uint4(as_uchar4(b));
    sum += product.x + product.y + product.z + product.w;
#endif
    return sum;
}

#endif
