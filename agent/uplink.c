#include "agent/uplink.h"

#include "agent/bulk.h"
#include "agent/cache.h"
#include "agent/diary.h"
#include "agent/outbox.h"
#include "agent/server.h"
#include "agent/survey.h"
#include "agent/work.h"
#include "common/host.h"
#include "common/link.h"

#include <math.h>

#define DIAL_TIMEOUT 5

struct NsUplink {
    NsLink *link; /* or NULL */
    bool welcomed;
    unsigned failures;
    double round_trip; /* 0 until a beat has come back on this link */
    double bandwidth;  /* as last sent */
    char *complaint;   /* the last one logged */
    NsTimer *redial, *beat;
};

typedef struct {
    NsAgent *agent;
    SSL *connection;
    GError *error;
    NsRecollection past;
} Dial;

bool ns_uplink_is_up(const NsAgent *agent)
{
    return agent->uplink->welcomed;
}

bool ns_uplink_is_drained(const NsAgent *agent)
{
    return !agent->uplink->link || !ns_link_backlog(agent->uplink->link);
}

void ns_uplink_send(NsAgent *agent, const NsMessage *message)
{
    if (agent->uplink->welcomed)
        ns_link_send(agent->uplink->link, message);
}

void ns_uplink_send_frames(NsAgent *agent, NsBytes frames)
{
    if (agent->uplink->welcomed)
        ns_link_send_frames(agent->uplink->link, frames);
}

static void lose(void *data, const char *cause)
{
    NsAgent *agent = data;
    NsUplink *uplink = agent->uplink;
    if (g_strcmp0(cause, uplink->complaint) != 0) {
        ns_log("%s, and will keep trying: %s", uplink->welcomed ? "lost the head" : "cannot reach the head",
               cause);
        g_free(uplink->complaint);
        uplink->complaint = g_strdup(cause);
    }
    if (uplink->welcomed)
        ns_diary_note(agent->diary, NS_CAUSE_LINK);
    g_clear_pointer(&uplink->link, ns_link_free);
    uplink->welcomed = false;
    ns_work_forget_steps(agent);
    ns_server_link_changed(agent->server, NULL);
    ns_outbox_link_changed(agent);
    ns_timer_set(uplink->redial, ns_redial_delay(uplink->failures++));
}

void ns_uplink_renounce(NsAgent *agent, const char *cause)
{
    if (agent->uplink->link)
        lose(agent, cause);
}

void ns_uplink_send_beat(NsAgent *agent)
{
    NsUplink *uplink = agent->uplink;
    uplink->bandwidth = ns_bulk_bandwidth(agent->bulk);
    ns_uplink_send(agent,
                   &(NsMessage){ NS_MSG_BEAT, .beat = { ns_boot_clock(), uplink->round_trip,
                                                        uplink->bandwidth, .complaint = agent->complaint } });
}

void ns_uplink_share_bandwidth(NsAgent *agent)
{
    if (fabs(ns_bulk_bandwidth(agent->bulk) - agent->uplink->bandwidth) > agent->uplink->bandwidth / 4)
        ns_uplink_send_beat(agent);
}

static void renew(NsAgent *agent, double sent)
{
    agent->beat.sent = fmin(sent, ns_boot_clock());
    agent->beat.bandwidth = agent->uplink->bandwidth;
    ns_work_renew(agent);
}

static void take_echo(NsAgent *agent, const NsBeat *echo)
{
    bool is_first = agent->uplink->round_trip == 0;
    agent->uplink->round_trip = fmax(ns_boot_clock() - echo->sent, 1e-9);
    agent->beat.hazard = echo->hazard;
    renew(agent, echo->sent);
    if (is_first)
        ns_uplink_send_beat(agent);
}

static void take_welcome(NsAgent *agent, const NsWelcome *welcome)
{
    NsUplink *uplink = agent->uplink;
    g_autoptr(GError) error = NULL;
    if (!ns_wire_check_protocol(welcome->protocol, "the head", "the agent", &error)) {
        lose(agent, error->message);
        return;
    }
    if (agent->name)
        ns_diary_note(agent->diary, NS_CAUSE_NONE);
    uplink->welcomed = true;
    uplink->failures = 0;
    g_clear_pointer(&uplink->complaint, g_free);
    if (!agent->name)
        agent->name = g_strdup(welcome->name);
    ns_log("serving the pool as %s", agent->name);
    if (agent->stop_by > 0)
        ns_uplink_send(agent, &(NsMessage){ .type = NS_MSG_LEAVE });
    ns_outbox_link_changed(agent);
    renew(agent, welcome->sent);
    uplink->round_trip = 0;
    ns_uplink_send_beat(agent);
}

static void on_message(void *data, const NsMessage *message)
{
    NsAgent *agent = data;
    switch (message->type) {
    case NS_MSG_WELCOME:
        take_welcome(agent, &message->welcome);
        break;
    case NS_MSG_BEAT:
        take_echo(agent, &message->beat);
        break;
    case NS_MSG_STORED:
        ns_outbox_drop(agent, message->id);
        break;
    case NS_MSG_GRANT:
        ns_server_take(agent->server, message);
        break;
    case NS_MSG_SURVEY:
        ns_survey_take(agent, &message->survey);
        break;
    case NS_MSG_REFUSAL:
        if (message->refusal.code == NS_ERROR_USAGE)
            ns_agent_abort(agent, message->refusal.text, NS_ERROR_USAGE);
        else
            lose(agent, message->refusal.text);
        break;
    default:
        if (!ns_work_take(agent, message))
            lose(agent, "it sent an unexpected message");
    }
}

static void greet(NsAgent *agent, SSL *connection, const NsRecollection *past)
{
    static const NsLinkHandlers handlers = { on_message, lose };
    g_autoptr(GByteArray) held = g_byte_array_new();
    ns_work_list(agent, held);
    ns_outbox_list(agent, held);
    g_autoptr(GByteArray) cached = g_byte_array_new();
    ns_cache_list(agent->cache, cached);
    NsIp own = ns_ip_of_socket(SSL_get_fd(connection));
    ns_server_link_changed(agent->server, &own);
    NsHello hello = { NS_PROTOCOL,
                      agent->warden.incarnation,
                      agent->warden.ended,
                      ns_boot_id(),
                      agent->settings->cpus,
                      ns_boot_clock(),
                      ns_bytes_of_array(held),
                      agent->settings->architecture,
                      ns_bytes_of_array(cached),
                      agent->settings->site,
                      ns_bytes_of_array(past->journal),
                      past->mark,
                      agent->name ? (NsBytes){ NULL, 0 } : ns_bytes_of_array(past->machine),
                      ns_ip_bytes(&own),
                      agent->settings->serves,
                      agent->complaint };
    agent->uplink->link = ns_link_new_tls(ns_loop_base(agent->loop), connection, &handlers, agent);
    ns_link_send(agent->uplink->link, &(NsMessage){ NS_MSG_HELLO, .hello = hello });
}

static void on_dialled(void *data)
{
    g_autofree Dial *dial = data;
    g_autoptr(GError) error = dial->error;
    if (dial->connection)
        greet(dial->agent, dial->connection, &dial->past);
    else
        lose(dial->agent, error->message);
    ns_recollection_clear(&dial->past);
}

static void *dial_in_thread(void *data)
{
    Dial *dial = data;
    dial->connection =
        ns_identity_dial(dial->agent->identity, NS_PURPOSE_CONTROL, DIAL_TIMEOUT, &dial->error);
    if (dial->connection)
        dial->past = ns_diary_recollect(dial->agent->diary);
    ns_loop_post(dial->agent->loop, on_dialled, dial);
    return NULL;
}

static void redial(void *agent)
{
    Dial *dial = g_new0(Dial, 1);
    dial->agent = agent;
    g_thread_unref(g_thread_new("dial", dial_in_thread, dial));
}

static void beat(void *data)
{
    NsAgent *agent = data;
    NsUplink *uplink = agent->uplink;
    if (uplink->link && ns_link_count_silence(uplink->link) >= NS_SILENT_BEATS)
        lose(agent, "it has gone silent");
    ns_uplink_send_beat(agent);
    ns_diary_alive(agent->diary);
    ns_outbox_beat(agent);
    ns_bulk_close_idle(agent->bulk);
    ns_timer_set(uplink->beat, NS_BEAT_PERIOD);
}

void ns_uplink_start(NsAgent *agent)
{
    NsUplink *uplink = agent->uplink = g_new0(NsUplink, 1);
    uplink->redial = ns_timer_new(agent->loop, redial, agent);
    uplink->beat = ns_timer_new(agent->loop, beat, agent);
    ns_timer_set(uplink->redial, 0);
    ns_timer_set(uplink->beat, NS_BEAT_PERIOD);
}
