#include "daemon/audience.h"

#include "daemon/units.h"

bool audience_open(audience *self, doa_error *error) {
    return (self->subscribers = spectra_create(error)) && (self->viewers = views_create(error));
}

void audience_attach(audience *self, const doa_config *config, net_socket *const *opened) {
    self->config = config;
    spectra_attach(self->subscribers, config, opened);
    views_clear(self->viewers);
}

void audience_close(audience *self) {
    spectra_destroy(self->subscribers);
    views_destroy(self->viewers);
}

void audience_update(audience *self, engine *solver) {
    spectra_read_subscriptions(self->subscribers);
    bool present = false;
    for (size_t i = 0; i < self->config->array_count; i++) {
        int64_t subscribed_ns = spectra_interval_ns(self->subscribers, i);
        int64_t viewed_ns = views_interval_ns(self->viewers, i);
        int64_t interval_ns = subscribed_ns < viewed_ns ? subscribed_ns : viewed_ns;
        /* Before the engine hears of it, or the first spectrum could go unseen. */
        if (interval_ns != NEVER)
            self->present = present = true;
        engine_want_screen_size(solver, i, subscribed_ns == NEVER);
        engine_want_spectra(solver, i, interval_ns == NEVER ? NO_SPECTRA : interval_ns);
    }
    self->present = present;
}

/* A batch holds the frames of one array, and its last result keeps the page's sources moving. */
void audience_show_results(audience *self, const doa_answer *batch, size_t count) {
    const doa_answer *last = &batch[count - 1];
    if (self->present && last->error.code == ERROR_NONE) {
        views_note_result(self->viewers, last->lane, last);
    }
}

void audience_show_spectrum(audience *self, size_t array_index, const doa_answer *answer,
                            bool for_screen) {
    if (!for_screen) {
        spectra_publish(self->subscribers, array_index, answer);
    }
    views_note_spectrum(self->viewers, array_index, answer);
}
