#include "logger/event.h"

#include <strings.h>

static const struct {
    const char *name;
    NsSpellKind kind;
} causes[NS_CAUSES] = {
    [NS_CAUSE_NONE] = { "up", NS_SPELL_UP },
    [NS_CAUSE_UNOBSERVED] = { "unobserved", NS_SPELL_UNKNOWN },
    [NS_CAUSE_LOST] = { "lost", NS_SPELL_FAILED },
    [NS_CAUSE_STOPPED] = { "stopped", NS_SPELL_HELD },
    [NS_CAUSE_LINK] = { "link", NS_SPELL_UP },
    [NS_CAUSE_CRASH] = { "crash", NS_SPELL_FAILED },
    [NS_CAUSE_SHUTDOWN] = { "shutdown", NS_SPELL_OFF },
    [NS_CAUSE_SUSPEND] = { "suspend", NS_SPELL_FAILED },
    [NS_CAUSE_AGENT] = { "agent", NS_SPELL_FAILED },
    [NS_CAUSE_DRAINED] = { "drained", NS_SPELL_HELD },
    [NS_CAUSE_QUARANTINED] = { "quarantined", NS_SPELL_HELD },
    [NS_CAUSE_UNHEALTHY] = { "unhealthy", NS_SPELL_HELD },
};

NsSpellKind ns_cause_kind(NsCause cause)
{
    return cause < NS_CAUSES ? causes[cause].kind : NS_SPELL_UNKNOWN;
}

bool ns_cause_is_failure(NsCause cause)
{
    return ns_cause_kind(cause) == NS_SPELL_FAILED;
}

const char *ns_cause_name(NsCause cause)
{
    return cause < NS_CAUSES ? causes[cause].name : "unknown";
}

NsCause ns_cause_named(const char *name)
{
    NsCause cause = 0;
    while (cause < NS_CAUSES && strcasecmp(causes[cause].name, name) != 0)
        cause++;
    return cause;
}
