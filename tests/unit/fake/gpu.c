#include "fake/gpu.h"

#include <dlfcn.h>
#include <unistd.h>

#include "device/cpu.h"

enum { MAX_BLOCKS = 512, MAX_QUEUES = 16 };

typedef struct Command {
    enum { COPY, LAUNCH, AWAIT } kind;
    FakeCopy copy;
    FakeMark mark;
    UfKernel kernel;
    uint8_t *buffers[UF_MAX_KERNEL_BUFFERS];
    uint64_t args[128];
} Command;

struct FakeQueue {
    Command *commands;
    int count, capacity, done;
    bool in_use;
};

typedef struct Block {
    uint8_t *start;
    size_t size;
    bool pinned;
} Block;

FakeMachine machine;
static FakeQueue queues[MAX_QUEUES];
static Block blocks[MAX_BLOCKS];
static UfPool *pool;
static bool lost;

void machine_reset(FakeMachine replacement) {
    faults = (Faults){0};
    if (!pool)
        pool = uf_pool_new(1);
    for (int i = 0; i < MAX_QUEUES; i++)
        quiet_free(queues[i].commands);
    for (int i = 0; i < MAX_BLOCKS; i++)
        quiet_free(blocks[i].start);
    memset(queues, 0, sizeof(queues));
    memset(blocks, 0, sizeof(blocks));
    machine = replacement;
    faults.held = 0;
    lost = false;
}

int run_on_pretend_machines(const struct CMUnitTest *tests, int count) {
    cmocka_set_test_filter(getenv("UNFLECK_TEST_FILTER"));
    return unsetenv("XDG_CACHE_HOME") || unsetenv("HOME") ||
           _cmocka_run_group_tests("pretend", tests, count, NULL, NULL);
}

__typeof__(dlopen) __wrap_dlopen;
__typeof__(dlsym) __wrap_dlsym;

void *__wrap_dlopen(const char *name, int flags) {
    (void)flags;
    if (fault_strikes("dlopen"))
        return NULL;
#ifdef UF_HAVE_CUDA
    if (strstr(name, "cuda") && !machine.no_cuda)
        return (void *)fake_cuda;
#endif
#ifdef UF_HAVE_OPENCL
    if (strstr(name, "OpenCL") && !machine.no_opencl)
        return (void *)fake_opencl;
#endif
    (void)name;
    return NULL;
}

void *__wrap_dlsym(void *library, const char *name) {
    if (machine.missing_function && strcmp(name, machine.missing_function) == 0)
        return NULL;
    const FakeFunction *function = library;
    while (function->name && strcmp(function->name, name) != 0)
        function++;
    return function->address;
}

__typeof__(sysconf) __real_sysconf, __wrap_sysconf;

long __wrap_sysconf(int name) {
    if (name == _SC_PHYS_PAGES && machine.memory)
        return (long)machine.memory / __real_sysconf(_SC_PAGESIZE);
    return __real_sysconf(name);
}

void *fake_object_new(size_t size) {
    faults.held++;
    return memset(quiet_resize(NULL, size), 0, size);
}

void fake_object_free(void *object) {
    REQUIRE(object, "a null handle was released");
    faults.held--;
    quiet_free(object);
}

static void run_copy(const FakeCopy *copy) {
    for (size_t y = 0; y < copy->rows; y++) {
        uint8_t *target = (uint8_t *)copy->target + y * copy->target_stride;
        if (copy->source)
            memcpy(target, (const uint8_t *)copy->source + y * copy->source_stride, copy->row_size);
        else
            memset(target, 0, copy->row_size);
    }
}

static void run_to(FakeMark mark) {
    while (!fake_has_passed(mark)) {
        const Command *command = &mark.queue->commands[mark.queue->done++];
        if (lost)
            continue;
        if (command->kind == COPY)
            run_copy(&command->copy);
        else if (command->kind == LAUNCH)
            uf_cpu_kernels_baseline[command->kernel].run(pool, command->args, command->buffers);
        else
            run_to(command->mark);
    }
}

uint8_t *fake_memory_new(size_t size, bool pinned) {
    REQUIRE(size, "drivers refuse empty allocations");
    uint64_t free_memory = machine.memory ? machine.memory : (uint64_t)1 << 32;
    Block *block = NULL;
    for (int i = 0; i < MAX_BLOCKS; i++) {
        free_memory -= blocks[i].pinned ? 0 : blocks[i].size;
        block = blocks[i].start ? block : &blocks[i];
    }
    if (!pinned && size > free_memory)
        return NULL;
    void *memory;
    REQUIRE(block && !posix_memalign(&memory, 64, size), "no memory for the test itself");
    faults.held++;
    *block = (Block){memset(memory, 0xa5, size), size, pinned};
    return memory;
}

static bool holds(const Block *block, const void *address) {
    return (uintptr_t)address - (uintptr_t)block->start < block->size;
}

static Block *block_of(const void *address) {
    int i = 0;
    while (i < MAX_BLOCKS && !holds(&blocks[i], address))
        i++;
    REQUIRE(i < MAX_BLOCKS, "the memory is neither pinned nor on the device");
    return &blocks[i];
}

// Drivers keep device memory until queued work is done with it, but not the host's.
void fake_memory_free(void *memory) {
    Block *block = block_of(memory);
    for (FakeQueue *queue = queues; queue < queues + MAX_QUEUES; queue++) {
        if (!block->pinned)
            run_to(fake_mark(queue));
        for (int i = queue->done; i < queue->count && !lost; i++)
            REQUIRE(!holds(block, queue->commands[i].copy.source) &&
                        !holds(block, queue->commands[i].copy.target),
                    "pinned memory was freed during a copy");
    }
    fake_object_free(block->start);
    *block = (Block){0};
}

FakeQueue *fake_queue_new(void) {
    FakeQueue *queue = queues;
    while (queue->in_use)
        REQUIRE(++queue < queues + MAX_QUEUES, "too many queues");
    faults.held++;
    queue->in_use = true;
    return queue;
}

void fake_queue_free(FakeQueue *queue) {
    run_to(fake_mark(queue));
    faults.held--;
    queue->in_use = false;
}

static void submit(FakeQueue *queue, const Command *command) {
    REQUIRE(queue && queue->in_use, "no such queue");
    if (queue->count == queue->capacity) {
        queue->capacity = 2 * queue->capacity + 16;
        queue->commands = quiet_resize(queue->commands, queue->capacity * sizeof(Command));
    }
    queue->commands[queue->count++] = *command;
    if (machine.eager >> (queue - queues) & 1)
        run_to(fake_mark(queue));
}

static void check_rows(const uint8_t *start, size_t stride, const FakeCopy *copy) {
    REQUIRE(copy->rows && copy->row_size, "drivers refuse empty copies");
    REQUIRE(copy->rows == 1 || stride >= copy->row_size, "the rows overlap");
    REQUIRE(holds(block_of(start), start + (copy->rows - 1) * stride + copy->row_size - 1),
            "a copy runs past its memory");
}

void fake_copy(FakeQueue *queue, FakeCopy copy) {
    check_rows(copy.target, copy.target_stride, &copy);
    if (copy.source)
        check_rows(copy.source, copy.source_stride, &copy);
    submit(queue, &(Command){COPY, copy});
}

UfKernel fake_find_kernel(const char *name) {
    UfKernel kernel = 0;
    while (strcmp(uf_gpu_kernels[kernel].name, name) != 0)
        REQUIRE(++kernel < UF_KERNEL_COUNT, "no kernel %s", name);
    return kernel;
}

void fake_launch(FakeQueue *queue, UfKernel kernel, const void *args, uint8_t *const *buffers) {
    const UfGpuKernel *about = &uf_gpu_kernels[kernel];
    const UfGrid grid = about->grid(args);
    REQUIRE(!uf_grid_is_empty(grid) && grid.y <= 65535 && grid.z <= 65535, "%s has a bad grid",
            about->name);
    Command command = {LAUNCH, .kernel = kernel};
    memcpy(command.args, args, about->args_size);
    memcpy(command.buffers, buffers, about->buffer_count * sizeof(*buffers));
    submit(queue, &command);
}

FakeMark fake_mark(FakeQueue *queue) {
    return (FakeMark){queue, queue->count};
}

void fake_await(FakeQueue *queue, FakeMark mark) {
    submit(queue, &(Command){AWAIT, .mark = mark});
}

bool fake_has_passed(FakeMark mark) {
    return !mark.queue || mark.queue->done >= mark.position;
}

bool fake_wait(FakeMark mark, const char *function) {
    lost |= fault_strikes(function);
    run_to(mark);
    return !lost;
}

bool fake_is_lost(void) {
    return lost;
}
