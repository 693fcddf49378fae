#include "logger/wtmp.h"

#include "common/text.h"

#include <utmp.h>

#define LARGEST_FILE (1U << 30)
#define RECORDS_SAMPLED 16

static struct utmp record_at(NsBytes content, size_t index)
{
    struct utmp record;
    memcpy(&record, content.data + index * sizeof record, sizeof record);
    return record;
}

static bool is_sound(const struct utmp *record)
{
    return record->ut_type >= EMPTY && record->ut_type <= ACCOUNTING && record->ut_tv.tv_usec >= 0 &&
           record->ut_tv.tv_usec < G_USEC_PER_SEC;
}

bool ns_wtmp_recognise(NsBytes content)
{
    bool dated = false;
    for (size_t index = 0; index < MIN(content.size / sizeof(struct utmp), RECORDS_SAMPLED); index++) {
        struct utmp record = record_at(content, index);
        if (!is_sound(&record))
            return dated;
        dated |= record.ut_type != EMPTY && record.ut_tv.tv_sec;
    }
    return dated;
}

/* The low byte of a run level record's pid is the new level. */
static bool is_shutdown(const struct utmp *record)
{
    int level = record->ut_type == RUN_LVL ? record->ut_pid & 0xff : 0;
    return level == '0' || level == '6' ||
           (record->ut_line[0] == '~' && strncmp(record->ut_user, "shutdown", sizeof record->ut_user) == 0);
}

bool ns_wtmp_parse(const char *path, NsBytes content, NsBoots *boots, GError **error)
{
    for (size_t index = 0; index < content.size / sizeof(struct utmp); index++) {
        struct utmp record = record_at(content, index);
        if (!is_sound(&record))
            return ns_fail(
                error, NS_ERROR_USAGE,
                "%s, record %zu: it is damaged, or not wtmp of this architecture; use the output of "
                "`last -xF` from the machine that wrote it",
                path, index + 1);
        /* The seconds have 32 bits, which last until 2106 without a sign. */
        double time = (uint32_t)record.ut_tv.tv_sec + (double)record.ut_tv.tv_usec / G_USEC_PER_SEC;
        if (record.ut_type == EMPTY || record.ut_type == OLD_TIME || !record.ut_tv.tv_sec)
            continue;
        if (is_shutdown(&record))
            ns_boots_end(boots, time, NS_CAUSE_SHUTDOWN);
        else if (record.ut_type == BOOT_TIME)
            ns_boots_boot(boots, time);
        else
            ns_boots_alive(boots, time);
    }
    ns_boots_finish(boots);
    return true;
}

bool ns_wtmp_read(const char *path, GArray *events, GError **error)
{
    g_autoptr(GString) content = ns_text_load(path, LARGEST_FILE, "rotate it", error);
    return content && ns_wtmp_parse(path, (NsBytes){ (const uint8_t *)content->str, content->len },
                                    &(NsBoots){ events }, error);
}
