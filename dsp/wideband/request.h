/* What the search over a band asks of its bins, and what each answers. The back ends run the bins
 * side by side, and the search runs on the host. */
#ifndef DSP_WIDEBAND_REQUEST_H
#define DSP_WIDEBAND_REQUEST_H

#include "dsp/batch.h"

typedef struct {
    bool scans; /* for the evidence of one more source; otherwise for a step of those there are */
    int count;
    vec3 directions[MAX_SOURCES];
    search_grid grid;
    float top_aperture; /* for which the grid is made */
    float credit;       /* the evidence that an eigenvalue which only a source explains adds */
    int first_bin, bins;
    int stride; /* of the bins' answers, in floats */
} bin_request;

/* A bin's members are a bit for each source that it holds. A closed bin answers nothing. */
typedef uint64_t bin_members;
#define BIN_CLOSED (1ULL << MAX_SOURCES)

/* A scan's answer is the evidence in each cell. It ends in these flags, each 0 or 1. An unknown
 * field is ambient noise that could not be whitened. */
typedef enum { HOLDS_AMBIENT, HOLDS_UNKNOWN_FIELD } noise_flag;

PORTABLE int noise_flag_at(const bin_request *request, noise_flag flag) {
    return request->stride - 1 - (int)flag;
}

/* A step's answer is this, then a `member_report` for each member, and then the Gauss-Newton matrix
 * of the members' angles, with the gradient as its last column. */
typedef struct {
    float noise; /* a channel's power */
    float aperture;
    float vectors, live;
} bin_report;

typedef struct {
    float information;
    float from_errors; /* the part of that for which the array's errors set the weight */
    float power;       /* in a channel */
    float null;
} member_report;

PORTABLE int step_answer_floats(const scan_region *scan, int members) {
    int angles = free_angles(scan) * members;
    return (int)((sizeof(bin_report) + sizeof(member_report) * members) / sizeof(float)) +
           angles * (angles + 1);
}

/* A bin keeps a dimension in which a source can fail to fit, unless it has only two. */
PORTABLE int most_members(int live) {
    return min_int(max_int(live - 2, 1), MAX_SOURCES / 2);
}

#endif
