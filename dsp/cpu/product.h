/* A Hermitian matrix times a vector: the bulk of a Lanczos step. */
#ifndef DSP_CPU_PRODUCT_H
#define DSP_CPU_PRODUCT_H

#include "dsp/team.h"

/* Sums the rows' conjugates, each times its operand, so that no sum runs across lanes. It takes
 * `width` registers of the rows at a time. */
TEAM void product_columns(const complex32 *matrix, int size, int pitch, const float *operand,
                          float *product, int first, int width) {
    enum { MOST_WIDTH = 4 };
    lanes by_re[MOST_WIDTH] = {0};
    lanes by_im[MOST_WIDTH] = {0};
    for (int k = 0; k < size; k++) {
        const float *row = (const float *)(matrix + (size_t)k * size + first);
        for (int w = 0; w < width; w++) {
            lanes entries = lanes_load(row + w * LANES);
            by_re[w] += entries * operand[k];
            by_im[w] += entries * operand[pitch + k];
        }
    }
    float re[MOST_WIDTH * LANES];
    float im[MOST_WIDTH * LANES];
    for (int w = 0; w < width; w++) {
        lanes_store(re + w * LANES, by_re[w]);
        lanes_store(im + w * LANES, by_im[w]);
    }
    for (int i = 0; i < width * LANES / 2; i++) {
        bool inside = first + i < size;
        float sum_re = re[2 * i] + im[2 * i + 1];
        float sum_im = im[2 * i] - re[2 * i + 1];
        product[first + i] = inside ? sum_re : 0;
        product[pitch + first + i] = inside ? sum_im : 0;
    }
}

TEAM void hermitian_product(const complex32 *matrix, int size, int pitch, const float *operand,
                            float *product) {
    int first = 0;
    for (; first + LANES < size; first += 2 * LANES) {
        product_columns(matrix, size, pitch, operand, product, first, 4);
    }
    if (first < size) {
        product_columns(matrix, size, pitch, operand, product, first, 2);
    }
}

#endif
