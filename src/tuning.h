// Marks the constants that tools/fit.py fits. Only a build with -DUF_TUNING reads the environment.
#ifndef UF_TUNING_H
#define UF_TUNING_H

#ifdef UF_TUNING
#include <stdlib.h>

static inline float uf_tuned(const char *variable, float value) {
    const char *text = getenv(variable);
    return text ? strtof(text, NULL) : value;
}

#define UF_TUNED(name, value) uf_tuned("UF_" #name, value)
#else
#define UF_TUNED(name, value) (value)
#endif

#endif
