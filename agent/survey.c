#include "agent/survey.h"

#include "agent/peer.h"
#include "agent/uplink.h"
#include "common/probe.h"

typedef struct {
    NsAgent *agent;
    NsSurvey order;
    char *address, *key; /* the order's */
    NsFinding finding;
} Errand;

static void report(void *data)
{
    g_autofree Errand *errand = data;
    ns_uplink_send(errand->agent, &(NsMessage){ NS_MSG_FINDING, .finding = errand->finding });
    g_free(errand->address);
    g_free(errand->key);
}

static NsChannel *dial(const Errand *errand)
{
    if (*errand->address)
        return ns_peer_visit(errand->agent, &errand->order.target, errand->order.patience, NULL);
    SSL *connection = ns_identity_dial(errand->agent->identity, NS_PURPOSE_BULK, NS_PEER_TIMEOUT, NULL);
    return connection ? ns_tls_channel(connection, NS_PEER_TIMEOUT) : NULL;
}

static void *probe(void *data)
{
    Errand *errand = data;
    g_autoptr(NsChannel) channel = dial(errand);
    errand->finding.reached = channel && ns_probe_lead(channel, errand->order.way, &errand->finding, NULL);
    ns_loop_post(errand->agent->loop, report, errand);
    return NULL;
}

void ns_survey_take(NsAgent *agent, const NsSurvey *order)
{
    Errand *errand = g_new(Errand, 1);
    *errand = (Errand){ agent, *order, g_strdup(order->target.address), g_strdup(order->target.key),
                        .finding.id = order->id };
    errand->order.target =
        (NsReferral){ order->target.grant, .address = errand->address, .key = errand->key };
    g_thread_unref(g_thread_new("probe", probe, errand));
}
