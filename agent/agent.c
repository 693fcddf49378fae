#include "agent/agent.h"

#include "agent/bulk.h"
#include "agent/cache.h"
#include "agent/diary.h"
#include "agent/health.h"
#include "agent/outbox.h"
#include "agent/places.h"
#include "agent/server.h"
#include "agent/supply.h"
#include "agent/uplink.h"
#include "agent/uploader.h"
#include "agent/work.h"
#include "common/host.h"
#include "common/tree.h"

#include <openssl/crypto.h>

#define STOP_TIME 60.0 /* seconds for ending attempts and handing in results */

void ns_agent_abort(NsAgent *agent, const char *cause, NsErrorCode code)
{
    if (!agent->fatal)
        ns_fail(&agent->fatal, code, "%s", cause);
    ns_loop_quit(agent->loop);
}

static void check_stop(void *data)
{
    NsAgent *agent = data;
    bool handed_in = !ns_uplink_is_up(agent) || (ns_outbox_is_empty(agent) && ns_uplink_is_drained(agent));
    if ((ns_work_is_idle(agent) && handed_in) || ns_boot_clock() > agent->stop_by)
        ns_loop_quit(agent->loop);
    else
        ns_timer_set(agent->stop_check, 0.005);
}

static void on_stop(void *data)
{
    NsAgent *agent = data;
    if (agent->stop_by > 0)
        return;
    ns_log("stopping");
    agent->stop_by = ns_boot_clock() + STOP_TIME;
    ns_uplink_send(agent, &(NsMessage){ .type = NS_MSG_LEAVE });
    ns_work_stop_all(agent);
    check_stop(agent);
}

static void on_warden_died(evutil_socket_t fd, short what, void *agent)
{
    ns_agent_abort(agent, "the warden was killed, so tasks could outlive the agent", NS_ERROR_FAILED);
}

static bool serve(NsAgent *agent, const NsToken *token, GError **error)
{
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL); /* threads may be using it when the process ends */
    signal(SIGPIPE, SIG_IGN);
    agent->identity = ns_identity_obtain(agent->settings->folder, token, agent->settings->name, error);
    if (!agent->identity)
        return false;
    agent->loop = ns_loop_new(on_stop, agent);
    agent->stop_check = ns_timer_new(agent->loop, check_stop, agent);
    event_base_once(ns_loop_base(agent->loop), agent->warden.socket, EV_READ, on_warden_died, agent, NULL);
    agent->bulk = ns_bulk_new(agent);
    agent->server = ns_server_new(agent);
    agent->suppliers = ns_suppliers_new(agent->settings->cpus);
    agent->uploader = ns_uploader_new(agent);
    ns_work_start(agent);
    ns_uplink_start(agent);
    if (!(agent->cache = ns_cache_open(agent, error)) || !ns_outbox_start(agent, error) ||
        !(agent->diary = ns_diary_open(agent, error)))
        return false;
    ns_health_start(agent);
    ns_loop_run(agent->loop);
    ns_outbox_save_all(agent);
    ns_diary_close(agent->diary, agent->fatal ? NS_CAUSE_AGENT : NS_CAUSE_STOPPED);
    if (agent->fatal)
        g_propagate_error(error, agent->fatal);
    return !agent->fatal;
}

bool ns_agent_run(const NsAgentSettings *settings, const NsToken *token, GError **error)
{
    static NsAgent agent; /* threads may use it until the process ends */
    agent.settings = settings;
    if (!ns_state_claim(settings->folder, error) || !ns_warden_start(&agent.warden, settings, error))
        return false;
    g_autofree char *sandboxes = g_build_filename(settings->folder, NS_PLACE_WORK, NULL);
    ns_remove_tree(sandboxes);
    bool served = ns_make_folder(sandboxes, 0711, error) && serve(&agent, token, error);
    ns_warden_dismiss(&agent.warden);
    ns_remove_tree(sandboxes);
    return served;
}
