#include "daemon/session.h"

#include "common/link.h"
#include "common/token.h"
#include "daemon/authority.h"
#include "daemon/flow/flow.h"
#include "daemon/servers.h"
#include "daemon/uploads.h"

#define ENROL_FRAME 4096
#define MOST_BACKLOG (256U << 20)

/* Frames that wait for one batch to be committed. */
typedef struct {
    NsSession *session;
    GByteArray *frames;
} Parcel;

struct NsSession {
    NsHead *head;
    NsLink *link; /* NULL once closed */
    X509 *certificate;
    NsIp seen, own; /* the agent's address and the head's */
    enum {
        ENROLLING,
        GREETING,
        SERVING,
        ANSWERED
    } phase;
    NsMember *member; /* while serving */
    uint64_t incarnation;
    GHashTable *steps; /* that the agent has been told of */
    Parcel *parcel;    /* valid while the store gathers `parcel_batch` */
    uint64_t parcel_batch;
    uint64_t greeting_batch; /* with which its welcome goes out */
    unsigned beats;          /* since it connected */
    GList in_head;
};

static void clear_session(void *data)
{
    NsSession *session = data;
    X509_free(session->certificate);
    g_hash_table_unref(session->steps);
}

static void deliver(void *data)
{
    Parcel *parcel = data;
    if (parcel->session->link)
        ns_link_send_frames(parcel->session->link, ns_bytes_of_array(parcel->frames));
    g_rc_box_release_full(parcel->session, clear_session);
    g_byte_array_unref(parcel->frames);
    g_free(parcel);
}

void ns_session_send(NsSession *session, const NsMessage *message)
{
    NsStore *store = session->head->store;
    if (session->parcel_batch != ns_store_batch(store)) {
        session->parcel_batch = ns_store_batch(store);
        session->parcel = g_new(Parcel, 1);
        *session->parcel = (Parcel){ g_rc_box_acquire(session), g_byte_array_new() };
        ns_store_after(store, deliver, session->parcel);
    }
    ns_wire_put(session->parcel->frames, message);
}

static void send_ahead(NsSession *session, const NsMessage *message)
{
    ns_link_send(session->link, message);
}

static void catch_up(void *head)
{
    g_atomic_int_add(&((NsHead *)head)->ahead, -1);
}

void ns_session_assign(NsSession *session, const NsStep *step, const NsAttempt *attempt, double patience)
{
    const NsJob *job = step->job;
    NsHead *head = session->head;
    bool ahead = ns_step_may_start_unstored(step) && session->greeting_batch != ns_store_batch(head->store);
    void (*send)(NsSession *, const NsMessage *) = ahead ? send_ahead : ns_session_send;
    if (ahead) {
        g_atomic_int_inc(&head->ahead);
        ns_store_after(head->store, catch_up, head);
    }
    if (!g_hash_table_contains(session->steps, &step->id)) {
        g_hash_table_add(session->steps, g_memdup2(&step->id, sizeof step->id));
        NsStepNotice notice = { step->id, job->id, job->user, ns_bytes_of(job->job_bytes),
                                ns_bytes_of(step->bytes) };
        send(session, &(NsMessage){ NS_MSG_STEP, .step = notice });
    }
    g_autoptr(GString) values = g_string_new(NULL);
    if (!step->name)
        ns_units_values(job->units, attempt->span.first, values);
    NsSubtask subtask = { attempt->span.first, attempt->span.end - attempt->span.first, ns_texts_of(values) };
    NsAssignment assignment = { attempt->id,
                                step->id,
                                subtask,
                                patience,
                                ns_step_unit_inputs(&step->spec, subtask.first, subtask.count),
                                .first_of_many = !attempt->span.tries && step->spec.retries };
    g_autoptr(GByteArray) files = step->spec.wired ? g_byte_array_new() : NULL;
    assignment.files_apart = files && !ns_flow_list_inputs(step, attempt->span, NS_CHUNK, files);
    if (files && !assignment.files_apart)
        assignment.files = ns_bytes_of_array(files);
    send(session, &(NsMessage){ NS_MSG_ASSIGN, .assign = assignment });
}

void ns_session_forget_step(NsSession *session, NsStepId step)
{
    if (g_hash_table_remove(session->steps, &step))
        ns_link_send(session->link, &(NsMessage){ NS_MSG_FORGET, .id = step });
}

static void close_session(void *data, const char *cause)
{
    NsSession *session = data;
    NsHead *head = session->head;
    if (session->member) {
        ns_log("%s is down: %s", session->member->name, cause);
        session->member->session = NULL;
        session->member->parted = ns_head_now(head);
        ns_planner_watched_until(head->planner, ns_head_watched_until(head));
        ns_planner_node_down(head->planner, ns_head_now(head), session->member->id,
                             ns_head_is_observing(head));
        ns_servers_node_down(head, session->member->id);
        ns_grants_node_down(head, session->member->id);
        ns_flows_node_has(head, session->member->id, (NsBytes){ NULL, 0 });
        ns_head_react(head, NULL);
    }
    g_clear_pointer(&session->link, ns_link_free);
    g_queue_unlink(&head->sessions, &session->in_head);
    g_rc_box_release_full(session, clear_session);
}

void ns_session_close(NsSession *session, const char *cause)
{
    close_session(session, cause);
}

static bool enrol(NsSession *session, const NsEnrol *request, GError **error)
{
    NsHead *head = session->head;
    if (!ns_wire_check_protocol(request->protocol, "the agent", "the head", error))
        return false;
    g_autofree char *token = ns_authority_check_secret(head, request->secret, error);
    if (!token || !ns_node_name_check(request->name, error))
        return false;
    g_autofree char *certificate = ns_authority_certify(head, X509_get0_pubkey(session->certificate));
    g_autofree char *authority = ns_authority_certificate(head);
    if (!certificate)
        return ns_fail(error, NS_ERROR_USAGE, "the agent's key cannot be certified");
    NsFingerprint key = ns_certificate_fingerprint(session->certificate);
    ns_log("%s has enrolled", ns_members_enrol(head, &key, request->name, token)->name);
    ns_session_send(session, &(NsMessage){ NS_MSG_ENROLLED, .enrolled = { certificate, authority } });
    return true;
}

/* A second link replaces the first if it is from the same agent or its successor. Another machine with a
 * copy of the key has to wait until the first is gone. */
static bool make_way(NsMember *member, const NsHello *hello, GError **error)
{
    NsSession *first = member->session;
    if (first && hello->incarnation != first->incarnation && hello->ended != first->incarnation)
        return ns_fail(error, NS_ERROR_NO_HEAD,
                       "%s is connected already. If this state folder is a copy of "
                       "that node's, empty it and enrol again",
                       member->name);
    if (first)
        close_session(first, "it has connected again");
    return true;
}

static bool greet(NsSession *session, NsMember *member, const NsHello *hello, GError **error)
{
    NsHead *head = session->head;
    if (!ns_wire_check_protocol(hello->protocol, "the agent", "the head", error))
        return false;
    if (!make_way(member, hello, error) || !ns_members_admit(head, member, hello, error))
        return false;
    session->phase = SERVING;
    session->greeting_batch = ns_store_batch(head->store);
    session->member = member;
    session->incarnation = hello->incarnation;
    member->session = session;
    ns_flows_node_has(head, member->id, hello->cached);
    member->own = ns_ip_from_bytes(hello->address);
    member->seen = session->seen;
    member->may_listen = hello->serves && ns_servers_allow(head, member);
    ns_log("%s is up, with %u CPU%s", member->name, hello->cpus, hello->cpus == 1 ? "" : "s");
    /* The welcome renews leases, so the kills of attempts that are no longer this node's go before it. */
    ns_head_react(head, NULL);
    ns_session_send(session,
                    &(NsMessage){ NS_MSG_WELCOME, .welcome = { NS_PROTOCOL, member->name, hello->sent } });
    ns_servers_node_up(head, member, session->own);
    return true;
}

static void take_farewell(NsSession *session, NsMember *member, const NsFarewell *farewell)
{
    NsHead *head = session->head;
    uint64_t incarnation = farewell->incarnation;
    if (member->session && member->session->incarnation == incarnation)
        close_session(member->session, "its agent has ended");
    for (size_t i = 0; i < ns_numbers_count(farewell->held); i++)
        ns_planner_attempt_shelved(head->planner, ns_head_now(head), member->id,
                                   ns_numbers_at(farewell->held, i));
    ns_planner_incarnation_ended(head->planner, member->id, incarnation);
    ns_session_send(session, &(NsMessage){ .type = NS_MSG_DONE });
}

static bool take_first(NsSession *session, const NsMessage *message, GError **error)
{
    bool enrolling = session->phase == ENROLLING;
    session->phase = ANSWERED;
    if (enrolling && message->type == NS_MSG_ENROL)
        return enrol(session, &message->enrol, error);
    NsFingerprint key = ns_certificate_fingerprint(session->certificate);
    NsMember *member = enrolling ? NULL : ns_members_with_key(session->head, &key);
    if (!member)
        return ns_fail(
            error, NS_ERROR_USAGE,
            "this node is not in the pool, or has been revoked; empty its state folder and enrol again");
    if (message->type == NS_MSG_HELLO)
        return greet(session, member, &message->hello, error);
    if (message->type != NS_MSG_FAREWELL)
        return ns_fail(error, NS_ERROR_USAGE, "the agent did not greet the head");
    take_farewell(session, member, &message->farewell);
    return true;
}

static void take_result(NsSession *session, NsResult result)
{
    NsHead *head = session->head;
    NsNodeId node = session->member->id;
    const NsAttempt *attempt = ns_planner_awaited(head->planner, node, result.attempt);
    if (attempt && !ns_uploads_claim(head, &result)) {
        close_session(session, "it sent a result before its output");
        return;
    }
    const NsStep *step =
        attempt && result.outcome == NS_OUTCOME_SUCCEEDED ? ns_jobs_step(head, attempt->step) : NULL;
    g_autoptr(GError) fault = NULL;
    if (step && step->spec.wired && !ns_flow_check_result(step, attempt, &result, &fault)) {
        result.outcome = NS_OUTCOME_FAILED;
        result.message = fault->message;
    }
    ns_planner_attempt_moved(head->planner, node, result.attempt, &result.traffic);
    ns_planner_attempt_ended(head->planner, node, result.attempt, result.outcome, result.elapsed);
    ns_session_send(session, &(NsMessage){ NS_MSG_STORED, .id = result.attempt });
    ns_head_react(head, &result);
}

static void take_beat(NsSession *session, const NsBeat *beat)
{
    NsPlanner *planner = session->head->planner;
    NsNodeId node = session->member->id;
    double now = ns_head_now(session->head);
    ns_planner_node_renewed(planner, now, node, beat->round_trip);
    ns_planner_node_bandwidth(planner, node, beat->bandwidth);
    ns_members_set_complaint(session->head, session->member, beat->complaint);
    NsBeat echo = { beat->sent, .hazard = ns_planner_node_outlook(planner, now, node).hazard };
    ns_link_send(session->link, &(NsMessage){ NS_MSG_BEAT, .beat = echo });
}

static void serve(NsSession *session, const NsMessage *message)
{
    NsHead *head = session->head;
    NsNodeId node = session->member->id;
    switch (message->type) {
    case NS_MSG_BEAT:
        take_beat(session, &message->beat);
        return;
    case NS_MSG_CACHE:
        ns_planner_node_caches(head->planner, node, message->cache.key, message->cache.present);
        ns_flows_node_caches(head, node, message->cache.key, message->cache.present);
        break;
    case NS_MSG_GRANTED:
        ns_grants_take(head, node, &message->granted);
        return;
    case NS_MSG_FINDING:
        ns_servers_take_finding(head, node, &message->finding);
        return;
    case NS_MSG_RESULT:
        take_result(session, message->result);
        return;
    case NS_MSG_UPLOADING:
        ns_planner_attempt_returning(head->planner, node, message->id);
        break;
    case NS_MSG_LEAVE:
        ns_planner_node_leaving(head->planner, node);
        break;
    default:
        close_session(session, "it sent an unexpected message");
        return;
    }
    ns_head_react(head, NULL);
}

static void on_message(void *data, const NsMessage *message)
{
    NsSession *session = data;
    g_autoptr(GError) error = NULL;
    if (session->phase == SERVING) {
        serve(session, message);
    } else if (session->phase == ANSWERED) {
        close_session(session, "it sent an unexpected message");
    } else if (take_first(session, message, &error)) {
        ns_head_react(session->head, NULL);
    } else {
        NsMessage refusal = ns_wire_refusal(error);
        ns_log("refused an agent: %s", error->message);
        ns_link_send(session->link, &refusal);
    }
}

void ns_session_accept(NsHead *head, SSL *connection)
{
    static const NsLinkHandlers handlers = { on_message, close_session };
    NsSession *session = g_rc_box_new0(NsSession);
    session->head = head;
    session->certificate = SSL_get1_peer_certificate(connection);
    session->seen = ns_ip_of_peer(SSL_get_fd(connection));
    session->own = ns_ip_of_socket(SSL_get_fd(connection));
    session->phase = ns_tls_purpose(connection) == NS_PURPOSE_ENROL ? ENROLLING : GREETING;
    session->steps = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    session->link = ns_link_new_tls(ns_loop_base(head->loop), connection, &handlers, session);
    if (session->phase == ENROLLING)
        ns_link_limit_frames(session->link, ENROL_FRAME);
    session->in_head.data = session;
    g_queue_push_tail_link(&head->sessions, &session->in_head);
}

void ns_sessions_beat(NsHead *head)
{
    for (GList *each = head->sessions.head, *next; each; each = next) {
        NsSession *session = each->data;
        next = each->next;
        if (session->phase == SERVING
                ? !ns_patience_lasts(&session->member->patience, ns_link_count_silence(session->link))
                : session->beats++ >= NS_SILENT_BEATS)
            close_session(session, "it has gone silent");
        else if (ns_link_backlog(session->link) > MOST_BACKLOG)
            close_session(session, "it has stopped reading");
    }
}

void ns_sessions_close_all(NsHead *head)
{
    while (head->sessions.head)
        close_session(head->sessions.head->data, "the head is stopping");
}
