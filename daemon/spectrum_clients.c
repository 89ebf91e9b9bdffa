#include "daemon/spectrum_clients.h"

#include "daemon/units.h"

bool spectrum_clients_open(spectrum_clients *self, doa_error *error) {
    return (self->subscribers = spectra_create(error)) && (self->viewers = views_create(error));
}

void spectrum_clients_attach(spectrum_clients *self, const doa_config *config,
                             net_socket *const *opened) {
    self->config = config;
    spectra_attach(self->subscribers, config, opened);
    views_clear(self->viewers);
}

void spectrum_clients_close(spectrum_clients *self) {
    spectra_destroy(self->subscribers);
    views_destroy(self->viewers);
}

void spectrum_clients_update(spectrum_clients *self, engine *solver) {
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
void spectrum_clients_show_results(spectrum_clients *self, const doa_answer *batch, size_t count) {
    const doa_answer *last = &batch[count - 1];
    if (self->present && last->error.code == ERROR_NONE) {
        views_note_result(self->viewers, last->lane, last);
    }
}

void spectrum_clients_show_spectrum(spectrum_clients *self, size_t array_index,
                                    const doa_answer *answer, bool for_screen) {
    if (!for_screen) {
        spectra_publish(self->subscribers, array_index, answer);
    }
    views_note_spectrum(self->viewers, array_index, answer);
}
