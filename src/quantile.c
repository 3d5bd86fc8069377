#include "quantile.h"

float uf_quantile(float *values, int count, float share) {
    if (count <= 0)
        return 0;
    const int rank = (int)(share * (float)(count - 1) + 0.5f);
    for (int low = 0, high = count - 1; low < high;) {
        const float pivot = values[rank];
        int i = low, j = high;
        while (i <= j) {
            while (values[i] < pivot)
                i++;
            while (values[j] > pivot)
                j--;
            if (i <= j) {
                const float swapped = values[i];
                values[i++] = values[j];
                values[j--] = swapped;
            }
        }
        low = j < rank ? i : low;
        high = rank < i ? j : high;
    }
    return values[rank];
}
