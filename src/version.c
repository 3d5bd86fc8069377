#include "unfleck/unfleck.h"

const char *unfleck_version(void) {
    return UF_VERSION;
}
