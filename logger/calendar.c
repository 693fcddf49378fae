#include "logger/calendar.h"

#include <glib.h>
#include <math.h>

#define DAY_OF_1970 719163 /* as GDate counts */
#define EXACT_DIGITS 15

static const char *const months[] = { "january",  "february", "march",  "april",     "may",
                                      "june",     "july",     "august", "september", "october",
                                      "november", "december", NULL };
static const char *const weekdays[] = { "monday", "tuesday",  "wednesday", "thursday",
                                        "friday", "saturday", "sunday",    NULL };

bool ns_parse_number(const char *text, double *number)
{
    size_t whole = 0;
    gint64 value = 0;
    for (; g_ascii_isdigit(text[whole]) && whole < EXACT_DIGITS; whole++)
        value = value * 10 + (text[whole] - '0');
    *number = (double)value;
    if (!text[whole])
        return whole > 0;
    if (whole && text[whole] == '-')
        return false;
    char copy[64];
    size_t length = strspn(text, "0123456789+-.,eE");
    if (text[length] || length >= sizeof copy)
        return false;
    char *comma = strchr(memcpy(copy, text, length + 1), ',');
    if (comma && (whole > 3 || strspn(comma + 1, G_CSET_DIGITS) != 3))
        *comma = '.';
    char *end;
    *number = g_ascii_strtod(copy, &end);
    return !*end && isfinite(*number);
}

/* Returns how many digits it took. */
static int take_digits(const char **at, int most, int *value)
{
    int count = 0;
    for (*value = 0; count < most && g_ascii_isdigit(**at); count++)
        *value = *value * 10 + (*(*at)++ - '0');
    return count;
}

/* *at is on the colon after the hour. */
static bool take_time(const char **at, int hour, double *seconds)
{
    int minute;
    int second = 0;
    double fraction = 0;
    ++*at;
    if (take_digits(at, 2, &minute) != 2)
        return false;
    if (**at == ':') {
        ++*at;
        if (take_digits(at, 2, &second) != 2)
            return false;
        if ((**at == '.' || **at == ',') && g_ascii_isdigit((*at)[1])) {
            int part;
            ++*at;
            int digits = take_digits(at, 9, &part);
            fraction = part / pow(10, digits);
            *at += strspn(*at, G_CSET_DIGITS);
        }
    }
    *seconds = hour * 3600 + minute * 60 + second + fraction;
    return !g_ascii_isdigit(**at) && minute < 60 && second <= 60 && *seconds < 86401;
}

static bool take_offset(const char **at, NsDateText *date)
{
    int sign = *(*at)++ == '-' ? -1 : 1;
    int hours;
    int minutes;
    if (date->has_offset || !take_digits(at, 2, &hours))
        return false;
    *at += **at == ':';
    date->has_offset = true;
    bool whole = take_digits(at, 2, &minutes) != 1;
    date->offset = sign * (hours * 3600 + minutes * 60);
    return whole && hours < 24 && minutes < 60;
}

static int find_name(const char *const *names, const char *word, size_t length)
{
    for (int index = 0; length >= 3 && names[index]; index++)
        if (g_ascii_strncasecmp(names[index], word, length) == 0)
            return index;
    return -1;
}

typedef struct {
    NsDateText *date;
    int count; /* of fields */
    bool timed;
} Split;

static bool take_word(const char **at, Split *split)
{
    NsDateText *date = split->date;
    const char *word = *at;
    while (g_ascii_isalpha(**at))
        ++*at;
    size_t length = (size_t)(*at - word);
    int initial = *word & ~0x20;
    if (length == 1 && initial == 'T')
        return !split->timed && split->count == 3 && g_ascii_isdigit(**at);
    if (length == 2 && (initial == 'A' || initial == 'P') && g_ascii_toupper(word[1]) == 'M') {
        bool valid = split->timed && date->seconds < 13 * 3600;
        date->seconds = fmod(date->seconds, 12 * 3600) + (initial == 'P') * 12 * 3600;
        return valid;
    }
    if (split->timed) {
        if (*date->zone || length >= sizeof date->zone)
            return false;
        memcpy(date->zone, word, length);
        return true;
    }
    int month = find_name(months, word, length);
    if (month < 0)
        return split->count == 0 && find_name(weekdays, word, length) >= 0;
    if (date->month_at >= 0 || split->count > 1)
        return false;
    date->month_at = split->count;
    date->fields[split->count++] = month + 1;
    return true;
}

static bool take_number(const char **at, Split *split)
{
    int value;
    int digits = take_digits(at, 5, &value);
    if (**at == ':' && !split->timed) {
        split->timed = true;
        return digits <= 2 && take_time(at, value, &split->date->seconds);
    }
    if (split->count == 3 || digits == 3 || digits == 5)
        return false;
    split->date->digits[split->count] = digits;
    split->date->fields[split->count++] = value;
    return true;
}

bool ns_split_date(const char *text, NsDateText *date)
{
    *date = (NsDateText){ .month_at = -1 };
    Split split = { date };
    bool valid = true;
    while (valid && *text) {
        if (g_ascii_isdigit(*text))
            valid = take_number(&text, &split);
        else if (g_ascii_isalpha(*text))
            valid = take_word(&text, &split);
        else if (split.timed && (*text == '+' || *text == '-'))
            valid = take_offset(&text, date);
        else if (*text == '-' || *text == ' ' || *text == '/' || *text == '.' || *text == ',')
            text++;
        else
            valid = false;
    }
    return valid && split.count == 3;
}

bool ns_day_start(int year, int month, int day, double *seconds)
{
    if (!g_date_valid_dmy((GDateDay)MIN(day, 32), (GDateMonth)MIN(month, 13), (GDateYear)year))
        return false;
    GDate date = { 0 };
    g_date_set_dmy(&date, (GDateDay)day, (GDateMonth)month, (GDateYear)year);
    *seconds = ((double)g_date_get_julian(&date) - DAY_OF_1970) * 86400;
    return true;
}
