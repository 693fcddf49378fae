#include "daemon/progress.h"

#include "common/policy.h"
#include "common/quantity.h"
#include "common/quote.h"
#include "common/tree.h"
#include "daemon/members.h"
#include "daemon/paths.h"
#include "daemon/uploads.h"

#include <fcntl.h>
#include <math.h>

typedef struct {
    NsHead *head;
    uint64_t job;
    NsSituation *situation;
} Look;

static void look(void *data)
{
    const Look *call = data;
    NsJobOutlook job;
    call->situation->live = ns_jobs_outlook(call->head, call->job, &job);
    call->situation->disk_full = ns_uploads_lack_room(call->head);
    call->situation->outlook = job.outlook;
    call->situation->awaited = job.awaited;
    call->situation->has_step = job.step != 0;
    for (NsNodeId id = 1; job.step && !job.outlook.nodes && id <= ns_members_count(call->head); id++)
        call->situation->held += ns_members_hold(call->head, id) != NS_CAUSE_NONE;
}

static char *explain_refusal(const NsClient *client, const NsJob *job)
{
    g_autoptr(NsRows) rows = ns_database_query(
        client->reader,
        "SELECT outcome, nodes.name, message FROM steps CROSS JOIN attempts ON step = steps.id"
        " JOIN nodes ON nodes.id = node WHERE job = ? AND state != ? AND outcome != 0 AND outcome IN (?, ?, "
        "?, ?)"
        " ORDER BY place, attempts.id DESC LIMIT 1",
        NS_VALUES(NS_INT(job->id), NS_INT(NS_STATE_DONE), NS_INT(NS_OUTCOME_NO_FOLDER),
                  NS_INT(NS_OUTCOME_NO_PROGRAM), NS_INT(NS_OUTCOME_NO_USER), NS_INT(NS_OUTCOME_NO_ROOM)));
    const char *architecture = job->step_spec.architecture;
    if (!ns_rows_next(rows))
        return g_strdup_printf(
            "no node that is up has the architecture%s%s, which its binary or --arch asks for",
            *architecture ? " " : "", architecture);
    NsOutcome outcome = (NsOutcome)ns_rows_int(rows);
    const char *node = ns_rows_text(rows);
    return g_strdup_printf("no node that is up %s. %s: %s%s",
                           outcome == NS_OUTCOME_NO_ROOM ? "has room for it on its disk" : "can run it", node,
                           ns_rows_text(rows),
                           outcome == NS_OUTCOME_NO_FOLDER
                               ? ". Submit from a folder that the nodes share, or use --sandbox"
                               : "");
}

static char *explain_wait(const NsClient *client, const NsJob *job, const NsSituation *situation)
{
    const NsOutlook *outlook = &situation->outlook;
    if (ns_store_is_full(client->head->store))
        return g_strdup_printf("nothing can be stored, because the disk of %s is full", client->head->folder);
    if (situation->awaited)
        return g_strdup_printf("waiting for job %" G_GUINT64_FORMAT " to be done", situation->awaited);
    if (!situation->has_step)
        return g_strdup("");
    if (outlook->returning && situation->disk_full)
        return g_strdup_printf("results wait on their nodes, because the head has no room for them in %s",
                               client->head->folder);
    if (outlook->benched)
        return g_strdup_printf("%u node%s left out for now, because its subtasks fail or find no room there",
                               outlook->benched, outlook->benched == 1 ? " is" : "s are");
    if (outlook->running)
        return g_strdup("");
    if (outlook->deferred > situation->now)
        return g_strdup_printf(
            "a backup was restored; waiting %s for subtasks that it does not know of to end",
            ns_duration_text(ceil(outlook->deferred - situation->now)).text);
    if (outlook->stranded)
        return g_strdup_printf(
            "%u subtask%s may still be running on a node that is out of reach; waiting up to "
            "%s for word of %s",
            outlook->stranded, ns_plural(outlook->stranded),
            ns_duration_text(ceil(outlook->released - situation->now)).text,
            outlook->stranded == 1 ? "it" : "them");
    if (situation->held)
        return g_strdup_printf(
            "no node takes work: %u %s drained, unhealthy or in quarantine; see `nsctl nodes`",
            situation->held, situation->held == 1 ? "is" : "are");
    if (!outlook->nodes)

        return g_strdup("no node is up");
    if (outlook->refusing == outlook->nodes)
        return explain_refusal(client, job);
    return g_strdup(outlook->returning ? "" : "waiting for a free slot");
}

static char *explain_end(const NsClient *client, const NsJob *job, NsStepState state,
                         const NsStanding *standing)
{
    switch (state) {
    case NS_STATE_FAILED:
        return g_strdup_printf("%s of %s unit%s failed", ns_count_text(standing->failed).text,
                               ns_count_text(job->step_spec.units).text, ns_plural(job->step_spec.units));
    case NS_STATE_HOPELESS:
        return g_strdup_printf("stopped, because %d subtasks failed and none succeeded",
                               NS_HOPELESS_FAILURES);
    case NS_STATE_REFUSED:
        return explain_refusal(client, job);
    default:
        return g_strdup("");
    }
}

/* For a job of several steps, by the first of them that failed. */
static char *explain_failure(const NsClient *client, const NsJob *job, const NsStanding *standing)
{
    g_autoptr(NsRows) rows = ns_database_query(
        client->reader,
        "SELECT state, name FROM steps WHERE job = ? AND state NOT IN (?, ?) ORDER BY place LIMIT 1",
        NS_VALUES(NS_INT(job->id), NS_INT(NS_STATE_DONE), NS_INT(NS_STATE_CANCELLED)));
    if (!ns_rows_next(rows))
        return g_strdup("");
    NsStepState state = (NsStepState)ns_rows_int(rows);
    const char *name = ns_rows_text(rows);
    g_autofree char *cause =
        state == NS_STATE_FAILED && *name ? NULL : explain_end(client, job, state, standing);
    if (!*name)
        return g_strconcat(cause, ", so nothing was reduced", NULL);
    g_autofree char *shown = ns_quote(name);
    GString *text = g_string_new(NULL);
    uint64_t others = MAX(standing->steps.failed, 1) - 1;
    uint64_t blocked = standing->steps.blocked;
    g_string_printf(text, "the step %s%s%s", shown, cause ? " failed: " : " failed", cause ? cause : "");
    if (others)
        g_string_append_printf(text, "; so did %s other%s", ns_count_text(others).text, ns_plural(others));
    if (blocked)
        g_string_append_printf(text, "; %s step%s could not run", ns_count_text(blocked).text,
                               ns_plural(blocked));
    return g_string_free(text, FALSE);
}

static char *explain(const NsClient *client, const NsJob *job, const NsStanding *standing,
                     const NsSituation *situation)
{
    if (standing->state == NS_STATE_ACTIVE)
        return situation->live ? explain_wait(client, job, situation) : g_strdup("");
    if (standing->foiled_by)
        return g_strdup_printf("it was to run after job %" G_GUINT64_FORMAT ", which failed or was cancelled",
                               standing->foiled_by);
    if (standing->state == NS_STATE_FAILED && (standing->steps.all > 1 || *job->job_spec.workflow))
        return explain_failure(client, job, standing);
    return explain_end(client, job, standing->state, standing);
}

NsSituation ns_situation_of(const NsClient *client, const NsJob *job, const NsStanding *standing)
{
    NsSituation situation = { .outlook.remaining = NAN, .now = ns_head_now(client->head) };
    if (standing->state == NS_STATE_ACTIVE)
        ns_loop_call(client->head->loop, look, &(Look){ client->head, job->id, &situation });
    situation.note = explain(client, job, standing, &situation);
    return situation;
}

void ns_situation_clear(NsSituation *situation)
{
    g_free(situation->note);
}

static const char *name_state(const NsStanding *standing)
{
    switch (standing->state) {
    case NS_STATE_ACTIVE:
        return isnan(standing->started) ? "waiting" : "running";
    case NS_STATE_DONE:
        return "done";
    case NS_STATE_CANCELLED:
        return "cancelled";
    default:
        return "failed";
    }
}

static void add_planning(json_object *answer, const NsStepSpec *spec)
{
    ns_json_set_text(answer, "policy", ns_policies[ns_policy_find(spec->policy)].name);
    ns_json_set_real(answer, "survival", ns_policy_survival(spec));
    ns_json_set_bool(answer, "fresh", spec->fresh);
    ns_json_set_real(answer, "cost", spec->cost > 0 ? spec->cost : NAN);
    ns_json_set_text(answer, "cost_column", ns_step_cost_name(spec));
}

static void add_steps(json_object *answer, const NsJob *job, const NsStanding *standing)
{
    json_object *steps = json_object_new_object();
    json_object *after = ns_json_add_list(answer, "after");
    for (size_t i = 0; i < ns_numbers_count(job->job_spec.after); i++)
        json_object_array_add(after, json_object_new_uint64(ns_numbers_at(job->job_spec.after, i)));
    ns_json_set(answer, "steps", steps);
    ns_json_set_count(steps, "all", standing->steps.all);
    ns_json_set_count(steps, "done", standing->steps.done);
    ns_json_set_count(steps, "failed", standing->steps.failed);
    ns_json_set_count(steps, "blocked", standing->steps.blocked);
    ns_json_set_count(steps, "reused", standing->steps.reused);
    ns_json_set_count(steps, "remade", standing->steps.remade);
}

static json_object *summarize(const NsClient *client, const NsJob *job)
{
    json_object *answer = json_object_new_object();
    NsStanding standing = ns_job_load_standing(client->reader, job->id);
    g_auto(NsSituation) situation = ns_situation_of(client, job, &standing);
    g_autofree char *command = ns_quote_all(job->step_spec.command);
    g_autoptr(NsRows) rows = ns_database_query(client->reader, "SELECT submitted FROM jobs WHERE id = ?",
                                               NS_VALUES(NS_INT(job->id)));
    ns_json_set_count(answer, "id", job->id);
    ns_json_set_text(answer, "name", job->job_spec.name);
    ns_json_set_text(answer, "user", job->user);
    ns_json_set_text(answer, "state", name_state(&standing));
    ns_json_set_text(answer, "reason", situation.note);
    ns_json_set_text(answer, "kind",
                     *job->job_spec.workflow ? "workflow" : ns_step_kind_name(job->step_spec.kind));
    ns_json_set_text(answer, "command", command);
    ns_json_set_text(answer, "folder", job->job_spec.folder.path);
    ns_json_set_count(answer, "units", standing.units);
    ns_json_set_count(answer, "done", standing.done);
    ns_json_set_count(answer, "failed", standing.failed);
    ns_json_set_count(answer, "running", situation.outlook.running);
    ns_json_set_real(answer, "submitted", ns_rows_next(rows) ? ns_rows_real(rows) : NAN);
    ns_json_set_real(answer, "started", standing.started);
    ns_json_set_real(answer, "finished", standing.finished);
    ns_json_set_real(answer, "elapsed", fmin(standing.finished, situation.now) - standing.started);
    ns_json_set_real(answer, "remaining", situation.outlook.remaining);
    ns_json_set_bool(answer, "sandbox", job->step_spec.sandbox);
    add_planning(answer, &job->step_spec);
    add_steps(answer, job, &standing);
    ns_json_set_count(answer, "unfetched_files", standing.kept_files);
    ns_json_set_count(answer, "unfetched_bytes", standing.kept_bytes);
    return answer;
}

/* As stated, or else as measured so far. */
static json_object *describe_profile(const NsJob *job, NsProfile measured)
{
    bool stated = job->step_spec.profile.compute > 0;
    NsProfile profile = stated ? job->step_spec.profile : measured;
    double total = profile.compute + profile.send + profile.give_back;
    if (total == 0)
        return NULL;
    json_object *answer = json_object_new_object();
    ns_json_set_real(answer, "kc", profile.compute / total);
    ns_json_set_real(answer, "ks", profile.send / total);
    ns_json_set_real(answer, "kr", profile.give_back / total);
    ns_json_set_bool(answer, "stated", stated);
    return answer;
}

static json_object *describe_checkpoints(const NsClient *client, const NsJob *job)
{
    g_autofree char *path = ns_path_of_checkpoints(client->head, job->id);
    g_auto(NsFd) folder = ns_open_folder_at(AT_FDCWD, path);
    g_autoptr(GPtrArray) names = folder < 0 ? NULL : ns_list_folder(folder);
    struct stat status;
    json_object *answer = json_object_new_object();
    double latest = NAN;
    for (guint i = 0; names && i < names->len; i++)
        if (fstatat(folder, g_ptr_array_index(names, i), &status, 0) == 0)
            latest = fmax(latest, (double)ns_nanoseconds(status.st_mtim) / 1e9);
    ns_json_set_count(answer, "kept", names ? names->len : 0);
    ns_json_set_real(answer, "latest", latest);
    return answer;
}

json_object *ns_describe_job(const NsClient *client, const NsJob *job)
{
    json_object *answer = summarize(client, job);
    json_object *nodes = ns_json_add_list(answer, "nodes");
    NsShare total = { 0 };
    g_autoptr(NsRows) rows = ns_database_query(
        client->reader,
        "SELECT nodes.name, step, node, sum(subtasks), sum(units), sum(seconds),"
        " min(iif(steps.name IS NULL, startup, NULL)), min(iif(steps.name IS NULL, per_unit, NULL)),"
        " sum(send_time), sum(return_time), sum(sent), sum(returned)"
        " FROM steps CROSS JOIN shares ON step = steps.id JOIN nodes ON nodes.id = node"
        " WHERE job = ? GROUP BY node ORDER BY 1",
        NS_VALUES(NS_INT(job->id)));
    while (ns_rows_next(rows)) {
        json_object *node = ns_json_add_item(nodes);
        ns_json_set_text(node, "name", ns_rows_text(rows));
        NsShare share = ns_share_read(rows);
        ns_json_set_count(node, "subtasks", share.subtasks);
        ns_json_set_count(node, "units", share.units);
        ns_json_set_real(node, "busy", share.seconds);
        ns_json_set_real(node, "startup", share.startup);
        ns_json_set_real(node, "per_unit", share.per_unit);
        ns_json_set_count(node, "sent", share.sent);
        ns_json_set_count(node, "returned", share.returned);
        total.seconds += share.seconds;
        total.send_time += share.send_time;
        total.return_time += share.return_time;
        total.sent += share.sent;
        total.returned += share.returned;
    }
    ns_json_set(answer, "checkpoints", *job->step_spec.checkpoint ? describe_checkpoints(client, job) : NULL);
    ns_json_set_count(answer, "sent", total.sent);
    ns_json_set_count(answer, "returned", total.returned);
    ns_json_set(answer, "profile",
                describe_profile(job, (NsProfile){ total.seconds, total.send_time, total.return_time }));
    return answer;
}

json_object *ns_answer_status(const NsClient *client, const NsQuery *query, GError **error)
{
    g_autoptr(NsJob) job = ns_client_find_job(client, query->job, false, error);
    return job ? ns_describe_job(client, job) : NULL;
}

/* Every job that has not ended, and as many of the latest as the query's number says. */
json_object *ns_answer_jobs(const NsClient *client, const NsQuery *query, GError **error)
{
    g_autoptr(json_object) answer = json_object_new_array();
    g_autoptr(NsRows) rows = ns_database_query(
        client->reader,
        "SELECT job FROM standings JOIN jobs ON jobs.id = job WHERE finished IS NULL AND (uid = ?1 OR ?2)"
        " UNION SELECT * FROM (SELECT id FROM jobs WHERE uid = ?1 OR ?2 ORDER BY id DESC LIMIT ?3) ORDER BY "
        "1",
        NS_VALUES(NS_INT(client->uid), NS_INT(client->administrator), NS_INT(query->number)));
    while (ns_rows_next(rows)) {
        g_autoptr(NsJob) job = ns_job_load(client->reader, ns_rows_int(rows), false, error);
        if (!job)
            return NULL;
        json_object_array_add(answer, summarize(client, job));
    }
    return g_steal_pointer(&answer);
}
