/* Directions within the scan: moving along it, its mirror, its edges, and which alias to report. */
#ifndef DSP_ARRAY_REGION_H
#define DSP_ARRAY_REGION_H

#include "core/result.h"
#include "dsp/array/model.h"

/* The free directions around a point. With one angle fixed, `second` is 0. */
typedef struct {
    vec3 first, second; /* toward rising azimuth and elevation, as far as those are free */
    vec3 bend;          /* the second derivative of a path along either */
} tangents;

PORTABLE tangents region_tangents(const scan_region *scan, vec3 u) {
    tangents t = {{0, 0, 0}, {0, 0, 0}, vec3_scaled(u, -1)};
    float level = sqrtf(u.x * u.x + u.y * u.y);
    bool own_azimuth = scans_azimuth(scan) && level > 1e-12F;
    vec3 facing = own_azimuth ? vec3_of(u.x / level, u.y / level, 0) : scan->facing;
    vec3 up = vec3_of(-u.z * facing.x, -u.z * facing.y, vec3_dot(u, facing));
    t.first = scans_azimuth(scan) ? vec3_of(-facing.y, facing.x, 0) : up;
    if (!scans_elevation(scan)) {
        t.bend = vec3_scaled(facing, -1 / level);
    } else if (scans_azimuth(scan)) {
        t.second = up;
    }
    return t;
}

/* Takes a step along the tangents, and returns to the sphere or to the circle that is scanned. */
PORTABLE vec3 region_move(const scan_region *scan, vec3 u, vec3 step) {
    vec3 moved = vec3_plus(u, 1, step);
    if (scans_elevation(scan)) {
        return vec3_scaled(moved, 1 / sqrtf(vec3_dot(moved, moved)));
    }
    float back = sqrtf((u.x * u.x + u.y * u.y) / (moved.x * moved.x + moved.y * moved.y));
    return vec3_of(moved.x * back, moved.y * back, u.z);
}

/* Within a twentieth of a degree of the mirror, the two images are one direction. */
#define LEAST_MIRROR_HEIGHT 1e-3F

PORTABLE vec3 region_mirrored(const scan_region *scan, vec3 u) {
    return vec3_plus(u, -2 * vec3_dot(u, scan->mirror), scan->mirror);
}

/* The direction or its mirror image, whichever is on the side of the scan's middle. */
PORTABLE vec3 region_folded(const scan_region *scan, vec3 u) {
    return vec3_dot(u, scan->mirror) < 0 ? region_mirrored(scan, u) : u;
}

/* The variance of the path lengths along `v`, in the model's units. */
PORTABLE float region_extent2(const scan_region *scan, vec3 v) {
    return v.x * vec3_dot(scan->metric[0], v) + v.y * vec3_dot(scan->metric[1], v) +
           v.z * vec3_dot(scan->metric[2], v);
}

/* Across under a seventh of its extent, an array is as good as flat. */
#define FLAT_EXTENT2 0.02F

PORTABLE bool region_has_height(const scan_region *scan) {
    return scan->metric[2].z > FLAT_EXTENT2;
}

PORTABLE bool region_has_breadth(const scan_region *scan) {
    return scan->metric[0].x + scan->metric[1].y > FLAT_EXTENT2;
}

/* The same in radians of phase, on an array whose unit is `aperture` wavelengths. */
PORTABLE float region_phase2(const scan_region *scan, float aperture, vec3 v) {
    return square(TWO_PI * aperture) * region_extent2(scan, v);
}

/* Whether two directions lie in one lobe of the beam, which is about a radian of rms phase wide.
 * A nearly flat array's mirror image is near in phase, but not in angle. */
PORTABLE bool region_share_a_lobe(const scan_region *scan, float aperture, vec3 u, vec3 v) {
    const float widest_lobe_cosine = 0.9F;
    return vec3_dot(u, v) > widest_lobe_cosine &&
           region_phase2(scan, aperture, vec3_plus(u, -1, v)) < 1;
}

/* A direction's angles at the nearest point of the scan, and how far outside each one lies. */
typedef struct {
    doa_direction angles;
    float beyond_azimuth_deg, beyond_elevation_deg;
} placement;

/* In float within an eighth of a turn, where that is exact enough, as a GPU's double is slow. */
PORTABLE double angle_deg_of(float x, float y) {
    bool steep = fabsf(y) > fabsf(x);
    float slope = steep ? -x / y : (y == 0 ? 0 : y / x);
    double base = steep ? copysignf(90, y) : (x < 0 ? copysignf(180, y) : 0);
    return base + DEGREES_PER_RADIAN * atanf(slope);
}

PORTABLE double wrapped_deg(double angle_deg) {
    return angle_deg - 360 * rint(angle_deg * (1.0 / 360));
}

/* Clamps an angle on the circle to a range, and returns by how much. */
PORTABLE float clamp_angle(double *angle_deg, double from_deg, double span_deg) {
    double middle = from_deg + span_deg / 2;
    double offset = wrapped_deg(*angle_deg - middle);
    double beyond = fabs(offset) - span_deg / 2;
    if (beyond <= 0) {
        return 0;
    }
    *angle_deg = wrapped_deg(middle + copysign(span_deg / 2, offset));
    return (float)beyond;
}

PORTABLE placement region_place(const scan_region *scan, vec3 u) {
    placement place = {{NAN, NAN}, 0, 0};
    float level = vec3_dot(u, scan->facing);
    if (scans_azimuth(scan)) {
        level = sqrtf(u.x * u.x + u.y * u.y);
        place.angles.azimuth_deg = angle_deg_of(u.x, u.y);
        place.beyond_azimuth_deg =
            clamp_angle(&place.angles.azimuth_deg, scan->azimuth_from_deg, scan->azimuth_span_deg);
    }
    if (scans_elevation(scan)) {
        place.angles.elevation_deg = angle_deg_of(level, u.z);
        place.beyond_elevation_deg = clamp_angle(
            &place.angles.elevation_deg, scan->elevation_from_deg, scan->elevation_span_deg);
    }
    return place;
}

/* Whether `u` is reported rather than its alias `v`: the one in the scan, the one nearer the
 * middle, the higher elevation, and then the higher azimuth. */
PORTABLE bool region_prefers(const scan_region *scan, vec3 u, vec3 v) {
    const float tie = 1e-5F;
    placement a = region_place(scan, u);
    placement b = region_place(scan, v);
    float further_out = a.beyond_azimuth_deg + a.beyond_elevation_deg - b.beyond_azimuth_deg -
                        b.beyond_elevation_deg;
    float nearer = vec3_dot(u, scan->middle) - vec3_dot(v, scan->middle);
    if (fabsf(further_out) > 100 * tie) {
        return further_out < 0;
    }
    if (fabsf(nearer) > tie) {
        return nearer > 0;
    }
    return fabsf(u.z - v.z) > tie ? u.z > v.z : a.angles.azimuth_deg > b.angles.azimuth_deg;
}

#endif
