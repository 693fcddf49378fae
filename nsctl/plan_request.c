#include "nsctl/plan_request.h"

#include <math.h>

typedef struct {
    NsMessage message;
    NsBytes table;
    json_object *answer;
} Request;

static bool ask(NsClient *client, void *data, GError **error)
{
    Request *request = data;
    return ns_channel_queue(client->channel, &request->message, error) &&
           ns_channel_send_data(client->channel, request->table, error) &&
           ns_channel_send_data(client->channel, (NsBytes){ 0 }, error) &&
           (request->answer = ns_client_receive_answer(client, error));
}

json_object *ns_plan_ask(NsClient *client, const NsDraft *draft, double unit_time, GError **error)
{
    g_autoptr(GBytes) job = ns_job_spec_encode(&draft->job);
    g_autoptr(GBytes) step = ns_step_spec_encode(&draft->step);
    Request request = { { NS_MSG_PLAN, .plan = { ns_bytes_of(job), ns_bytes_of(step), unit_time } },
                        { (const uint8_t *)draft->table->str, draft->table->len } };
    bool answered = ns_job_spec_decode(ns_bytes_of(job), &(NsJobSpec){ 0 }, error) &&
                    ns_step_spec_decode(ns_bytes_of(step), &(NsStepSpec){ 0 }, error) &&
                    ns_client_converse(client, ask, &request, error);
    return answered ? request.answer : NULL;
}

static double real_at(json_object *object, const char *key, size_t index)
{
    json_object *number = json_object_array_get_idx(json_object_object_get(object, key), index);
    return number ? json_object_get_double(number) : NAN;
}

static NsNodePlan read_node(json_object *item)
{
    NsNodePlan node = {
        .up = !g_str_equal(ns_json_text(item, "state"), "down"),
        .slots = (uint32_t)ns_json_count(item, "slots"),
        .down_for = fmax(ns_json_real(item, "down_for"), 0),
        .round_trip = 2 * ns_json_real(item, "latency"),
        .bandwidth = ns_json_real(item, "bandwidth"),
        .speed = ns_json_real(item, "speed"),
        .estimate = { ns_json_real(item, "startup"), ns_json_real(item, "per_cost"), true,
                      ns_json_real(item, "variance"), ns_json_real(item, "spread") },
        .mtbf = fmin(ns_json_real(item, "mtbf"), INFINITY),
        .share = ns_json_real(item, "share"),
        .size = ns_json_count(item, "size"),
        .duration = ns_json_real(item, "duration"),
    };
    for (size_t i = 0; i < NS_HORIZONS; i++)
        node.hazards[i] = real_at(item, "hazards", i);
    return node;
}

NsPlan *ns_plan_read(json_object *answer)
{
    NsPlan *plan = ns_plan_new();
    plan->timed = true;
    plan->stated = json_object_get_boolean(json_object_object_get(answer, "stated"));
    plan->variance = ns_json_real(answer, "variance");
    plan->length = ns_json_real(answer, "length");
    plan->commit_time = ns_json_real(answer, "commit_time");
    plan->change = ns_json_real(answer, "change");
    plan->bytes = ns_json_real(answer, "bytes");
    for (size_t i = 0; i < NS_HORIZONS; i++)
        plan->horizons[i] = real_at(answer, "horizons", i);
    json_object *others = json_object_object_get(answer, "others");
    for (size_t i = 0; i < ns_json_length(others); i++) {
        json_object *item = json_object_array_get_idx(others, i);
        NsRival rival = { ns_json_real(item, "length"), ns_json_real(item, "width") };
        g_array_append_val(plan->others, rival);
    }
    json_object *nodes = json_object_object_get(answer, "nodes");
    for (size_t i = 0; i < ns_json_length(nodes); i++) {
        NsNodePlan node = read_node(json_object_array_get_idx(nodes, i));
        g_array_append_val(plan->nodes, node);
    }
    return plan;
}

GArray *ns_plan_read_repairs(json_object *answer)
{
    GArray *repairs = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t i = 0; i < ns_json_length(json_object_object_get(answer, "repairs")); i++)
        g_array_append_vals(repairs, &(double){ real_at(answer, "repairs", i) }, 1);
    return repairs;
}
