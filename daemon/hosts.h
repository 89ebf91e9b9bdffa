/* Which Host an HTTP request may name. A web page from elsewhere can point a name of its own at
 * this machine and so read these pages, but its requests then carry that name. */
#ifndef DAEMON_HOSTS_H
#define DAEMON_HOSTS_H

#include "config/config.h"

/* `host` is the header's value, or NULL where there is none, which no browser sends. */
bool host_is_allowed(const config_http *settings, const char *host);

#endif
