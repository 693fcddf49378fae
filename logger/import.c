#include "logger/import.h"

#include "common/text.h"
#include "logger/format.h"
#include "logger/settle.h"

/* The first that recognises the content reads it. */
static const NsFormat *const formats[] = {
    &ns_format_wtmp, &ns_format_json, &ns_format_slurm, &ns_format_journalctl,
    &ns_format_last, &ns_format_fta,  &ns_format_avt,   &ns_format_csv,
};

static const struct {
    const char *magic, *advice;
} containers[] = {
    { "\xfd"
      "7zXZ",
      "it is compressed; pipe it through xzcat, and give - as the file" },
    { "\x1f\x8b", "it is compressed; pipe it through zcat, and give - as the file" },
    { "\x28\xb5\x2f\xfd", "it is compressed; pipe it through zstdcat, and give - as the file" },
    { "BZh91AY", "it is compressed; pipe it through bzcat, and give - as the file" },
    { "PK\3\4", "it is a workbook or a zip archive; save the table as CSV" },
    { "SQLite format 3", "it is a database; if it is wtmpdb's, use the output of `last -xF`" },
};

static bool check_container(const NsLog *log, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(containers); i++)
        if (strncmp(ns_log_text(log), containers[i].magic, strlen(containers[i].magic)) == 0)
            return ns_log_fail(log, error, "%s", containers[i].advice);
    return true;
}

static bool check_name(const char *from, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (!from || g_str_equal(from, formats[i]->name))
            return true;
        g_string_append_printf(names, " %s", formats[i]->name);
    }
    return ns_fail(error, NS_ERROR_USAGE, "--from: '%s' is not one of:%s", from, names->str);
}

static const NsFormat *find_format(const NsLog *log, bool binary)
{
    const char *from = log->options->from;
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (formats[i]->binary == binary &&
            (from ? g_str_equal(from, formats[i]->name) : formats[i]->recognise(log)))
            return formats[i];
    return NULL;
}

NsHistory *ns_import(const char *path, const NsImportOptions *options, GError **error)
{
    if (!check_name(options->from, error))
        return NULL;
    g_autoptr(GString) content = ns_text_load(path, NS_MAX_LOG, "split it by node or by time", error);
    if (!content)
        return NULL;
    g_auto(NsLog) log;
    ns_log_init(&log, path, options);
    log.content = (NsBytes){ (const uint8_t *)content->str, content->len };
    if (!check_container(&log, error))
        return NULL;
    const NsFormat *format = find_format(&log, true);
    if (!format) {
        if (!ns_text_decode(path, content, error))
            return NULL;
        log.content = (NsBytes){ (const uint8_t *)content->str, content->len };
        format = find_format(&log, false);
    }
    bool read =
        ns_clock_init(&log.clock, options, format->local_time ? "local" : "UTC", content->str, error) &&
        format->read(&log, error) && ns_settle(&log, error);
    return read ? g_steal_pointer(&log.history) : NULL;
}
