/* Prints the azimuths that doad finds in each frame, and its errors.
 * Build: cc -o subscriber examples/subscriber.c $(pkg-config --cflags --libs doad libcjson)
 * Run:   ./subscriber [CONFIG] */
#include <cjson/cJSON.h>
#include <doad.h>
#include <stdio.h>

static void print_answer(const cJSON *answer) {
    const char *error = cJSON_GetStringValue(cJSON_GetObjectItem(answer, "error"));
    if (error) {
        printf("error: %s\n", error);
        return;
    }
    printf("frame %.0f:", cJSON_GetNumberValue(cJSON_GetObjectItem(answer, "sequence")));
    const cJSON *source, *sources = cJSON_GetObjectItem(answer, "sources");
    cJSON_ArrayForEach(source, sources) {
        printf(" %.2f", cJSON_GetNumberValue(cJSON_GetObjectItem(source, "azimuth_deg")));
    }
    printf("\n");
}

int main(int count, char **arguments) {
    doad_error error;
    doad_listener *listener =
        doad_listener_create(count > 1 ? arguments[1] : "config/doad.json", NULL, &error);
    doad_message message;
    while (listener != NULL && doad_listener_receive(listener, -1, &message, &error)) {
        if (message.kind != DOAD_MESSAGE_STATUS) {
            cJSON *answer = cJSON_ParseWithLength(message.json, message.bytes);
            print_answer(answer);
            cJSON_Delete(answer);
            fflush(stdout);
        }
    }
    fprintf(stderr, "subscriber: %s\n", error.message);
    doad_listener_destroy(listener);
    return 1;
}
