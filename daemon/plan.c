#include "daemon/plan.h"

#include "daemon/members.h"
#include "planner/explain.h"

#include <math.h>

#define EVENTS_LOOKED_AT 2000 /* for repairs */

static const char *const limit_names[NS_LIMITS] = {
    [NS_LIMIT_FIXED] = "fixed",     [NS_LIMIT_POLICY] = "policy", [NS_LIMIT_RISK] = "risk",
    [NS_LIMIT_BALANCE] = "balance", [NS_LIMIT_TRUST] = "trust",
};

typedef struct {
    NsHead *head;
    const NsJob *job;
    double unit_time;
    NsPlan *plan;
    GPtrArray *names; /* of its nodes; they are never freed */
    GArray *holds;    /* NsCause, of the same */
    uint32_t copies;
} Inquiry;

static void clear_inquiry(Inquiry *inquiry)
{
    g_clear_pointer(&inquiry->plan, ns_plan_free);
    g_clear_pointer(&inquiry->names, g_ptr_array_unref);
    g_clear_pointer(&inquiry->holds, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Inquiry, clear_inquiry)

static void ask_planner(void *data)
{
    Inquiry *inquiry = data;
    NsHead *head = inquiry->head;
    NsJobOutlook job;
    double now = ns_head_now(head);
    if (!inquiry->job->id) {
        inquiry->plan = ns_planner_foresee(head->planner, now, &inquiry->job->step_spec, inquiry->unit_time);
    } else if (ns_jobs_outlook(head, inquiry->job->id, &job) && job.step &&
               !ns_jobs_step(head, job.step)->name) {
        inquiry->plan = ns_planner_explain(head->planner, now, job.step);
        inquiry->copies = job.outlook.copies;
    }
    inquiry->names = g_ptr_array_new();
    inquiry->holds = g_array_new(FALSE, FALSE, sizeof(NsCause));
    for (guint i = 0; inquiry->plan && i < inquiry->plan->nodes->len; i++) {
        NsNodeId id = g_array_index(inquiry->plan->nodes, NsNodePlan, i).id;
        NsCause hold = ns_members_hold(head, id);
        g_ptr_array_add(inquiry->names, ns_members_get(head, id)->name);
        g_array_append_val(inquiry->holds, hold);
    }
}

static void add_reals(json_object *object, const char *key, const double *numbers, size_t count)
{
    json_object *list = ns_json_add_list(object, key);
    for (size_t i = 0; i < count; i++)
        json_object_array_add(list, ns_json_new_real(numbers[i]));
}

static void describe_node(const NsNodePlan *node, NsCause hold, size_t horizons, json_object *item)
{
    bool timed = node->estimate.timed;
    const char *absence = hold ? ns_cause_name(hold) : "down";
    ns_json_set_text(item, "state", !node->up ? absence : node->waits ? "waits" : "up");
    ns_json_set_count(item, "slots", node->slots);
    ns_json_set_count(item, "running", node->running);
    ns_json_set_real(item, "down_for", node->up ? NAN : node->down_for);
    ns_json_set_real(item, "speed", node->speed);
    ns_json_set_real(item, "startup", timed ? node->estimate.startup : NAN);
    ns_json_set_real(item, "per_cost", timed ? node->estimate.per_cost : NAN);
    ns_json_set_real(item, "variance", node->estimate.variance);
    ns_json_set_real(item, "spread", node->estimate.spread);
    ns_json_set_real(item, "latency", node->round_trip / 2);
    ns_json_set_real(item, "bandwidth", node->bandwidth);
    ns_json_set_real(item, "survival", node->survival);
    ns_json_set_real(item, "mtbf", node->mtbf);
    ns_json_set_real(item, "share", node->share);
    ns_json_set(item, "size", node->size ? json_object_new_uint64(node->size) : NULL);
    ns_json_set_real(item, "duration", node->duration);
    ns_json_set_text(item, "limit", limit_names[node->limit]);
    add_reals(item, "hazards", node->hazards, horizons);
}

static json_object *describe(const Inquiry *inquiry)
{
    const NsPlan *plan = inquiry->plan;
    size_t horizons = isfinite(plan->length) ? NS_HORIZONS : 0;
    uint64_t waiting = 0;
    json_object *answer = json_object_new_object();
    ns_json_set_bool(answer, "timed", plan->timed);
    ns_json_set_bool(answer, "stated", plan->stated);
    ns_json_set_real(answer, "length", plan->length);
    ns_json_set_real(answer, "variance", horizons ? plan->variance : NAN);
    ns_json_set_real(answer, "commit_time", plan->commit_time);
    ns_json_set_real(answer, "bytes", plan->bytes);
    ns_json_set_real(answer, "change", plan->change);
    add_reals(answer, "horizons", plan->horizons, horizons);
    json_object *others = ns_json_add_list(answer, "others");
    for (guint i = 0; i < plan->others->len; i++) {
        json_object *item = ns_json_add_item(others);
        ns_json_set_real(item, "length", g_array_index(plan->others, NsRival, i).length);
        ns_json_set_real(item, "width", g_array_index(plan->others, NsRival, i).width);
    }
    json_object *nodes = ns_json_add_list(answer, "nodes");
    for (guint i = 0; i < plan->nodes->len; i++) {
        const NsNodePlan *node = &g_array_index(plan->nodes, NsNodePlan, i);
        json_object *item = ns_json_add_item(nodes);
        ns_json_set_text(item, "name", g_ptr_array_index(inquiry->names, i));
        describe_node(node, g_array_index(inquiry->holds, NsCause, i), horizons, item);
        waiting += node->waits;
    }
    ns_json_set_count(answer, "waiting_nodes", waiting);
    ns_json_set_count(answer, "copies", inquiry->copies);
    return answer;
}

json_object *ns_describe_plan(const NsClient *client, const NsJob *job)
{
    g_auto(Inquiry) inquiry = { client->head, job };
    ns_loop_call(client->head->loop, ask_planner, &inquiry);
    return inquiry.plan ? describe(&inquiry) : NULL;
}

/* How long the latest outages lasted, of the kinds that the forecast counts. */
static void add_repairs(NsDatabase *reader, json_object *repairs)
{
    g_autoptr(NsRows) rows = ns_database_query(
        reader,
        "SELECT cause, (SELECT time FROM events WHERE node = fall.node AND time > fall.time AND cause = ?1"
        "               ORDER BY time LIMIT 1) - time AS length"
        " FROM (SELECT * FROM events ORDER BY id DESC LIMIT ?2) AS fall WHERE cause != ?1 AND length > 0",
        NS_VALUES(NS_INT(NS_CAUSE_NONE), NS_INT(EVENTS_LOOKED_AT)));
    while (ns_rows_next(rows)) {
        NsSpellKind kind = ns_cause_kind((NsCause)ns_rows_int(rows));
        if (kind == NS_SPELL_FAILED || kind == NS_SPELL_OFF)
            json_object_array_add(repairs, ns_json_new_real(ns_rows_real(rows)));
    }
}

bool ns_client_plan(const NsClient *client, const NsPlanRequest *request, GError **error)
{
    g_autoptr(NsJob) job = ns_client_receive_job(client, request->job_spec, request->step_spec, error);
    if (!job)
        return false;
    g_auto(Inquiry) inquiry = { client->head, job, request->unit_time };
    ns_loop_call(client->head->loop, ask_planner, &inquiry);
    g_autoptr(json_object) answer = describe(&inquiry);
    add_repairs(client->reader, ns_json_add_list(answer, "repairs"));
    return ns_client_send_answer(client, answer, error);
}
