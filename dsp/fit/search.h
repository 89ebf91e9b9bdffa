/* Finds the best model with each count, by a floating search (Pudil, Novovicova and Kittler, 1994):
 * it adds a source, and then takes out others for as long as that improves the smaller models. */
#ifndef DSP_FIT_SEARCH_H
#define DSP_FIT_SEARCH_H

#include "dsp/fit/count.h"
#include "dsp/fit/starts.h"

/* A new source is tried at the residual's highest lobes, while they reach this share of the first.
 * The second try is beside one of the sources, whose lobe may hold two. */
enum { MOST_TRIES = 4 };
#define LOWEST_TRIED_LOBE 0.5F
/* A model replaces another only if its cost is lower by more than the refinement's tolerance. */
#define LEAST_IMPROVEMENT 0.05F
/* Several equal sources can each be within chance until the last is found. So the search goes this
 * many sources past the last that counted, while each takes a good share of some residual. */
enum { LOOK_AHEAD = 3 };
#define PROMISING_SHARE 0.25F
/* A residual 24 dB down is nearly always noise, of which a small array's next source takes a
 * quarter by chance. There a source has to stand out by itself. */
#define SPENT_RESIDUAL 0.004F
#define PROMISING_SHARE_OF_SPENT 0.65F
/* A step that chance gives in only this share of the frames always leads on. */
#define PROMISING_CHANCE 0.3F
/* Errors of 0.5 dB and 5 degrees leave this much of an eigenvector. */
#define USUAL_ARRAY_ERROR 0.01F
/* A source this close to the plane or the line of the array is on its horizon. */
#define HORIZON_HEIGHT 0.02F
/* Bounds a frame's time. Scenes that can be solved take under half as many. */
enum { MOST_SCANS_PER_SOURCE = 5 };
/* Noise that changes only a few times in a frame has large eigenvalues, just as carriers do. Over a
 * faster floor, though, it has more than these. */
enum { MOST_SLOW_SOURCES = 3 };

typedef struct {
    search_grid sky; /* all directions, so that a source beyond the scan leaves no sidelobes */
    float looks;
    int most;
    int scans_left;
} model_search;

/* Minus the log-likelihood for each degree of freedom, where each residual has its own level. */
TEAM float level_cost(const fit_state *self, const source_model *model, int without) {
    const projection *fit = &self->projected;
    float freedom = residual_freedom(self, model->count);
    float cost = 0;
    FOR_ROLLED (k, self->target.rank) {
        float lost = without < 0
                         ? 0
                         : complex_power(amplitude_of(fit, without, k)) * own_share(fit, without);
        cost += logf(model->residuals[k] + lost + freedom * self->sampling[k] + LEAST_RESIDUAL);
    }
    return cost;
}

/* Whether the projected model's sources lie far enough apart for the eigenvalues that they have. */
TEAM bool is_resolved(const fit_state *self) {
    const projection *fit = &self->projected;
    int detected = self->in.signal->detected;
    int crowded = 0;
    FOR_ROLLED (source, fit->sources) {
        if (own_share(fit, source) < LEAST_RESOLVED_SHARE) {
            return false;
        }
        crowded += own_share(fit, source) < LEAST_ECHO_SHARE;
    }
    return crowded == 0 || (detected > 1 && crowded <= detected);
}

/* Keeps `current`, which is refined, if it is the best with its count. Returns whether it is. */
CREW bool keep_if_better(fit_state *self) {
    source_model *model = self->current;
    source_model *kept = &self->room.models[model->count];
    float lowest = INFINITY;
    int weakest = 0;
    FOR_EACH (source, model->count) {
        float cost = level_cost(self, model, source);
        weakest = cost < lowest ? source : weakest;
        lowest = at_most(cost, lowest);
    }
    team_lowest(&lowest, &weakest);
    float cost = level_cost(self, model, -1);
    bool better = cost < kept->cost - LEAST_IMPROVEMENT;
    bool resolved = is_resolved(self);
    crew_sync();
    if (crew_leads()) {
        model->cost = cost;
        model->weakest = weakest;
        model->resolved = resolved;
    }
    if (better) {
        model_copy(kept, model);
    }
    crew_sync();
    return better;
}

TEAM void start_without(fit_state *self, const source_model *model, int source) {
    model_copy(self->current, model);
    if (crew_leads()) {
        self->current->directions[source] = model->directions[model->count - 1];
        self->current->count = model->count - 1;
    }
    crew_sync();
}

/* Takes the weakest source out of the best model with `count`. Returns whether that gave a better
 * one with one fewer. */
CREW bool shrink_model(fit_state *self, int count) {
    start_without(self, &self->room.models[count], self->room.models[count].weakest);
    fit_refine(self);
    return keep_if_better(self);
}

/* Whether one more source has taken a good share of some residual. */
TEAM bool is_promising(const fit_state *self, const source_model *larger,
                       const source_model *smaller) {
    bool promising = false;
    FOR_ROLLED (k, self->target.rank) {
        float before = smaller->residuals[k];
        float share = before < SPENT_RESIDUAL ? PROMISING_SHARE_OF_SPENT : PROMISING_SHARE;
        promising |= larger->residuals[k] < (1 - share) * before;
    }
    return promising;
}

/* Adds the best source to `current`. Returns whether that gave a better model. */
CREW bool extend_model(fit_state *self, model_search *search) {
    source_model *smaller = self->room.spares;
    source_model *best = smaller + 1;
    scan_residuals(self, search->sky, LEAST_SCANNED_SHARE);
    model_copy(smaller, self->current);
    search->scans_left--;
    bool improved = false;
    float first = 0;
    FOR_ROLLED (tries, MOST_TRIES) {
        vec3 u;
        if (tries > 0 && !is_promising(self, best, smaller)) {
            break;
        }
        float gain =
            take_highest_lobe(self, slots_for(&search->sky), tries == 1 ? smaller : NULL, &u);
        first = at_least(gain, first);
        if (tries > 0 && gain < LOWEST_TRIED_LOBE * first) {
            continue;
        }
        model_copy(self->current, smaller);
        model_end_with(self->current, smaller->count, u);
        fit_refine(self);
        improved |= keep_if_better(self);
        if (tries == 0 || self->current->cost < best->cost) {
            model_copy(best, self->current);
        }
    }
    model_copy(self->current, best);
    return improved;
}

/* Whether a model may be stuck in a wrong place: with a source held back by the horizon, or with
 * more left of a trusted eigenvector than of the others. */
TEAM bool may_be_stuck(const fit_state *self, const source_model *model) {
    const scan_region *scan = &self->model->scan;
    bool stuck = false;
    FOR_ROLLED (source, vec3_dot(scan->mirror, scan->mirror) > 0 ? model->count : 0) {
        stuck |= fabsf(vec3_dot(model->directions[source], scan->mirror)) < HORIZON_HEIGHT;
    }
    int judged = model->count >= self->trusted ? max_int(self->trusted, 1) : 0;
    float best = judged > 1 ? 1 : 0;
    FOR_ROLLED (k, judged) {
        best = at_most(model->residuals[k], best);
    }
    FOR_ROLLED (k, judged) {
        stuck |= (!self->target.knows_noise || stands_far_above_noise(self, k)) &&
                 model->residuals[k] >
                     residual_from_noise(self, model, k) +
                         clamp(MISFIT_SPREAD * best, USUAL_ARRAY_ERROR, LARGEST_ARRAY_ERROR);
    }
    return stuck && !leaves_only_noise(self, model);
}

/* Looks anew for each source of the best model with `count`. Returns whether that improved it. */
TEAM bool replace_sources(fit_state *self, model_search *search, int count) {
    const source_model *model = &self->room.models[count];
    bool improved = false;
    for (int source = count - 2; source >= 0 && search->scans_left > 0 && may_be_stuck(self, model);
         source--) {
        start_without(self, model, source);
        improved |= extend_model(self, search);
    }
    return improved;
}

TEAM bool has_model(const fit_state *self, int count) {
    return self->room.models[count].cost < INFINITY;
}

/* The largest model up to `most` that beats each smaller one, down to the last that did. */
CREW int choose_count(const fit_state *self, int most, float looks) {
    const source_model *models = self->room.models;
    int chosen = 0;
    for (int count = 1; count <= most && has_model(self, count); count++) {
        bool beats_all = models[count].resolved;
        for (int smaller = count - 1; beats_all && smaller >= chosen; smaller--) {
            beats_all = model_beats(self, &models[count], &models[smaller], looks);
        }
        chosen = beats_all ? count : chosen;
    }
    return chosen;
}

/* An eigenvalue that has barely cleared the noise is too faint to show an echo. */
TEAM bool may_hide_echoes(const fit_state *self, const source_model *model) {
    bool hides = false;
    FOR_ROLLED (k, self->target.rank) {
        hides |= model->residuals[k] > residual_from_noise(self, model, k) &&
                 (!self->target.knows_noise || stands_far_above_noise(self, k));
    }
    return hides;
}

TEAM bool is_worth_extending(const fit_state *self, const model_search *search, int count) {
    const source_model *model = &self->room.models[count];
    if (count == search->most || search->scans_left <= 0 || !has_model(self, count)) {
        return false;
    }
    if (count < max_int(max_int(self->model->fixed_count, self->model->min_sources), 1)) {
        return true;
    }
    if (count >= self->target.rank && !may_hide_echoes(self, model)) {
        return false;
    }
    int chosen = choose_count(self, count, search->looks);
    bool is_far_off =
        self->trusted > 0 && self->room.models[chosen].residuals[0] > LARGEST_ARRAY_ERROR;
    return chosen == count || count < self->trusted ||
           (is_promising(self, model, model - 1) && (count - chosen < LOOK_AHEAD || is_far_off)) ||
           log_chance_of_fit(self, model, model - 1, search->looks) < logf(PROMISING_CHANCE);
}

/* How many eigenvalues nothing but a source explains. Slow noise may explain them all if more than
 * a few are slow, or if they are slow and have no floor under them. */
TEAM int count_trusted(const fit_state *self) {
    const subspace *signal = self->in.signal;
    bool is_many = signal->detected > MOST_SLOW_SOURCES;
    bool is_slow = (is_many || subspace_tail(signal, signal->detected) < ROUNDING_SHARE) &&
                   snapshots_per_independent(signal, self->model, &self->in.frame,
                                             is_many ? MOST_SLOW_SOURCES - 1 : 0, true,
                                             self->room.alias_vector) > 1;
    return is_slow ? 0 : min_int(signal->clear, self->target.rank);
}

TEAM void begin_search(fit_state *self, int most) {
    source_model *models = self->room.models;
    crew_sync();
    if (crew_team() == 0) {
        int trusted = count_trusted(self);
        FOR_EACH (count, most + 1) {
            model_begin(&models[count], count == 0 ? 0 : INFINITY);
        }
        FOR_EACH (k, self->target.rank) {
            models[0].residuals[k] = 1;
        }
        if (team_leads()) {
            *self->counter = trusted;
        }
    }
    crew_sync();
    self->trusted = *self->counter;
}

/* Climbs from the best model with `count`. Returns whether it has come to a complete one, which is
 * then in `current`. */
CREW bool float_upward(fit_state *self, model_search *search, int count) {
    const source_model *models = self->room.models;
    while (!(has_model(self, count) && model_is_complete(self, &models[count]))) {
        if (!is_worth_extending(self, search, count)) {
            return false;
        }
        model_copy(self->current, &models[count++]);
        bool improved = extend_model(self, search);
        if (has_model(self, count) && is_promising(self, &models[count], &models[count - 1])) {
            improved |= replace_sources(self, search, count);
            while (improved && count > 1 && shrink_model(self, count)) {
                count--;
            }
        }
    }
    model_copy(self->current, &models[count]);
    return true;
}

/* Where sources share a beam, MUSIC's peaks can all be wrong. This builds a model without them. */
TEAM bool start_afresh(fit_state *self, model_search *search, int count) {
    model_copy(self->current, self->room.models);
    FOR_ROLLED (source, count) {
        extend_model(self, search);
    }
    return float_upward(self, search, count - 1);
}

/* Goes on from MUSIC's peaks, which are refined in `current`, and leaves the chosen model there. */
CREW void search_models(fit_state *self) {
    const source_model *models = self->room.models;
    model_search search;
    search.sky = grid_of_sky(&self->model->scan, &self->frame->grid, self->array.aperture);
    search.looks = scan_looks(&self->model->scan, &search.sky);
    search.most = most_identifiable(self);
    search.scans_left = MOST_SCANS_PER_SOURCE * search.most;
    int count = self->current->count;
    begin_search(self, search.most);
    keep_if_better(self);
    for (int larger = count; larger > 1; larger--) {
        shrink_model(self, larger);
    }
    int start = choose_count(self, count, search.looks);
    start -= start > 0 && start == count && may_be_stuck(self, &models[count]);
    /* For a lone eigenvector, MUSIC's scan was the one that would come first. */
    if (self->target.rank == 1 && count == 1 && is_promising(self, &models[1], models)) {
        start = 1;
    }
    int rank = self->trusted;
    if (float_upward(self, &search, start) ||
        (rank > 1 && has_model(self, rank) &&
         may_be_stuck(self, &models[choose_count(self, search.most, search.looks)]) &&
         start_afresh(self, &search, rank))) {
        return;
    }
    int chosen = choose_count(self, search.most, search.looks);
    int least = min_int(max_int(self->model->fixed_count, self->model->min_sources), search.most);
    bool takes_least =
        chosen < least && has_model(self, least) && self->room.models[least].resolved;
    model_copy(self->current, &self->room.models[takes_least ? least : chosen]);
}

#endif
