#include "agent/spool.h"

#include "common/files.h"

#include <inttypes.h>
#include <unistd.h>

static char *path_of(const char *state, uint64_t attempt, const char *ending)
{
    return g_strdup_printf("%s/spool/%" PRIx64 ".%s", state, attempt, ending);
}

char *ns_spool_path(const char *state, uint64_t attempt, NsStream part)
{
    return path_of(state, attempt, ns_part_name(part));
}

char *ns_spool_resume_path(const char *state, uint64_t attempt)
{
    return path_of(state, attempt, "resume");
}

bool ns_spool_set_serial(int fd, uint64_t serial)
{
    return futimens(fd, (struct timespec[]){ { .tv_nsec = UTIME_OMIT }, { .tv_sec = (time_t)serial } }) == 0;
}

uint64_t ns_spool_serial(const struct stat *status)
{
    return (uint64_t)status->st_mtime;
}

void ns_spool_save_result(const char *state, uint64_t attempt, NsBytes frame)
{
    g_autofree char *path = path_of(state, attempt, "result");
    g_autoptr(GError) error = NULL;
    if (!g_file_set_contents_full(path, (const char *)frame.data, (gssize)frame.size,
                                  G_FILE_SET_CONTENTS_NONE, 0600, &error))
        ns_log("a result is held in memory only: %s", error->message);
}

void ns_spool_list(const char *state, GByteArray *attempts)
{
    g_autofree char *folder = g_build_filename(state, "spool", NULL);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (g_str_has_suffix(name, ".result"))
            ns_numbers_add(attempts, g_ascii_strtoull(name, NULL, 16));
}

void ns_spool_drop(const char *state, uint64_t attempt)
{
    g_autofree char *result = path_of(state, attempt, "result");
    unlink(result);
    for (NsStream stream = 0; stream < NS_PARTS; stream++) {
        g_autofree char *path = ns_spool_path(state, attempt, stream);
        unlink(path);
    }
}

/* NULL unless the attempt's result was saved whole. */
static GBytes *read_result(const char *state, uint64_t attempt)
{
    g_autofree char *path = path_of(state, attempt, "result");
    char *data;
    gsize size;
    if (!g_file_get_contents(path, &data, &size, NULL))
        return NULL;
    g_autoptr(GBytes) frame = g_bytes_new_take(data, size);
    NsMessage message;
    bool whole = ns_wire_take(ns_bytes_of(frame), &message) && ns_wire_frame_size((uint8_t *)data) == size &&
                 message.type == NS_MSG_RESULT && message.result.attempt == attempt;
    return whole ? g_steal_pointer(&frame) : NULL;
}

GPtrArray *ns_spool_recover(const char *state, bool trusted, GError **error)
{
    g_autofree char *folder = g_build_filename(state, "spool", NULL);
    g_autoptr(GDir) entries = ns_make_folder(folder, 0700, error) ? g_dir_open(folder, 0, error) : NULL;
    if (!entries)
        return NULL;
    GPtrArray *frames = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (const char *name; (name = g_dir_read_name(entries));) {
        uint64_t attempt = g_ascii_strtoull(name, NULL, 16);
        g_autoptr(GBytes) frame = trusted ? read_result(state, attempt) : NULL;
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (!frame)
            unlink(path);
        else if (g_str_has_suffix(name, ".result"))
            g_ptr_array_add(frames, g_steal_pointer(&frame));
    }
    return frames;
}
