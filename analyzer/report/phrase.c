#include "analyzer/report/phrase.h"

#include "common/quote.h"

#include <math.h>

#define LONGEST_NAME 40
#define LONGEST_LIST 36 /* bytes, after which no further name is begun */

static const struct {
    const char *name;
    double seconds, from;
} units[] = {
    { "y", 365.25 * 86400, 730 * 86400 },
    { "d", 86400, 2 * 86400 },
    { "h", 3600, 3600 },
    { "min", 60, 120 },
    { "s", 1, 1 },
    { "ms", 1e-3, 0 },
};

G_GNUC_PRINTF(1, 2) static NsShortText phrase(const char *format, ...)
{
    NsShortText out;
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(out.text, sizeof out.text, format, arguments);
    va_end(arguments);
    return out;
}

NsShortText ns_phrase_number(double number)
{
    return number >= 999.5 && number < 1e15 ? ns_count_text((uint64_t)llround(number))
                                            : phrase("%.3g", number);
}

static size_t unit_for(double seconds)
{
    size_t unit = 0;
    while (unit + 1 < G_N_ELEMENTS(units) && seconds < units[unit].from)
        unit++;
    return unit;
}

NsShortText ns_phrase_duration(double seconds)
{
    size_t unit = unit_for(seconds == 0 ? 1 : seconds);
    return phrase("%s %s", ns_phrase_number(seconds / units[unit].seconds).text, units[unit].name);
}

NsShortText ns_phrase_rate(double per_second, double like)
{
    size_t unit = unit_for(fmax(1 / like, 1));
    return phrase("%s/%s", ns_phrase_number(per_second * units[unit].seconds).text, units[unit].name);
}

NsShortText ns_phrase_time(double time)
{
    g_autoptr(GDateTime) date = fabs(time) < 1e12 ? g_date_time_new_from_unix_local((gint64)time) : NULL;
    g_autofree char *text = date ? g_date_time_format(date, "%F %T") : NULL;
    return text ? phrase("%s", text) : phrase("%g", time);
}

NsShortText ns_phrase_core_time(double core_seconds)
{
    if (core_seconds == 0)
        return phrase("0");
    bool hours = core_seconds >= 3600;
    return phrase("%s core-%s", ns_phrase_number(core_seconds / (hours ? 3600 : 1)).text, hours ? "h" : "s");
}

/* Near 100%, the digits that matter are those of what is missing. */
NsShortText ns_phrase_share(double share)
{
    double margin = fmin(share, 1 - share);
    int decimals = margin <= 0 ? 0 : margin < 0.0005 && share > 0.5 ? 3 : margin < 0.005 ? 2 : 1;
    return phrase("%.*f%%", decimals, 100 * share);
}

NsShortText ns_phrase_change(double of_share)
{
    return phrase("%+.1f points", round(1000 * of_share) / 10 + 0.0); /* adding 0 turns -0 into 0 */
}

NsShortText ns_phrase_count(uint64_t count, const char *noun)
{
    return phrase("%s %s%s", ns_count_text(count).text, noun, ns_plural(count));
}

char *ns_phrase_range(NsShortText low, NsShortText high)
{
    char *unit = strpbrk(low.text, " /%");
    if (unit && g_strcmp0(unit, strpbrk(high.text, " /%")) == 0)
        *unit = '\0';
    return g_strconcat(low.text, " to ", high.text, NULL);
}

char *ns_phrase_printable(const char *text)
{
    return !text || ns_is_printable(text) ? g_strdup(text) : ns_quote(text);
}

/* The middle goes, since names tend to differ at their ends. */
char *ns_phrase_name_within(const char *name, glong longest)
{
    g_autofree char *whole = ns_phrase_printable(name);
    glong length = whole ? g_utf8_strlen(whole, -1) : 0;
    if (length <= longest)
        return g_steal_pointer(&whole);
    g_autofree char *start = g_utf8_substring(whole, 0, longest / 2);
    return g_strconcat(start, "...", g_utf8_offset_to_pointer(whole, length - longest / 2 + 3), NULL);
}

char *ns_phrase_name(const char *name)
{
    return ns_phrase_name_within(name, LONGEST_NAME);
}

char *ns_phrase_names(const GPtrArray *names)
{
    GString *list = g_string_new(NULL);
    guint named = 0;
    for (; named < names->len; named++) {
        g_autofree char *name = ns_phrase_name(g_ptr_array_index(names, named));
        if (named && list->len + strlen(name) > LONGEST_LIST && names->len > 2)
            break;
        g_string_append_printf(list, "%s%s", named ? ", " : "", name);
    }
    if (named < names->len)
        g_string_append_printf(list, " and %s more", ns_count_text(names->len - named).text);
    return g_string_free(list, FALSE);
}
