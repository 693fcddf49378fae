#include "common/quantity.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct {
    const char *name;
    double scale;
} Unit;

static const Unit duration_units[] = {
    { "ms", 1e-3 }, { "s", 1 },     { "m", 60 },     { "min", 60 },
    { "h", 3600 },  { "d", 86400 }, { "w", 604800 }, { NULL, 0 },
};

static const Unit size_units[] = {
    { "", 1 },       { "b", 1 },        { "k", 0x1p10 },   { "m", 0x1p20 },   { "g", 0x1p30 },
    { "t", 0x1p40 }, { "kib", 0x1p10 }, { "mib", 0x1p20 }, { "gib", 0x1p30 }, { "tib", 0x1p40 },
    { "kb", 1e3 },   { "mb", 1e6 },     { "gb", 1e9 },     { "tb", 1e12 },    { NULL, 0 },
};

/* Reads one number and its unit, adds their product to *sum, and moves *text past them. */
static bool add_term(const char **text, const Unit *units, double *sum)
{
    char *end;
    if (!g_ascii_isdigit(**text) && **text != '.')
        return false;
    double number = g_ascii_strtod(*text, &end);
    if (end == *text)
        return false;
    end += strspn(end, " ");
    size_t length = 0;
    while (g_ascii_isalpha(end[length]))
        length++;
    for (; units->name; units++) {
        if (strlen(units->name) == length && g_ascii_strncasecmp(units->name, end, length) == 0) {
            *sum += number * units->scale;
            *text = end + length + strspn(end + length, " ");
            return true;
        }
    }
    return false;
}

bool ns_parse_count(const char *what, const char *text, uint64_t least, uint64_t most, uint64_t *count,
                    GError **error)
{
    guint64 number;
    if (!g_ascii_string_to_unsigned(text, 10, least, most, &number, NULL))
        return ns_fail(error, NS_ERROR_USAGE, "%s: '%s' is not a whole number from %s to %s", what, text,
                       ns_count_text(least).text, ns_count_text(most).text);
    *count = number;
    return true;
}

bool ns_parse_duration(const char *what, const char *text, double *seconds, GError **error)
{
    const char *rest = text;
    *seconds = 0;
    do {
        if (!add_term(&rest, duration_units, seconds) || *seconds > 1e10)
            return ns_fail(error, NS_ERROR_USAGE, "%s: '%s' is not a duration such as 30s, 5m, 2h or 7d",
                           what, text);
    } while (*rest);
    return true;
}

bool ns_parse_size(const char *what, const char *text, uint64_t *bytes, GError **error)
{
    const char *rest = text;
    double size = 0;
    if (!add_term(&rest, size_units, &size) || *rest || size > 0x1p62)
        return ns_fail(error, NS_ERROR_USAGE, "%s: '%s' is not a size such as 500K, 64M or 2G", what, text);
    *bytes = (uint64_t)llround(size);
    return true;
}

NsShortText ns_duration_text(double seconds)
{
    NsShortText out;
    long long whole = llround(fmin(seconds, 1e15));
    if (seconds > 0 && seconds < 0.9995e-6)
        g_snprintf(out.text, sizeof out.text, "%.3gns", seconds * 1e9);
    else if (seconds > 0 && seconds < 0.9995e-3)
        g_snprintf(out.text, sizeof out.text, "%.3gus", seconds * 1e6);
    else if (seconds > 0 && seconds < 0.9995)
        g_snprintf(out.text, sizeof out.text, "%.3gms", seconds * 1e3);
    else if (seconds < 9.95)
        g_snprintf(out.text, sizeof out.text, "%.2gs", fmax(seconds, 0));
    else if (whole < 60)
        g_snprintf(out.text, sizeof out.text, "%llds", whole);
    else if (whole < 3600)
        g_snprintf(out.text, sizeof out.text, "%lldm%02llds", whole / 60, whole % 60);
    else if (whole < 86400)
        g_snprintf(out.text, sizeof out.text, "%lldh%02lldm", whole / 3600, whole / 60 % 60);
    else
        g_snprintf(out.text, sizeof out.text, "%lldd%02lldh", whole / 86400, whole / 3600 % 24);
    return out;
}

NsShortText ns_size_text(uint64_t bytes)
{
    NsShortText out;
    g_autofree char *text = g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);
    g_auto(GStrv) parts = g_strsplit(text, "\u00a0", 2); /* GLib puts a no-break space before the unit */
    g_snprintf(out.text, sizeof out.text, "%s%s%s", parts[0], parts[1] ? " " : "", parts[1] ? parts[1] : "");
    return out;
}

NsShortText ns_count_text(uint64_t count)
{
    NsShortText out = { "" };
    char digits[24];
    int length = g_snprintf(digits, sizeof digits, "%" PRIu64, count);
    for (int from = 0, to = 0; from < length; from++) {
        if (from && (length - from) % 3 == 0)
            out.text[to++] = ',';
        out.text[to++] = digits[from];
    }
    return out;
}

const char *ns_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}
