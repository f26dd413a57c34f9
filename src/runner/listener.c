// Words the runner's news, and hands it to the listener.
#include "runner/listener.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/memory.h"

void listener_tell(const RunListener *listener, NewsKind kind, uint32_t pid, const char *format,
                   ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    listener->on_news(kind, pid, text);
    free(text);
}

void listener_tell_notices(const RunListener *listener, const Profile *profile, size_t *told) {
    for (; *told < arrlenu(profile->notices); ++*told)
        if (profile->notices[*told].level != NOTICE_NOTE)
            listener->on_notice(profile, &profile->notices[*told]);
}
