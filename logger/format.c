#include "logger/format.h"

#include "common/text.h"

#define SAMPLE 8192 /* bytes */

bool ns_format_starts_with(const NsLog *log, const char *pattern)
{
    g_autofree char *sample = g_strndup(ns_log_text(log), SAMPLE);
    return g_regex_match_simple(pattern, sample, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

bool ns_format_each_line(NsLog *log, NsTakeLine *take, void *data, GError **error)
{
    g_autoptr(GString) line = g_string_new(NULL);
    log->line = 0;
    for (const char *at = ns_log_text(log), *next; *at; at = next) {
        log->line++;
        size_t length = ns_line_length(at, &next);
        char *text = g_strstrip(g_string_append_len(g_string_truncate(line, 0), at, (gssize)length)->str);
        if (*text && !ns_line_is_remark(text) && !take(data, text, error))
            return false;
    }
    return true;
}

char *ns_format_word(char **text)
{
    char *word = *text;
    while (*word == ' ' || *word == '\t')
        word++;
    char *end = word;
    while (*end && *end != ' ' && *end != '\t')
        end++;
    *text = end + (*end != '\0');
    *end = '\0';
    return *word ? word : NULL;
}
