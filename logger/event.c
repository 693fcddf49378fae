#include "logger/event.h"

const char *ns_cause_name(NsCause cause)
{
    static const char *const names[NS_CAUSES] = { "up", "unobserved", "lost", "stopped", "link" };
    return cause < NS_CAUSES ? names[cause] : "unknown";
}

bool ns_cause_is_failure(NsCause cause)
{
    return cause == NS_CAUSE_LOST;
}
