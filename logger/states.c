#include "logger/states.h"

static const struct {
    const char *words;
    NsStateWord meaning;
} synonyms[] = {
    { "up,online,available,ok,alive,running,boot,recovered,repaired", { NS_CAUSE_NONE } },
    { "down,offline,unavailable,unreachable,dead,fail,failed,failure", { NS_CAUSE_LOST } },
    { "1,1.0,true", { NS_CAUSE_NONE, NS_STATE_BINARY } },
    { "0,0.0,false", { NS_CAUSE_LOST, NS_STATE_BINARY } },
    { "unknown", { NS_CAUSE_UNOBSERVED } },
    { "drain,draining,maint,maintenance,planned,scheduled", { NS_CAUSE_DRAINED } },
    { "fault_start", { NS_CAUSE_LOST, NS_STATE_OPENS } },
    { "fault_end", { NS_CAUSE_LOST, NS_STATE_CLOSES } },
};

static bool is_listed(const char *list, const char *word)
{
    size_t length = strlen(word);
    while (list && *list) {
        size_t span = strcspn(list, ",");
        if (span == length && g_ascii_strncasecmp(list, word, length) == 0)
            return true;
        list += span + strspn(list + span, ", ");
    }
    return false;
}

NsStateWord ns_state_named(const NsImportOptions *options, const char *word)
{
    if (is_listed(options->up_states, word))
        return (NsStateWord){ NS_CAUSE_NONE };
    if (is_listed(options->down_states, word))
        return (NsStateWord){ NS_CAUSE_LOST };
    if (strcmp(word, "up") == 0 || strcmp(word, "down") == 0) /* nearly every row */
        return (NsStateWord){ *word == 'u' ? NS_CAUSE_NONE : NS_CAUSE_LOST };
    for (size_t i = 0; i < G_N_ELEMENTS(synonyms); i++)
        if (is_listed(synonyms[i].words, word))
            return synonyms[i].meaning;
    return (NsStateWord){ ns_cause_named(word) };
}
