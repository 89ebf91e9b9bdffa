/* An FFT in each lane, by decimation in frequency (Gentleman and Sande, 1966). A frame has hundreds
 * of windows of one size, so this needs no shuffles. KissFFT takes several times as long, and the
 * fast libraries are under the GPL. */
#ifndef DSP_CPU_FFT_H
#define DSP_CPU_FFT_H

#include "dsp/covariance/bins.h"

enum { LARGEST_RADIX = 5 };

/* Real samples lie in pairs, as `size / 2` complex values. */
typedef struct {
    int size; /* even, with no prime factor above LARGEST_RADIX */
    bool is_real;
    complex_lanes *values;
    complex32 *roots; /* exp(j 2 pi k / size) */
    int *places;      /* where the transform leaves each of its values */
} lane_fft;

TEAM int fft_points(const lane_fft *self) {
    return self->is_real ? self->size / 2 : self->size;
}

/* Returns the bytes that it takes of `area`. */
TEAM size_t carve_fft(int size, bool is_real, void *area, lane_fft *out) {
    size_t used = 0;
    *out = (lane_fft){.size = size, .is_real = is_real};
    out->values = carve(area, &used, sizeof *out->values * fft_points(out));
    out->roots = carve(area, &used, sizeof *out->roots * size);
    out->places = carve(area, &used, sizeof *out->places * fft_points(out));
    return used;
}

/* Into how many parts a transform of this length is split. */
TEAM int fft_radix(int length) {
    return length % 4 == 0 ? 4 : (length % 2 == 0 ? 2 : (length % 3 == 0 ? 3 : LARGEST_RADIX));
}

TEAM void fft_plan(const lane_fft *self) {
    for (int k = 0; k < self->size; k++) {
        double radians = 2 * M_PI * k / self->size;
        self->roots[k] = complex_of((float)cos(radians), (float)sin(radians));
    }
    for (int k = 0; k < fft_points(self); k++) {
        self->places[k] = 0;
        for (int length = fft_points(self), digits = k; length > 1;) {
            int radix = fft_radix(length);
            length /= radix;
            self->places[k] += digits % radix * length;
            digits /= radix;
        }
    }
}

TEAM complex_lanes lanes_plus(complex_lanes a, float sign, complex_lanes b) {
    return lanes_add_scaled(a, lanes_of(sign), b);
}

/* -j a */
TEAM complex_lanes quarter_turn_back(complex_lanes a) {
    return complex_lanes_of(a.im, -a.re);
}

/* conj(root) a */
TEAM complex_lanes turned_back(complex32 root, complex_lanes a) {
    return complex_lanes_of(root.re * a.re + root.im * a.im, root.re * a.im - root.im * a.re);
}

/* Turns the transform of `radix * part` values into `radix` transforms of `part` values. */
TEAM void fft_split(const lane_fft *self, complex_lanes *values, size_t radix, size_t part) {
    size_t turn = self->size / radix;
    for (size_t k = 0; k < part; k++) {
        complex_lanes x[LARGEST_RADIX];
        for (size_t p = 0; p < radix; p++) {
            x[p] = values[k + p * part];
        }
        for (size_t q = 0; q < radix; q++) {
            complex_lanes sum = x[0];
            for (size_t p = 1; p < radix; p++) {
                sum = lanes_plus(sum, 1, turned_back(self->roots[p * q % radix * turn], x[p]));
            }
            values[k + q * part] = turned_back(self->roots[q * k * (turn / part)], sum);
        }
    }
}

/* The same for the usual radix, whose roots take no multiplication. */
TEAM void fft_split_in_four(const lane_fft *self, complex_lanes *values, size_t part) {
    size_t stride = self->size / (4 * part);
    for (size_t k = 0; k < part; k++) {
        complex_lanes *x = values + k;
        complex_lanes even_sum = lanes_plus(x[0], 1, x[2 * part]);
        complex_lanes even_rest = lanes_plus(x[0], -1, x[2 * part]);
        complex_lanes odd_sum = lanes_plus(x[part], 1, x[3 * part]);
        complex_lanes odd_rest = quarter_turn_back(lanes_plus(x[part], -1, x[3 * part]));
        x[0] = lanes_plus(even_sum, 1, odd_sum);
        x[part] = turned_back(self->roots[k * stride], lanes_plus(even_rest, 1, odd_rest));
        x[2 * part] = turned_back(self->roots[2 * k * stride], lanes_plus(even_sum, -1, odd_sum));
        x[3 * part] = turned_back(self->roots[3 * k * stride], lanes_plus(even_rest, -1, odd_rest));
    }
}

TEAM void fft_execute(const lane_fft *self) {
    for (int length = fft_points(self); length > 1; length /= fft_radix(length)) {
        int radix = fft_radix(length);
        for (int first = 0; first < fft_points(self); first += length) {
            if (radix == 4) {
                fft_split_in_four(self, self->values + first, length / 4);
            } else if (radix == 2) {
                fft_split(self, self->values + first, 2, length / 2);
            } else {
                fft_split(self, self->values + first, radix, length / radix);
            }
        }
    }
}

/* After fft_execute(). */
TEAM complex_lanes fft_bin(const lane_fft *self, int bin) {
    complex_lanes value = self->values[self->places[wrapped_bin(bin, fft_points(self))]];
    if (!self->is_real) {
        return value;
    }
    /* The transforms of the even and the odd samples are parted by their symmetry. */
    complex_lanes mirrored = self->values[self->places[wrapped_bin(-bin, fft_points(self))]];
    mirrored.im = -mirrored.im;
    complex_lanes odd = turned_back(self->roots[wrapped_bin(bin, self->size)],
                                    quarter_turn_back(lanes_plus(value, -1, mirrored)));
    return lanes_scaled(lanes_plus(lanes_plus(value, 1, mirrored), 1, odd), lanes_of(0.5F));
}

#endif
