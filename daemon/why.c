/* The answer to `why`: a job's status, how it is being cut, its failed units, and other attempts that went
 * wrong. */
#include "daemon/attempts.h"
#include "daemon/plan.h"
#include "daemon/progress.h"

#include <sys/wait.h>

#define TAIL 4096 /* bytes of each stream */

typedef struct {
    const NsClient *client;
    const NsJob *job;
} Inquiry;

static bool add_printed(const Inquiry *inquiry, const NsEnded *ended, NsStream stream, json_object *item,
                        GError **error)
{
    uint64_t size = ended->result.parts[stream].size;
    uint64_t offset = MAX(size - MIN(size, TAIL), ns_ended_kept_from(ended, stream));
    g_autoptr(GByteArray) tail = g_byte_array_new();
    if (!ns_ended_fetch(inquiry->client, inquiry->job, ended, stream, offset, size - offset, tail, error))
        return false;
    json_object *printed = json_object_new_object();
    ns_json_set(item, ns_part_name(stream), printed);
    ns_json_set_count(printed, "size", size);
    ns_json_set_content(printed, ns_bytes_of_array(tail));
    return true;
}

static bool add_attempts(const Inquiry *inquiry, NsRows *rows, json_object *list, GError **error)
{
    g_autoptr(GStringChunk) keep = g_string_chunk_new(4096);
    g_autoptr(GString) text = g_string_new(NULL);
    while (ns_rows_next(rows)) {
        g_string_chunk_clear(keep);
        NsEnded ended = ns_ended_read(rows, keep);
        ended.step = ns_ended_read_step(rows, keep);
        NsLabel label = ns_ended_label(inquiry->job, &ended, text);
        int status = (int)ended.result.status;
        json_object *item = ns_json_add_item(list);
        ns_json_set_text(item, "step", ended.step.name);
        ns_json_set_text(item, "unit", label.text);
        ns_json_set_int(item, "first", label.first);
        ns_json_set_int(item, "last", label.last);
        ns_json_set_text(item, "node", ended.node);
        ns_json_set_text(item, "outcome", ns_outcome_name(ended.result.outcome));
        ns_json_set_text(item, "message", ended.result.message);
        ns_json_set(item, "exit_status",
                    status && WIFEXITED(status) ? json_object_new_int(WEXITSTATUS(status)) : NULL);
        ns_json_set(item, "signal", WIFSIGNALED(status) ? json_object_new_int(WTERMSIG(status)) : NULL);
        ns_json_set_real(item, "elapsed", ended.result.elapsed);
        if (!add_printed(inquiry, &ended, NS_STDOUT, item, error) ||
            !add_printed(inquiry, &ended, NS_STDERR, item, error))
            return false;
    }
    return true;
}

/* The query's number limits each list. */
json_object *ns_answer_why(const NsClient *client, const NsQuery *query, GError **error)
{
    g_autoptr(NsJob) job = ns_client_find_job(client, query->job, true, error);
    if (!job)
        return NULL;
    Inquiry inquiry = { client, job };
    g_autoptr(json_object) answer = ns_describe_job(client, job);
    ns_json_set(answer, "plan", ns_describe_plan(client, job));
    NsValues values = NS_VALUES(NS_INT(job->id), NS_INT(MIN(query->number, 10000)));
    g_autoptr(NsRows) failures = ns_database_query(
        client->reader,
        "SELECT spans.first, spans.end, " NS_ENDED_COLUMNS ", " NS_STEP_COLUMNS " FROM steps AS own"
        " CROSS JOIN spans INDEXED BY failed_spans ON spans.step = own.id JOIN attempts ON "
        "attempts.id = attempt"
        " WHERE job = ? AND spans.failed ORDER BY place, own.id, 2 LIMIT ?",
        values);
    /* Tries that only led up to a failed unit would repeat what the first list says. */
    g_autoptr(NsRows) setbacks = ns_database_query(
        client->reader,
        "SELECT first, end, " NS_ENDED_COLUMNS ", " NS_STEP_COLUMNS " FROM steps AS own"
        " CROSS JOIN attempts INDEXED BY problems ON step = own.id WHERE job = ?1 AND outcome != 0"
        " AND NOT EXISTS (SELECT 1 FROM spans WHERE step = own.id AND spans.failed"
        "  AND spans.end > attempts.first AND spans.end <= attempts.end)"
        " ORDER BY attempts.id DESC LIMIT ?2",
        values);
    if (!add_attempts(&inquiry, failures, ns_json_add_list(answer, "failures"), error) ||
        !add_attempts(&inquiry, setbacks, ns_json_add_list(answer, "setbacks"), error))
        return NULL;
    return g_steal_pointer(&answer);
}
