/* Refers nodes to their servers. While those are still being chosen, a large fetch waits for a moment: one
 * that went ahead would cross the slow link by itself. */
#include "daemon/servers_state.h"

#include <math.h>

#define MOST_WAITING 32   /* each has one of the head's bulk threads, and probes need one too */
#define WAIT_RATE 2e6     /* a fetch waits for as long as it would take at this many bytes a second */
#define LONGEST_WAIT 15.0 /* seconds */

typedef struct {
    NsServers *servers;
    NsServerWish wish;
    NsNodeId server;
} Pending;

static void on_granted(void *data, const NsReferral *referral)
{
    Pending *pending = data;
    NsServers *servers = pending->servers;
    if (referral) {
        pending->wish.answer(pending->wish.data, referral);
        g_free(pending);
        return;
    }
    ns_roster_shun(servers->roster, ns_head_now(servers->head), pending->server);
    g_queue_push_tail(&servers->waiting, pending);
    ns_servers_stir(servers);
}

static void answer(Pending *pending)
{
    NsHead *head = pending->servers->head;
    const NsServerWish *wish = &pending->wish;
    pending->server = ns_servers_source(head, wish->node);
    /* After a change of plan, two nodes could each be waiting for the other. */
    if (pending->server && !ns_grants_feeds(head, wish->node, pending->server)) {
        ns_grants_give(head, pending->server, wish->node, wish->terms, on_granted, pending);
    } else {
        wish->answer(wish->data, NULL);
        g_free(pending);
    }
}

/* When it stops waiting; `now` if it need not. */
static double due(NsServers *servers, const NsServerWish *wish, double now)
{
    if (wish->terms.kind == NS_GRANT_RESULTS || ns_roster_is_decided(servers->roster, wish->node))
        return now;
    servers->waiting_since = fmin(servers->waiting_since, now);
    return servers->waiting_since + fmin((double)wish->bytes / WAIT_RATE, LONGEST_WAIT);
}

double ns_servers_answer_wishes(NsServers *servers, double now)
{
    double next = INFINITY;
    for (guint left = servers->waiting.length; left > 0; left--) {
        Pending *pending = g_queue_pop_head(&servers->waiting);
        double until = due(servers, &pending->wish, now);
        if (until > now) {
            next = fmin(next, until);
            g_queue_push_tail(&servers->waiting, pending);
        } else {
            answer(pending);
        }
    }
    if (!servers->waiting.length && isfinite(servers->waiting_since) && ns_roster_is_at_rest(servers->roster))
        servers->waiting_since = INFINITY;
    return next;
}

bool ns_servers_refer(NsHead *head, const NsServerWish *wish)
{
    NsServers *servers = head->servers;
    double now = ns_head_now(head);
    if (wish->failed && wish->failed == ns_servers_source(head, wish->node))
        ns_log("%s has had no data from its server, %s", ns_members_get(head, wish->node)->name,
               ns_members_get(head, wish->failed)->name);
    ns_roster_complain(servers->roster, now, wish->node, wish->failed);
    if (wish->terms.kind == NS_GRANT_RELAY)
        ns_roster_note_use(servers->roster, now, wish->node, wish->terms.step);
    ns_servers_stir(servers);
    bool waits = due(servers, wish, now) > now;
    if (waits && servers->waiting.length >= MOST_WAITING)
        return false;
    Pending *pending = g_memdup2(&(Pending){ servers, *wish, 0 }, sizeof(Pending));
    if (waits)
        g_queue_push_tail(&servers->waiting, pending);
    else
        answer(pending);
    return true;
}
