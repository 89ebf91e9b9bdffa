#include "daemon/hosts.h"

#include <arpa/inet.h>
#include <string.h>

enum { LONGEST_NAME = 255 };

bool host_is_allowed(const config_http *settings, const char *host) {
    if (!host) {
        return true;
    }
    bool is_v6 = host[0] == '[';
    size_t length = strcspn(host + is_v6, is_v6 ? "]" : ":");
    char name[LONGEST_NAME + 1] = "";
    memcpy(name, host + is_v6, length <= LONGEST_NAME ? length : 0);
    struct in6_addr address;
    bool allowed = inet_pton(is_v6 ? AF_INET6 : AF_INET, name, &address) == 1 ||
                   strcasecmp(name, "localhost") == 0;
    for (size_t i = 0; i < settings->host_count; i++) {
        allowed |= strcasecmp(name, settings->hosts[i]) == 0;
    }
    return allowed;
}
