#include "dsp/array/shape.h"

#include "dsp/portable.h"

#include <lapacke.h>
#include <string.h>

static const double AXES[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};

static double covariance_between(const array_shape *self, const double a[3], const double b[3]) {
    double sum = 0;
    for (int i = 0; i < 9; i++) {
        sum += a[i / 3] * self->covariance[i / 3][i % 3] * b[i % 3];
    }
    return sum;
}

static shape_axes principal_axes(const array_shape *self, const double basis[][3], int count) {
    double matrix[9];
    double values[3] = {0};
    double work[16];
    for (int i = 0; i < count * count; i++) {
        matrix[i] = covariance_between(self, basis[i / count], basis[i % count]);
    }
    LAPACKE_dsyev_work(LAPACK_COL_MAJOR, 'V', 'U', count, matrix, count, values, work, 16);

    shape_axes axes = {.count = count};
    for (int k = 0; k < count; k++) {
        int from = count - 1 - k;
        axes.variance[k] = values[from];
        axes.wide += values[from] > self->flat_variance;
        for (int i = 0; i < 3 * count; i++) {
            axes.axis[k][i % 3] += matrix[from * count + i / 3] * basis[i / 3][i % 3];
        }
    }
    return axes;
}

shape_axes shape_in_space(const array_shape *self) {
    return principal_axes(self, AXES, 3);
}

shape_axes shape_from_above(const array_shape *self) {
    return principal_axes(self, AXES, 2);
}

shape_axes shape_in_scan(const array_shape *self, const array_settings *settings) {
    if (range_span_deg(settings->azimuth) > 0) {
        return principal_axes(self, AXES, range_span_deg(settings->elevation) > 0 ? 3 : 2);
    }
    double azimuth = settings->azimuth.from_deg / DEGREES_PER_RADIAN;
    const double upright[2][3] = {{cos(azimuth), sin(azimuth), 0}, {0, 0, 1}};
    return principal_axes(self, upright, 2);
}

/* Surveyed arrays are never quite flat. A hundredth of a wavelength does not tell front from back,
 * and without a carrier the wavelength is taken to suit the elements' spacing. */
static double flat_extent_m(const array_shape *self, const array_settings *settings) {
    double frequency_hz = design_frequency_hz(settings);
    double wavelength_m =
        frequency_hz > 0 ? settings->speed_mps / frequency_hz : 7 * self->extent_m / self->size;
    return fmin(0.01 * wavelength_m, 0.03 * self->extent_m);
}

array_shape shape_of(const array_settings *settings) {
    array_shape self = {.size = settings->elements};
    for (uint32_t i = 0; i < 3 * self.size; i++) {
        self.centre_m[i % 3] += settings->positions_m[i / 3][i % 3] / self.size;
    }
    for (uint32_t element = 0; element < self.size; element++) {
        const double *p = settings->positions_m[element];
        for (int i = 0; i < 9; i++) {
            self.covariance[i / 3][i % 3] +=
                (p[i / 3] - self.centre_m[i / 3]) * (p[i % 3] - self.centre_m[i % 3]) / self.size;
        }
    }
    double widest = shape_in_space(&self).variance[0];
    for (int i = 0; i < 9; i++) {
        self.covariance[i / 3][i % 3] /= widest;
    }
    self.extent_m = sqrt(widest);
    self.flat_variance = pow(flat_extent_m(&self, settings) / self.extent_m, 2);
    return self;
}

bool shape_pair_opposites(const array_shape *self, const array_settings *settings, int *opposite) {
    double tolerance_m = flat_extent_m(self, settings) / 4;
    memset(opposite, -1, sizeof *opposite * self->size);
    for (uint32_t i = 0; i < self->size; i++) {
        const double *p = settings->positions_m[i];
        double nearest = opposite[i] < 0 ? INFINITY : 0;
        int partner = opposite[i];
        for (uint32_t k = i; k < self->size; k++) {
            const double *q = settings->positions_m[k];
            double apart2 = 0;
            for (int axis = 0; axis < 3; axis++) {
                apart2 += pow(p[axis] + q[axis] - 2 * self->centre_m[axis], 2);
            }
            if (apart2 < nearest && opposite[k] < 0) {
                nearest = apart2;
                partner = (int)k;
            }
        }
        if (!(sqrt(nearest) <= tolerance_m)) {
            return false;
        }
        opposite[i] = partner;
        opposite[partner] = (int)i;
    }
    return true;
}

/* The azimuth of a horizontal axis, in (-135, 45], so that the side to its left is near +x or +y.
 */
static double axis_azimuth_deg(const double axis[3]) {
    double azimuth = round(atan2(axis[1], axis[0]) * DEGREES_PER_RADIAN * 1000) / 1000;
    return azimuth + (azimuth > 45 ? -180 : 0) + (azimuth <= -135 ? 180 : 0);
}

void shape_default_scan(const array_shape *self, bool with_mirror, angle_range *azimuth,
                        angle_range *elevation) {
    /* Scatter that tells the two sides apart is still too little to measure an angle with. */
    array_shape roughly = *self;
    roughly.flat_variance = fmin(16 * self->flat_variance, 0.001);
    shape_axes space = shape_in_space(&roughly);
    shape_axes above = shape_from_above(&roughly);
    double along_deg = above.wide > 0 ? axis_azimuth_deg(above.axis[0]) : 0;
    bool line = space.wide == 1;
    bool level = self->covariance[2][2] <= roughly.flat_variance;

    *azimuth = above.wide == 1 && !with_mirror ? (angle_range){along_deg, along_deg + 180}
                                               : (angle_range){-180, 180};
    *elevation = (angle_range){level ? 0 : -90, 90};
    if (line && self->covariance[2][2] > 0.5) {
        *azimuth = (angle_range){along_deg, along_deg};
    } else if (line) {
        *elevation = (angle_range){0, 0};
    }
}

void unit_toward(double azimuth_deg, double elevation_deg, double unit[3]) {
    double azimuth = azimuth_deg / DEGREES_PER_RADIAN;
    double elevation = elevation_deg / DEGREES_PER_RADIAN;
    unit[0] = cos(elevation) * cos(azimuth);
    unit[1] = cos(elevation) * sin(azimuth);
    unit[2] = sin(elevation);
}
