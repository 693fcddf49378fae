#include "daemon/grants.h"

#include "common/host.h"
#include "daemon/session.h"

#include <math.h>

#define ANSWER_TIME 2.0 /* seconds, beside four round trips */

typedef struct {
    uint64_t id;
    NsHead *head;
    NsNodeId source, peer;
    NsStepId relayed;      /* or 0 */
    NsGrantAnswer *answer; /* NULL once it has been called */
    void *data;
    NsTimer *overdue;
} Grant;

struct NsGrants {
    GHashTable *by_source; /* a table of its grants, by id */
};

NsGrants *ns_grants_new(void)
{
    NsGrants *grants = g_new(NsGrants, 1);
    grants->by_source = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    return grants;
}

static GHashTable *grants_of(const NsHead *head, NsNodeId source)
{
    GHashTable *grants = g_hash_table_lookup(head->grants->by_source, GUINT_TO_POINTER(source));
    if (!grants) {
        grants = g_hash_table_new(g_int64_hash, g_int64_equal);
        g_hash_table_insert(head->grants->by_source, GUINT_TO_POINTER(source), grants);
    }
    return grants;
}

static void end_grant(void *data)
{
    g_autofree Grant *grant = data;
    g_hash_table_remove(grants_of(grant->head, grant->source), &grant->id);
    ns_timer_free(grant->overdue);
    if (grant->answer)
        grant->answer(grant->data, NULL);
}

static void on_overdue(void *grant)
{
    if (((Grant *)grant)->answer)
        end_grant(grant);
}

void ns_grants_give(NsHead *head, NsNodeId source, NsNodeId peer, NsGrant terms, NsGrantAnswer *answer,
                    void *data)
{
    const NsMember *member = ns_members_get(head, source);
    if (!member->session || !member->may_listen) {
        answer(data, NULL);
        return;
    }
    Grant *grant = g_new(Grant, 1);
    terms.id = ns_random_id();
    terms.peer = ns_members_get(head, peer)->key.text;
    *grant = (Grant){ terms.id,
                      head,
                      source,
                      peer,
                      terms.kind == NS_GRANT_RELAY ? terms.step : 0,
                      answer,
                      data,
                      ns_timer_new(head->loop, on_overdue, grant) };
    g_hash_table_insert(grants_of(head, source), &grant->id, grant);
    double round_trip = ns_planner_node_outlook(head->planner, ns_head_now(head), source).round_trip;
    ns_timer_set(grant->overdue, ANSWER_TIME + 4 * fmin(fmax(round_trip, 0), ANSWER_TIME));
    ns_session_send(member->session, &(NsMessage){ NS_MSG_GRANT, .grant = terms });
    ns_head_react(head, NULL);
}

static gboolean is_relay_of(void *id, void *grant, void *step)
{
    return ((const Grant *)grant)->relayed == *(const NsStepId *)step;
}

bool ns_grants_relays(const NsHead *head, NsNodeId node, NsStepId step)
{
    return step && g_hash_table_find(grants_of(head, node), is_relay_of, &step);
}

bool ns_grants_feeds(const NsHead *head, NsNodeId node, NsNodeId other)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GQueue next = G_QUEUE_INIT;
    for (; node; node = GPOINTER_TO_UINT(g_queue_pop_head(&next))) {
        g_autoptr(GList) all = g_hash_table_get_values(grants_of(head, node));
        for (const GList *each = all; each; each = each->next) {
            const Grant *grant = each->data;
            if (grant->relayed && g_hash_table_add(seen, GUINT_TO_POINTER(grant->peer)))
                g_queue_push_tail(&next, GUINT_TO_POINTER(grant->peer));
        }
    }
    return g_hash_table_contains(seen, GUINT_TO_POINTER(other));
}

void ns_grants_take(NsHead *head, NsNodeId source, const NsGranted *granted)
{
    Grant *grant = g_hash_table_lookup(grants_of(head, source), &granted->id);
    if (grant && !granted->port) {
        end_grant(grant);
    } else if (grant && grant->answer) {
        const NsMember *member = ns_members_get(head, source);
        g_autofree char *address = ns_ip_address(&member->own, (uint16_t)granted->port);
        NsGrantAnswer *answer = grant->answer;
        grant->answer = NULL;
        answer(grant->data, &(NsReferral){ grant->id, source, address, member->key.text });
    }
}

void ns_grants_node_down(NsHead *head, NsNodeId source)
{
    g_autoptr(GList) all = g_hash_table_get_values(grants_of(head, source));
    for (const GList *each = all; each; each = each->next)
        end_grant(each->data);
}
