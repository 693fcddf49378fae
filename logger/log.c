#include "logger/log.h"

#include "common/cell.h"
#include "common/quantity.h"
#include "common/quote.h"

#include <math.h>

#define LONGEST_NAME 255

static void free_node(void *data)
{
    NsLogNode *node = data;
    g_clear_pointer(&node->edges, g_array_unref);
    g_free(node);
}

void ns_log_init(NsLog *log, const char *path, const NsImportOptions *options)
{
    *log = (NsLog){ .path = path,
                    .options = options,
                    .history = ns_history_new(),
                    .first = INFINITY,
                    .last = -INFINITY,
                    .nodes = g_ptr_array_new_with_free_func(free_node),
                    .by_spelling = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
}

void ns_log_clear(NsLog *log)
{
    ns_clock_clear(&log->clock);
    g_clear_pointer(&log->history, ns_history_free);
    g_ptr_array_unref(log->nodes);
    g_hash_table_unref(log->by_spelling);
}

bool ns_log_locate(const NsLog *log, GError **error)
{
    if (log->line)
        g_prefix_error(error, "%s, line %zu: ", log->path, log->line);
    else
        g_prefix_error(error, "%s: ", log->path);
    return false;
}

bool ns_log_fail(const NsLog *log, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(NS_ERROR, NS_ERROR_USAGE, format, arguments));
    va_end(arguments);
    return ns_log_locate(log, error);
}

bool ns_log_time(NsLog *log, const char *text, double *time, GError **error)
{
    return ns_clock_time(&log->clock, text, time, error) || ns_log_locate(log, error);
}

void ns_log_count(const NsLog *log, size_t count, const char *what)
{
    if (count)
        ns_history_note(log->history, "%s: %s.", what, ns_count_text(count).text);
}

static NsLogNode *add_node(NsLog *log, const char *name)
{
    /* macOS writes an accent as a character of its own. */
    g_autofree char *normal = g_str_is_ascii(name) ? NULL : g_utf8_normalize(name, -1, G_NORMALIZE_NFC);
    NsLogNode *node;
    if (ns_cell_text(name) != name) {
        node = ns_log_node(log, ns_cell_text(name), NULL);
    } else if (normal && !g_str_equal(normal, name)) {
        node = ns_log_node(log, normal, NULL);
    } else {
        node = g_new0(NsLogNode, 1);
        node->timeline = ns_history_timeline(log->history, name);
        g_ptr_array_add(log->nodes, node);
    }
    return node;
}

NsLogNode *ns_log_node(NsLog *log, const char *name, GError **error)
{
    if (log->recent && strcmp(log->recent_name, name) == 0)
        return log->recent;
    void *spelling;
    void *node;
    if (!g_hash_table_lookup_extended(log->by_spelling, name, &spelling, &node)) {
        if (!*name || strlen(name) > LONGEST_NAME) {
            ns_log_fail(log, error, "the node's name is %s", *name ? "too long" : "empty");
            return NULL;
        }
        if (!ns_is_printable(name)) {
            g_autofree char *shown = ns_quote(name);
            ns_log_fail(log, error, "the name %s holds a control character, or is not UTF-8", shown);
            return NULL;
        }
        node = add_node(log, name);
        g_hash_table_insert(log->by_spelling, spelling = g_strdup(name), node);
    }
    log->recent_name = spelling;
    return log->recent = node;
}

static void see_time(NsLog *log, double time)
{
    log->first = MIN(log->first, time);
    log->last = MAX(log->last, time);
}

void ns_log_event(NsLog *log, NsLogNode *node, double time, NsCause cause)
{
    NsEvent event = { time, cause };
    g_array_append_val(node->timeline->events, event);
    see_time(log, time);
}

void ns_log_edge(NsLog *log, NsLogNode *node, NsEdge edge)
{
    if (!node->edges)
        node->edges = g_array_new(FALSE, FALSE, sizeof(NsEdge));
    g_array_append_val(node->edges, edge);
    see_time(log, edge.time);
}

bool ns_log_spell(NsLog *log, NsLogNode *node, double start, double end, NsCause cause, GError **error)
{
    if (end < start)
        return ns_log_fail(log, error, "the end is %s before the start", ns_duration_text(start - end).text);
    log->lists_up_spells |= cause == NS_CAUSE_NONE;
    ns_log_edge(log, node, (NsEdge){ start, cause, true });
    if (isfinite(end))
        ns_log_edge(log, node, (NsEdge){ end, cause, false });
    return true;
}

static char *name_machine(const NsLog *log)
{
    if (log->options->node_name)
        return g_strdup(log->options->node_name);
    bool own = g_str_equal(log->path, "-") || g_str_has_prefix(log->path, "/var/log/wtmp");
    char *name = own ? g_strdup(g_get_host_name()) : g_filename_display_basename(log->path);
    char *dot = strrchr(name, '.');
    if (!own && dot && dot > name)
        *dot = '\0';
    ns_history_note(log->history, "The node is named %s, after %s; --node-name changes that.", name,
                    own ? "this machine" : "the file");
    return name;
}

bool ns_log_machine(NsLog *log, const NsBoots *boots, GError **error)
{
    g_autofree char *name = name_machine(log);
    log->line = 0;
    NsLogNode *node = ns_log_node(log, name, error);
    if (!node)
        return false;
    for (guint i = 0; i < boots->events->len; i++) {
        NsEvent event = g_array_index(boots->events, NsEvent, i);
        ns_log_event(log, node, event.time, event.cause);
        see_time(log, boots->latest);
    }
    ns_log_count(log, boots->crashes,
                 "Crashes, each dated by the last sign of life, which may be long before it");
    ns_log_count(log, boots->redated, "Boots under a wrong clock, dated by the records around them");
    ns_log_count(log, boots->strays, "Records left out because they are dated before their boot");
    return true;
}
