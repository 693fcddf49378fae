#include "common/quote.h"

/* The length of the printable character at `text`, or 0. */
static size_t printable_length(const char *text)
{
    gunichar character = g_utf8_get_char_validated(text, -1);
    if (character >= (gunichar)-2 || !g_unichar_isprint(character))
        return 0;
    return (size_t)(g_utf8_next_char(text) - text);
}

bool ns_is_printable(const char *text)
{
    for (size_t length; *text; text += length)
        if (!(length = printable_length(text)))
            return false;
    return true;
}

static bool is_bare(const char *word)
{
    for (const char *at = word; *at; at++)
        if (!g_ascii_isalnum(*at) && !strchr("_-+=/.,:@%{}", *at))
            return false;
    return *word && !(strchr(word, '{') && (strchr(word, ',') || strstr(word, "..")));
}

char *ns_quote(const char *word)
{
    if (is_bare(word))
        return g_strdup(word);
    if (ns_is_printable(word))
        return g_shell_quote(word);
    GString *out = g_string_new("$'");
    while (*word) {
        size_t length = printable_length(word);
        if (*word == '\'' || *word == '\\')
            g_string_append_c(out, '\\');
        if (length)
            g_string_append_len(out, word, (gssize)length);
        else if (*word == '\n')
            g_string_append(out, "\\n");
        else
            g_string_append_printf(out, "\\x%02x", (unsigned char)*word);
        word += MAX(length, 1);
    }
    return g_string_free(g_string_append_c(out, '\''), FALSE);
}

char *ns_quote_all(NsTexts words)
{
    GString *out = g_string_new(NULL);
    NS_FOR_EACH_TEXT (word, words) {
        g_autofree char *quoted = ns_quote(word);
        g_string_append_printf(out, "%s%s", out->len ? " " : "", quoted);
    }
    return g_string_free(out, FALSE);
}
