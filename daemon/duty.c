#include "daemon/duty.h"

#include "daemon/authority.h"
#include "daemon/session.h"

typedef struct {
    NsHead *head;
    void (*change)(NsHead *head, NsMember *member);
    bool takes_revoked;
    char **names;
    json_object *answer; /* NULL if a name is refused */
    GError **error;
} Order;

char **ns_query_node_names(const NsQuery *query)
{
    char **names = g_strsplit(query->job, "\n", -1);
    for (char **name = names; *name; name++) {
        g_autofree char *escaped = *name;
        *name = g_strcompress(escaped);
    }
    return names;
}

static bool check_name(const Order *order, const char *name)
{
    const NsMember *member = ns_members_require(order->head, name, order->error);
    return member && (!member->revoked || order->takes_revoked ||
                      ns_fail(order->error, NS_ERROR_USAGE,
                              "%s is revoked; to come back, its agent must enrol again", member->name));
}

static void carry_out(void *data)
{
    Order *order = data;
    NsHead *head = order->head;
    for (char **name = order->names; *name; name++)
        if (!check_name(order, *name))
            return;
    order->answer = json_object_new_array();
    for (char **name = order->names; *name; name++) {
        NsMember *member = ns_members_find(head, *name);
        order->change(head, member);
        json_object *item = ns_json_add_item(order->answer);
        ns_json_set_text(item, "name", member->name);
        ns_json_set_count(item, "running",
                          ns_planner_node_outlook(head->planner, ns_head_now(head), member->id).running);
    }
}

static json_object *answer(const NsClient *client, const NsQuery *query, Order order)
{
    if (!ns_client_may_administer(client, "take nodes out or put them back", order.error))
        return NULL;
    g_auto(GStrv) names = order.names = ns_query_node_names(query);
    order.head = client->head;
    ns_head_commit(client->head, carry_out, &order);
    return order.answer;
}

static void drain(NsHead *head, NsMember *member)
{
    ns_members_set_drained(head, member, true);
}

static void resume(NsHead *head, NsMember *member)
{
    ns_members_set_drained(head, member, false);
}

static void revoke_key(NsHead *head, NsMember *member)
{
    if (member->session) {
        ns_planner_node_leaving(head->planner, member->id);
        ns_session_close(member->session, "it has been revoked");
    }
    ns_authority_withdraw_token(head, member->token);
    ns_members_revoke(head, member);
}

json_object *ns_answer_drain(const NsClient *client, const NsQuery *query, GError **error)
{
    return answer(client, query, (Order){ .change = drain, .error = error });
}

json_object *ns_answer_resume(const NsClient *client, const NsQuery *query, GError **error)
{
    return answer(client, query, (Order){ .change = resume, .error = error });
}

json_object *ns_answer_revoke(const NsClient *client, const NsQuery *query, GError **error)
{
    return answer(client, query, (Order){ .change = revoke_key, .takes_revoked = true, .error = error });
}
