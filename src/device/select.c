// Lists devices, and turns the accelerators and device options into one of them.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device/backend.h"
#include "error.h"

#define LENGTH(array) ((int)(sizeof(array) / sizeof(*(array))))
#define KIND(kind) (1u << UNFLECK_DEVICE_##kind)
#define GPU_KINDS (KIND(DISCRETE) | KIND(INTEGRATED))

typedef enum Accelerator { CUDA, OPENCL, CPU, ACCELERATOR_COUNT } Accelerator;

static const char *const accelerator_names[] = {"cuda", "opencl", "cpu"};

static const UfBackend *const backends[ACCELERATOR_COUNT] = {
#ifdef UF_HAVE_CUDA
    [CUDA] = &uf_cuda_backend,
#endif
#ifdef UF_HAVE_OPENCL
    [OPENCL] = &uf_opencl_backend,
#endif
    [CPU] = &uf_cpu_backend,
};

static const char *const kind_names[] = {
    [UNFLECK_DEVICE_CPU] = "cpu",
    [UNFLECK_DEVICE_DISCRETE] = "discrete",
    [UNFLECK_DEVICE_INTEGRATED] = "integrated",
    [UNFLECK_DEVICE_SOFTWARE] = "virtual",
};

static const UnfleckDeviceKind kinds_best_first[] = {
    UNFLECK_DEVICE_DISCRETE,
    UNFLECK_DEVICE_INTEGRATED,
    UNFLECK_DEVICE_CPU,
    UNFLECK_DEVICE_SOFTWARE,
};

typedef struct Listing {
    int count;
    UfFound found[UF_MAX_DEVICES];
    UnfleckError reason; // Why there are none.
} Listing;

// The `number`th device, best first, of those whose kind is in the mask `kinds`.
typedef struct Request {
    Accelerator order[ACCELERATOR_COUNT];
    int order_length;
    unsigned kinds;
    int number;
    bool is_default;
} Request;

static void list_accelerator(Accelerator accelerator, Listing *listing) {
    memset(listing, 0, sizeof(*listing));
    if (!backends[accelerator]) {
        uf_fail(&listing->reason, 0, "not in this build");
        return;
    }
    listing->count = backends[accelerator]->list(listing->found, &listing->reason);
    int seen[LENGTH(kind_names)] = {0};
    for (int i = 0; i < listing->count; i++) {
        UnfleckDevice *device = &listing->found[i].info;
        (void)snprintf(device->accelerator, sizeof(device->accelerator), "%s",
                       accelerator_names[accelerator]);
        if (device->kind == UNFLECK_DEVICE_CPU)
            (void)snprintf(device->spec, sizeof(device->spec), "cpu");
        else
            (void)snprintf(device->spec, sizeof(device->spec), "%s:%d", kind_names[device->kind],
                           seen[device->kind]++);
    }
}

// Its place in the listing, or -1.
static int find_device(const Listing *listing, unsigned kinds, int number) {
    for (int rank = 0; rank < LENGTH(kinds_best_first); rank++)
        for (int i = 0; i < listing->count; i++) {
            const UnfleckDeviceKind kind = listing->found[i].info.kind;
            if (kind == kinds_best_first[rank] && kinds >> kind & 1 && number-- == 0)
                return i;
        }
    return -1;
}

int unfleck_list_devices(UnfleckDevice *devices, int capacity) {
    Listing listings[ACCELERATOR_COUNT];
    for (int i = 0; i < ACCELERATOR_COUNT; i++)
        list_accelerator(i, &listings[i]);
    const unsigned tiers[] = {GPU_KINDS | KIND(CPU), KIND(SOFTWARE)};
    int count = 0;
    for (int tier = 0; tier < LENGTH(tiers); tier++)
        for (int i = 0; i < ACCELERATOR_COUNT; i++)
            for (int n = 0, at; (at = find_device(&listings[i], tiers[tier], n)) >= 0; n++, count++)
                if (count < capacity)
                    devices[count] = listings[i].found[at].info;
    return count;
}

static bool is_word(const char *text, size_t length, const char *word) {
    return strlen(word) == length && memcmp(text, word, length) == 0;
}

static bool tries(const Request *request, Accelerator accelerator) {
    for (int i = 0; i < request->order_length; i++)
        if (request->order[i] == accelerator)
            return true;
    return false;
}

// av-denoise's names for GPU interfaces stand for whichever is at hand.
static bool add_accelerator(Request *request, const char *name, size_t length) {
    const bool any_gpu = is_word(name, length, "vulkan") || is_word(name, length, "rocm") ||
                         is_word(name, length, "metal");
    bool known = false;
    for (int i = 0; i < ACCELERATOR_COUNT; i++)
        if (is_word(name, length, accelerator_names[i]) || (any_gpu && i != CPU)) {
            known = true;
            if (!tries(request, i))
                request->order[request->order_length++] = i;
        }
    return known;
}

static int parse_accelerators(Request *request, const char *list, UnfleckError *error) {
    for (const char *name = *list ? list : "cuda,opencl,cpu";; name++) {
        name += strspn(name, " ");
        const size_t length = strcspn(name, ", ");
        if (!add_accelerator(request, name, length))
            return uf_fail(error, UNFLECK_ERR_ARGUMENT,
                           "unknown accelerator '%.*s'; use cuda, opencl or cpu", (int)length,
                           name);
        name += length + strspn(name + length, " ");
        if (!*name)
            return UNFLECK_OK;
        if (*name != ',')
            return uf_fail(error, UNFLECK_ERR_ARGUMENT, "put commas between accelerators");
    }
}

static bool parse_number(const char *text, int *number) {
    const size_t digits = strspn(text, "0123456789");
    if (digits == 0 || digits > 9 || text[digits])
        return false;
    *number = (int)strtol(text, NULL, 10);
    return true;
}

static int parse_device(Request *request, const char *spec, UnfleckError *error) {
    if (!*spec || strcmp(spec, "default") == 0) {
        request->kinds = GPU_KINDS | KIND(CPU);
        request->is_default = true;
        return UNFLECK_OK;
    }
    if (strcmp(spec, "cpu") == 0) {
        request->kinds = tries(request, CPU) ? KIND(CPU) : KIND(SOFTWARE);
        return UNFLECK_OK;
    }
    if (parse_number(spec, &request->number)) {
        request->kinds = request->order_length == 1 ? ~0u : GPU_KINDS;
        return UNFLECK_OK;
    }
    const size_t length = strcspn(spec, ":");
    for (int kind = UNFLECK_DEVICE_DISCRETE; kind < LENGTH(kind_names); kind++)
        if (is_word(spec, length, kind_names[kind]) &&
            (!spec[length] || parse_number(spec + length + 1, &request->number))) {
            request->kinds = 1u << kind;
            return UNFLECK_OK;
        }
    return uf_fail(error, UNFLECK_ERR_ARGUMENT,
                   "unknown device '%s'; use default, discrete[:N], integrated[:N], virtual[:N], "
                   "cpu or a number",
                   spec);
}

static int parse_request(Request *request, const UnfleckOptions *options, UnfleckError *error) {
    if (!memchr(options->accelerators, 0, sizeof(options->accelerators)) ||
        !memchr(options->device, 0, sizeof(options->device)) ||
        !memchr(options->kernel_cache, 0, sizeof(options->kernel_cache)))
        return uf_fail(error, UNFLECK_ERR_ARGUMENT, "a text option lacks its terminating zero");
    const int status = parse_accelerators(request, options->accelerators, error);
    return status ? status : parse_device(request, options->device, error);
}

static void append(UnfleckError *text, const char *separator, const char *addition) {
    const size_t used = strlen(text->message);
    (void)snprintf(text->message + used, sizeof(text->message) - used, "%s%s",
                   used ? separator : "", addition);
}

static void explain_mismatch(Listing *listing) {
    if (listing->count)
        uf_fail(&listing->reason, 0, "has only");
    for (int i = 0; i < listing->count; i++)
        append(&listing->reason, i ? ", " : " ", listing->found[i].info.spec);
}

int uf_device_open(UfDevice **device, const UnfleckOptions *options, UnfleckError *error) {
    *device = NULL;
    Request request = {0};
    int status = parse_request(&request, options, error);
    if (status)
        return status;
    UnfleckError reasons = {0};
    for (int i = 0; i < request.order_length; i++) {
        const Accelerator accelerator = request.order[i];
        // Starting a GPU driver takes a noticeable time.
        if (accelerator == CPU ? !(request.kinds & KIND(CPU)) : request.kinds == KIND(CPU))
            continue;
        Listing listing;
        list_accelerator(accelerator, &listing);
        const int index = find_device(&listing, request.kinds, request.number);
        if (index < 0) {
            explain_mismatch(&listing);
        } else {
            status = backends[accelerator]->open(device, &listing.found[index], options,
                                                 &listing.reason);
            if (!status)
                return UNFLECK_OK;
            if (!request.is_default || accelerator == CPU)
                return uf_fail(error, status, "%s", listing.reason.message);
        }
        append(&reasons, "; ", accelerator_names[accelerator]);
        append(&reasons, ": ", listing.reason.message);
    }
    return uf_fail(error, status ? status : UNFLECK_ERR_DEVICE, "no usable device '%s' (%s)",
                   request.is_default ? "default" : options->device,
                   reasons.message[0] ? reasons.message : "cpu: has only cpu");
}
