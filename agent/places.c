#include "agent/places.h"

char *ns_place_of_blob(const char *state, const char *user, const NsDigest *digest)
{
    g_autofree char *escaped = g_uri_escape_string(user, NULL, FALSE);
    bool dotted = *escaped == '.'; /* or a name could be ".." */
    return g_strconcat(state, "/" NS_PLACE_CACHE "/", dotted ? "%2E" : "", escaped + dotted, "/",
                       ns_digest_text(digest).text, NULL);
}

char *ns_place_of_twin(const char *state, uint64_t step, const NsDigest *digest)
{
    return g_strdup_printf("%s/" NS_PLACE_WORK "/%" G_GUINT64_FORMAT "-%s", state, step,
                           ns_digest_text(digest).text);
}

char *ns_place_of_runner(const char *state, pid_t runner)
{
    return g_strdup_printf("%s/" NS_PLACE_WORK "/%d", state, runner);
}
