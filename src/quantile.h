#ifndef UF_QUANTILE_H
#define UF_QUANTILE_H

// The value that a `share` of the `count` values lie below; 0 if there are none. Reorders them.
float uf_quantile(float *values, int count, float share);

#endif
