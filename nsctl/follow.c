#include "nsctl/follow.h"

#include "common/host.h"
#include "common/quantity.h"
#include "common/quote.h"
#include "nsctl/bar.h"
#include "nsctl/publisher.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define FAILURES_NAMED 100
#define NOTICES_SHOWN 100
#define RECEIPT_REST 20 /* times as long as a receipt took, before the next */
#define NOTE_DELAY 1.0  /* seconds for which a hold-up must last to be worth a line in a log */
#define NOTE_KIND 16    /* characters that tell one kind of note from another */

typedef struct {
    NsFollowing how; /* its cursor moves on */
    NsBar bar;
    bool stdout_is_terminal;
    bool line_open[NS_STREAMS];
    bool terminal_line_open;
    uint64_t pieces, failures;
    double note_since;
    char told[NOTE_KIND];
    GString *tagged;
    NsPublisher *publisher;
    unsigned notices;
    const char *head;   /* its state folder */
    uint64_t receipted; /* the last return that the head knows to be fetched */
    double receipt_due;
} Follower;

static bool fail_output(GError **error)
{
    g_set_error(error, errno == EPIPE ? G_FILE_ERROR : NS_ERROR,
                errno == EPIPE ? G_FILE_ERROR_PIPE : NS_ERROR_FAILED, "cannot write the output: %s",
                g_strerror(errno));
    return false;
}

static NsBytes add_tags(Follower *follower, const NsPiece *piece)
{
    GString *out = g_string_truncate(follower->tagged, 0);
    bool *line_open = &follower->line_open[piece->stream];
    const char *end = (const char *)piece->data.data + piece->data.size;
    for (const char *line = (const char *)piece->data.data, *next; line < end; line = next) {
        const char *newline = memchr(line, '\n', (size_t)(end - line));
        next = newline ? newline + 1 : end;
        if (!*line_open)
            g_string_append_c(g_string_append(out, piece->label.text), '\t');
        g_string_append_len(out, line, next - line);
        *line_open = !newline;
    }
    if (piece->ends && *line_open) {
        g_string_append_c(out, '\n');
        *line_open = false;
    }
    return ns_bytes_of_string(out);
}

static void print_as_json(Follower *follower, const NsPiece *piece)
{
    g_autoptr(json_object) item = json_object_new_object();
    ns_json_set_text(item, "unit", piece->label.text);
    ns_json_set_int(item, "first", piece->label.first);
    ns_json_set_int(item, "last", piece->label.last);
    ns_json_set_content(item, piece->data);
    printf("%s%s", follower->pieces++ ? ",\n" : "", ns_json_print(item));
}

static bool take_piece(Follower *follower, const NsPiece *piece, GError **error)
{
    FILE *out = piece->stream == NS_STDERR && follower->how.request.streams[NS_STDOUT] ? stderr : stdout;
    bool on_terminal = out == stderr || follower->stdout_is_terminal;
    if (on_terminal)
        ns_bar_hide(&follower->bar);
    if (out == stderr && fflush(stdout) != 0)
        return fail_output(error);
    if (out == stdout && follower->how.json) {
        print_as_json(follower, piece);
        follower->terminal_line_open |= on_terminal;
    } else if (piece->data.size) {
        NsBytes data = follower->how.tag ? add_tags(follower, piece) : piece->data;
        fwrite(data.data, 1, data.size, out);
        if (on_terminal)
            follower->terminal_line_open = data.data[data.size - 1] != '\n';
    }
    follower->how.request.from = piece->next;
    return !ferror(stdout) || fail_output(error);
}

static void make_room(Follower *follower)
{
    ns_bar_hide(&follower->bar);
    fflush(stdout);
    if (follower->terminal_line_open && !follower->how.json)
        fputc('\n', stderr);
    follower->terminal_line_open = false;
}

static void take_failure(Follower *follower, const NsFailure *failure)
{
    follower->how.request.from = failure->next;
    if (++follower->failures > FAILURES_NAMED + 1)
        return;
    make_room(follower);
    g_autofree char *unit = ns_quote(failure->label.text);
    g_autofree char *message =
        ns_is_printable(failure->message) ? g_strdup(failure->message) : ns_quote(failure->message);
    if (follower->failures <= FAILURES_NAMED)
        ns_say("%s %s failed on %s: %s",
               failure->label.is_step                        ? "step"
               : failure->label.first == failure->label.last ? "unit"
                                                             : "units",
               unit, failure->node, message);
    else
        ns_say("more units have failed; only the first %d are named", FAILURES_NAMED);
}

static void take_notice(void *data, const char *text)
{
    Follower *follower = data;
    if (++follower->notices > NOTICES_SHOWN + 1)
        return;
    make_room(follower);
    ns_say("%s",
           follower->notices <= NOTICES_SHOWN ? text : "there is more of the same to say about other files");
}

static void take_progress(Follower *follower, const NsProgress *progress)
{
    follower->how.request.from = progress->next;
    if (progress->final)
        return;
    if (!follower->terminal_line_open)
        ns_bar_draw(&follower->bar, progress);
    if (!*progress->note)
        follower->note_since = ns_boot_clock();
    if (follower->bar.enabled || ns_boot_clock() < follower->note_since + NOTE_DELAY ||
        strncmp(progress->note, follower->told, NOTE_KIND - 1) == 0)
        return;
    g_strlcpy(follower->told, progress->note, NOTE_KIND);
    ns_say("job %" PRIu64 ": %s", follower->how.request.job, progress->note);
}

/* Now and then, on a connection of its own, so that the head need not keep a long job's files to its end, and
 * an interrupted command's are not published twice. If it does not get through, the next one will. */
static bool send_receipt(Follower *follower, GError **error)
{
    const NsFollow *request = &follower->how.request;
    double began = ns_boot_clock();
    if (request->last_return == follower->receipted || began < follower->receipt_due)
        return true;
    if (!ns_publisher_sync(follower->publisher, error))
        return false;
    g_autoptr(NsClient) client = ns_client_new(follower->head);
    g_autoptr(json_object) status =
        ns_client_query_job(client, "fetched", request->job, request->last_return, NULL);
    follower->receipted = status ? request->last_return : follower->receipted;
    follower->receipt_due = ns_boot_clock() + RECEIPT_REST * (ns_boot_clock() - began);
    return true;
}

static bool take_all(Follower *follower, NsChannel *channel, GError **error)
{
    for (NsMessage message; ns_channel_receive(channel, &message, error);) {
        if (message.type == NS_MSG_PIECE && !take_piece(follower, &message.piece, error))
            return false;
        if (message.type == NS_MSG_RETURN &&
            !ns_publisher_take(follower->publisher, &message.returned, channel, error))
            return false;
        if (message.type == NS_MSG_RETURN)
            follower->how.request.last_return = message.returned.id;
        if (message.type == NS_MSG_FAILURE)
            take_failure(follower, &message.failure);
        if (!ns_channel_has_input(channel) && (fflush(stdout) != 0 || ferror(stdout)))
            return fail_output(error);
        if (message.type == NS_MSG_PROGRESS)
            take_progress(follower, &message.progress);
        if (message.type == NS_MSG_PROGRESS && message.progress.final)
            return true;
        if (message.type == NS_MSG_PROGRESS && !send_receipt(follower, error))
            return false;
        if (ns_interrupted)
            return ns_fail(error, NS_ERROR_FAILED, "interrupted");
    }
    return false;
}

static bool converse(NsClient *client, void *data, GError **error)
{
    Follower *follower = data;
    bool ended = ns_channel_send(client->channel,
                                 &(NsMessage){ NS_MSG_FOLLOW, .follow = follower->how.request }, error) &&
                 take_all(follower, client->channel, error);
    ns_bar_hide(&follower->bar);
    return ended;
}

/* The head is told which files have been fetched only once they are safely on the disk. */
static json_object *conclude(NsClient *client, Follower *follower, GError **error)
{
    const NsFollow *request = &follower->how.request;
    if (!ns_publisher_sync(follower->publisher, error))
        return NULL;
    return ns_client_query_job(client, request->last_return ? "fetched" : "status", request->job,
                               request->last_return, error);
}

static void report_files(const Follower *follower, json_object *status)
{
    uint64_t count = ns_publisher_count(follower->publisher);
    const char *state = ns_json_text(status, "state");
    bool ended = !g_str_equal(state, "waiting") && !g_str_equal(state, "running");
    if (ns_json_count(status, "unfetched_files") && ended)
        ns_say("only %s, who submitted it, can fetch the files of job %s", ns_json_text(status, "user"),
               ns_json_text(status, "id"));
    else if (!count && follower->how.request.again)
        ns_say("the head has no files of job %s: it made none, or they were fetched and are no longer kept",
               ns_json_text(status, "id"));
    else
        ns_say("fetched %s file%s of job %s, which is %s", ns_count_text(count).text, ns_plural(count),
               ns_json_text(status, "id"), state);
}

static bool judge(Follower *follower, json_object *status)
{
    const char *state = ns_json_text(status, "state");
    uint64_t job = follower->how.request.job;
    json_object *steps = json_object_object_get(status, "steps");
    uint64_t reused = ns_json_count(steps, "reused");
    if (reused || !g_str_equal(state, "done"))
        make_room(follower);
    if (reused && follower->how.request.to_end)
        ns_say("%s of %s step%s did not have to run again", ns_count_text(reused).text,
               ns_count_text(ns_json_count(steps, "all")).text, ns_plural(ns_json_count(steps, "all")));
    if (g_str_equal(state, "done"))
        return true;
    if (g_str_equal(state, "cancelled")) {
        ns_say("job %" PRIu64 " was cancelled", job);
    } else if (!g_str_equal(state, "failed")) {
        ns_say("job %" PRIu64 " has not ended: %s of %s units are done", job,
               ns_count_text(ns_json_count(status, "done")).text,
               ns_count_text(ns_json_count(status, "units")).text);
        return !follower->how.request.to_end;
    } else if (follower->failures && !follower->how.temporary) {
        ns_say("job %" PRIu64 ": %s; see `nsctl why %" PRIu64 "`", job, ns_json_text(status, "reason"), job);
    } else {
        ns_say("job %" PRIu64 ": %s", job, ns_json_text(status, "reason"));
    }
    return false;
}

bool ns_follow(NsClient *client, const NsFollowing *following, GError **error)
{
    static char buffer[1 << 16];
    g_autoptr(GString) tagged = g_string_new(NULL);
    Follower follower = {
        *following,       ns_bar_new(),          isatty(STDOUT_FILENO), .note_since = ns_boot_clock(),
        .tagged = tagged, .head = client->folder
    };
    bool lists_output =
        following->json && (following->request.streams[NS_STDOUT] || following->request.streams[NS_STDERR]);
    g_autoptr(NsPublisher) publisher = follower.publisher =
        ns_publisher_new(following->request.job, following->folder, take_notice, &follower);
    client->patient = true;
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    if (lists_output) {
        fputs("{\"output\":[", stdout);
        follower.terminal_line_open = follower.stdout_is_terminal;
    }
    bool ended = ns_client_converse(client, converse, &follower, error);
    g_autoptr(json_object) status = ended ? conclude(client, &follower, error) : NULL;
    if (lists_output)
        printf("]%s%s\n", status ? "," : "}", status ? ns_json_print(status) + 1 : "");
    else if (following->json && status)
        puts(ns_json_print(status));
    if (status && fflush(stdout) != 0)
        return fail_output(error);
    bool only_fetches = following->request.files && !following->request.to_end;
    if (status && only_fetches && !following->json)
        report_files(&follower, status);
    return status && (only_fetches || judge(&follower, status));
}
