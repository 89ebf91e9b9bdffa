/* Users' text, made safe for one line of a log. */
#ifndef CORE_LOG_TEXT_H
#define CORE_LOG_TEXT_H

#include <ctype.h>

/* Keys and paths are the user's text, and must not start a line of their own. */
static inline void mask_control_characters(char *text) {
    for (char *c = text; *c; c++)
        if (iscntrl((unsigned char)*c))
            *c = '?';
}

#endif
