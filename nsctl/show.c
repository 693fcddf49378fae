#include "nsctl/show.h"

#include "common/quantity.h"

#include <libsmartcols.h>
#include <stdio.h>

static char *format_time(double time)
{
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_local((gint64)time);
    return date ? g_date_time_format(date, "%F %T") : g_strdup("-");
}

static char *format(json_object *object, const NsColumn *column)
{
    if (!json_object_object_get(object, column->key))
        return g_strdup("-");
    switch (column->as) {
    case NS_SHOW_COUNT:
        return g_strdup(ns_count_text(ns_json_count(object, column->key)).text);
    case NS_SHOW_DURATION:
        return g_strdup(ns_duration_text(ns_json_real(object, column->key)).text);
    case NS_SHOW_SIZE:
    case NS_SHOW_RATE:
        return g_strconcat(ns_size_text((uint64_t)ns_json_real(object, column->key)).text,
                           column->as == NS_SHOW_RATE ? "/s" : "", NULL);
    case NS_SHOW_RATIO:
        return g_strdup_printf("%.2f", ns_json_real(object, column->key));
    case NS_SHOW_PERCENT:
        return g_strdup_printf("%.1f%%", 100 * ns_json_real(object, column->key));
    case NS_SHOW_TIME:
        return format_time(ns_json_real(object, column->key));
    default:
        return g_strdup(ns_json_text(object, column->key));
    }
}

void ns_show_table(json_object *list, const NsColumn *columns)
{
    struct libscols_table *table = scols_new_table();
    scols_table_set_column_separator(table, "  ");
    for (const NsColumn *column = columns; column->title; column++) {
        bool number =
            column->as != NS_SHOW_TEXT && column->as != NS_SHOW_LONG_TEXT && column->as != NS_SHOW_TIME;
        scols_table_new_column(table, column->title, 0,
                               (number ? SCOLS_FL_RIGHT : 0) |
                                   (column->as == NS_SHOW_LONG_TEXT ? SCOLS_FL_TRUNC : 0));
    }
    for (size_t row = 0; row < ns_json_length(list); row++) {
        struct libscols_line *line = scols_table_new_line(table, NULL);
        for (size_t i = 0; columns[i].title; i++)
            scols_line_refer_data(line, i, format(json_object_array_get_idx(list, row), &columns[i]));
    }
    scols_print_table(table);
    scols_unref_table(table);
}

void ns_show_job_title(json_object *status)
{
    const char *name = ns_json_text(status, "name");
    const char *reason = ns_json_text(status, "reason");
    printf("Job %s%s%s%s: %s%s%s\n", ns_json_text(status, "id"), *name ? " (" : "", name, *name ? ")" : "",
           ns_json_text(status, "state"), *reason ? "; " : "", reason);
}

static void show_fields(json_object *status)
{
    static const NsColumn fields[] = {
        { "command", "command", NS_SHOW_TEXT },
        { "folder", "folder", NS_SHOW_TEXT },
        { "user", "user", NS_SHOW_TEXT },
        { "policy", "policy", NS_SHOW_TEXT },
        { "submitted", "submitted", NS_SHOW_TIME },
        { "elapsed", "elapsed", NS_SHOW_DURATION },
        { "remaining", "remaining", NS_SHOW_DURATION },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        g_autofree char *text = format(status, &fields[i]);
        if (json_object_object_get(status, fields[i].key))
            printf("  %-10s %s\n", fields[i].title, text);
    }
}

static void show_exchange(json_object *status)
{
    json_object *profile = json_object_object_get(status, "profile");
    uint64_t unfetched = ns_json_count(status, "unfetched_files");
    if (profile)
        printf("  %-10s kc %.2f (compute), ks %.2f (send), kr %.2f (return), %s\n", "profile",
               ns_json_real(profile, "kc"), ns_json_real(profile, "ks"), ns_json_real(profile, "kr"),
               json_object_get_boolean(json_object_object_get(profile, "stated")) ? "as stated" : "measured");
    json_object *checkpoints = g_str_equal(ns_json_text(status, "state"), "done")
                                   ? NULL
                                   : json_object_object_get(status, "checkpoints");
    uint64_t saved = ns_json_count(checkpoints, "kept");
    g_autofree char *latest = saved ? format_time(ns_json_real(checkpoints, "latest")) : NULL;
    if (saved)
        printf("  %-10s %s checkpoint%s, the latest at %s\n", "saved", ns_count_text(saved).text,
               ns_plural(saved), latest);
    else if (checkpoints)
        printf("  %-10s no checkpoint yet; one is saved only while no process has it open for writing\n",
               "saved");
    if (unfetched)
        printf("  %-10s the head keeps %s (%s) until `nsctl fetch %s`\n", "files",
               ns_count_text(unfetched).text, ns_size_text(ns_json_count(status, "unfetched_bytes")).text,
               ns_json_text(status, "id"));
}

static void show_steps(json_object *status)
{
    static const char *const kinds[] = { "reused", "remade", "failed", "blocked" };
    json_object *steps = json_object_object_get(status, "steps");
    if (ns_json_count(steps, "all") < 2 && !g_str_equal(ns_json_text(status, "kind"), "workflow"))
        return;
    printf("  %-10s %s of %s done", "steps", ns_count_text(ns_json_count(steps, "done")).text,
           ns_count_text(ns_json_count(steps, "all")).text);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (ns_json_count(steps, kinds[i]))
            printf(", %s %s", ns_count_text(ns_json_count(steps, kinds[i])).text, kinds[i]);
    putchar('\n');
}

void ns_show_job(json_object *status)
{
    static const NsColumn columns[] = {
        { "NODE", "name", NS_SHOW_TEXT },
        { "SUBTASKS", "subtasks", NS_SHOW_COUNT },
        { "UNITS", "units", NS_SHOW_COUNT },
        { "BUSY", "busy", NS_SHOW_DURATION },
        { "START-UP", "startup", NS_SHOW_DURATION },
        { "PER UNIT", "per_unit", NS_SHOW_DURATION },
        { "SENT", "sent", NS_SHOW_SIZE },
        { "RETURNED", "returned", NS_SHOW_SIZE },
        { NULL },
    };
    uint64_t failed = ns_json_count(status, "failed");
    uint64_t running = ns_json_count(status, "running");
    ns_show_job_title(status);
    show_fields(status);
    show_steps(status);
    printf("  %-10s %s of %s done", "units", ns_count_text(ns_json_count(status, "done")).text,
           ns_count_text(ns_json_count(status, "units")).text);
    if (failed)
        printf(", %s failed", ns_count_text(failed).text);
    if (running)
        printf(", %s subtask%s running", ns_count_text(running).text, ns_plural(running));
    putchar('\n');
    show_exchange(status);
    json_object *nodes = json_object_object_get(status, "nodes");
    if (ns_json_length(nodes)) {
        putchar('\n');
        ns_show_table(nodes, columns);
    }
}

bool ns_show_json(bool wanted, json_object *answer)
{
    if (wanted)
        puts(ns_json_print(answer));
    return wanted;
}
