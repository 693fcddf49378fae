#include "common/numbers.h"

#include "common/quantity.h"

#include <errno.h>
#include <inttypes.h>

#define OVERLAP_EFFORT 10000000 /* comparisons to spend on finding a value that is listed twice */

typedef struct {
    int64_t first, last, stride;
} Part;

static bool take_number(const char **text, int64_t *number)
{
    char *end;
    const char *start = *text + strspn(*text, " ");
    if (!g_ascii_isdigit(start[*start == '-']))
        return false;
    *number = g_ascii_strtoll(start, &end, 10);
    *text = end + strspn(end, " ");
    return *number >= -NS_MAX_RANGE_END && *number <= NS_MAX_RANGE_END;
}

static bool take_after(const char **text, char mark, int64_t *number)
{
    if (**text != mark)
        return true;
    (*text)++;
    return take_number(text, number);
}

static bool take_part(const char **text, Part *part)
{
    if (!take_number(text, &part->first))
        return false;
    part->last = part->first;
    part->stride = 1;
    return take_after(text, '-', &part->last) && take_after(text, ':', &part->stride) && part->stride > 0;
}

static uint64_t count_of(const Part *part)
{
    return (uint64_t)((part->last - part->first) / part->stride) + 1;
}

static bool add_units(const char *option, const Part *part, NsStepSpec *step, GError **error)
{
    if (part->last < part->first)
        return ns_fail(error, NS_ERROR_USAGE, "%s: %" PRId64 "-%" PRId64 " ends before it starts", option,
                       part->first, part->last);
    step->units += count_of(part);
    return step->units <= NS_MAX_UNITS || ns_fail(error, NS_ERROR_USAGE, "%s: a job has at most %s units",
                                                  option, ns_count_text(NS_MAX_UNITS).text);
}

bool ns_parse_range(const char *text, NsStepSpec *step, GError **error)
{
    Part part;
    const char *rest = text;
    if (!take_part(&rest, &part) || *rest || strchr(text, ':') || !strchr(text + 1, '-'))
        return ns_fail(error, NS_ERROR_USAGE,
                       "--range: '%s' is not FIRST-LAST in whole numbers, such as 1-1000", text);
    step->origin = part.first;
    step->units = 0;
    return add_units("--range", &part, step, error);
}

static int compare_parts(const void *left, const void *right)
{
    int64_t a = ((const Part *)left)->first;
    int64_t b = ((const Part *)right)->first;
    return (a > b) - (a < b);
}

/* `later` starts inside `earlier`. Their pattern repeats after `earlier->stride` values. */
static bool find_common(const Part *earlier, const Part *later, uint64_t *effort, int64_t *value)
{
    int64_t last = MIN(earlier->last, later->last);
    *value = later->first;
    for (int64_t i = 0; i < earlier->stride && *value <= last && ++*effort < OVERLAP_EFFORT;
         i++, *value += later->stride)
        if ((*value - earlier->first) % earlier->stride == 0)
            return true;
    return false;
}

/* Two subtasks with one value would work on the same files at once. */
static bool check_overlaps(GArray *list, GError **error)
{
    g_array_sort(list, compare_parts);
    const Part *parts = (const Part *)list->data;
    uint64_t effort = 0;
    int64_t value;
    for (guint i = 0; i < list->len; i++) {
        for (guint j = i + 1; j < list->len && parts[j].first <= parts[i].last; j++) {
            if (find_common(&parts[i], &parts[j], &effort, &value))
                return ns_fail(error, NS_ERROR_USAGE, "--array: %" PRId64 " is listed twice", value);
            if (++effort >= OVERLAP_EFFORT)
                return ns_fail(error, NS_ERROR_USAGE, "--array: too many parts interleave; use --each-line");
        }
    }
    return true;
}

bool ns_parse_array(const char *text, NsStepSpec *step, GByteArray *shape, GError **error)
{
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(Part));
    const char *rest = text;
    step->units = 0;
    do {
        Part part;
        const char *start = rest;
        if (!take_part(&rest, &part) || (*rest && *rest != ','))
            return ns_fail(error, NS_ERROR_USAGE, "--array: '%.*s' is not N, FIRST-LAST or FIRST-LAST:STEP",
                           (int)strcspn(start, ","), start);
        if (!add_units("--array", &part, step, error))
            return false;
        g_array_append_val(parts, part);
        ns_numbers_add(shape, (uint64_t)part.first);
        ns_numbers_add(shape, (uint64_t)part.stride);
        ns_numbers_add(shape, count_of(&part));
    } while (*rest++);
    return check_overlaps(parts, error);
}
