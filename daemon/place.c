#include "daemon/place.h"

#include "daemon/servers_state.h"
#include "topology/describe.h"

#define LOOKS 500        /* for the probes and searches to end */
#define LOOK_AGAIN 20000 /* microseconds */

typedef struct {
    const NsServers *servers;
    bool last;
    NsPicture picture; /* without a network until it is taken */
} Look;

static void look(void *data)
{
    Look *look = data;
    if (look->last || ns_roster_is_at_rest(look->servers->roster))
        look->picture = ns_roster_picture(look->servers->roster);
}

json_object *ns_answer_place(const NsClient *client, const NsQuery *query, GError **error)
{
    Look taken = { client->head->servers };
    if (!taken.servers->options->servers) {
        ns_fail(error, NS_ERROR_USAGE, "the pool has no servers: its head runs with --servers off");
        return NULL;
    }
    for (int i = 0; !taken.picture.network; i++) {
        g_usleep(i ? LOOK_AGAIN : 0);
        taken.last = i == LOOKS;
        ns_loop_call(client->head->loop, look, &taken);
    }
    json_object *answer =
        ns_place_describe(&(NsPlaceView){ taken.picture.network, taken.picture.plan, NS_NOMINAL_DEMAND,
                                          .drawn = query->number, .assumed = taken.picture.assumed });
    ns_picture_clear(&taken.picture);
    return answer;
}
