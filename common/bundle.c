#include "common/bundle.h"

#include "common/codec.h"

#define F(member) NS_FIELD(NsEntry, member)
#define BILLION 1000000000

static const NsField *const fields =
    NS_FIELDS(F(type), F(path), F(mode), F(modified), F(size), F(offset), F(digest), F(text));

void ns_entry_put(GByteArray *out, const NsEntry *entry)
{
    guint start = out->len;
    g_byte_array_set_size(out, start + NS_ENTRY_HEADER);
    ns_encode(out, fields, entry);
    guint length = out->len - start - NS_ENTRY_HEADER;
    g_assert(length + NS_ENTRY_HEADER <= NS_MAX_ENTRY);
    out->data[start] = (uint8_t)length;
    out->data[start + 1] = (uint8_t)(length >> 8);
}

size_t ns_entry_size(const uint8_t *header)
{
    return NS_ENTRY_HEADER + (size_t)(header[0] | header[1] << 8);
}

bool ns_entry_take(NsBytes *rest, NsEntry *entry)
{
    size_t size = rest->size >= NS_ENTRY_HEADER ? ns_entry_size(rest->data) : SIZE_MAX;
    if (size > rest->size ||
        !ns_decode((NsBytes){ rest->data + NS_ENTRY_HEADER, size - NS_ENTRY_HEADER }, fields, entry))
        return false;
    bool sound = entry->type == NS_ENTRY_BLOB ? entry->digest.size == sizeof(NsDigest)
                                              : ns_path_is_inside(entry->path);
    if (!sound || entry->type >= NS_ENTRY_TYPES || entry->mode > 0777)
        return false;
    *rest = (NsBytes){ rest->data + size, rest->size - size };
    return true;
}

int64_t ns_nanoseconds(struct timespec time)
{
    return CLAMP((int64_t)time.tv_sec, 0, INT64_MAX / BILLION - 1) * BILLION + time.tv_nsec;
}

NsEntry ns_entry_for(const char *path, const struct stat *status)
{
    if (S_ISDIR(status->st_mode))
        return (NsEntry){ NS_ENTRY_FOLDER, path, status->st_mode & 0777 };
    if (S_ISLNK(status->st_mode))
        return (NsEntry){ NS_ENTRY_LINK, path };
    return (NsEntry){ NS_ENTRY_FILE, path, status->st_mode & 0777, ns_nanoseconds(status->st_mtim),
                      (uint64_t)status->st_size };
}

struct timespec ns_entry_time(const NsEntry *entry)
{
    int64_t time = MAX(entry->modified, 0);
    return (struct timespec){ time / BILLION, time % BILLION };
}

static bool is_dots(const char *part, size_t length, size_t dots)
{
    return length == dots && strspn(part, ".") >= dots;
}

bool ns_path_is_inside(const char *path)
{
    for (size_t length;; path += length + 1) {
        length = strcspn(path, "/");
        if (length == 0 || is_dots(path, length, 1) || is_dots(path, length, 2))
            return false;
        if (!path[length])
            return true;
    }
}

char *ns_path_within(const char *folder, const char *path)
{
    if (g_path_is_absolute(path)) {
        size_t length = folder ? strlen(folder) : 0;
        if (length <= 1 || strncmp(path, folder, length) != 0 || (path[length] && path[length] != '/'))
            return NULL;
        path += length;
    }
    g_autoptr(GString) inside = g_string_new(NULL);
    for (size_t length; *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        const char *slash = strrchr(inside->str, '/');
        if (is_dots(path, length, 2) && !inside->len)
            return NULL;
        if (is_dots(path, length, 2))
            g_string_truncate(inside, slash ? (gsize)(slash - inside->str) : 0);
        else if (length && !is_dots(path, length, 1))
            g_string_append_len(g_string_append(inside, inside->len ? "/" : ""), path, (gssize)length);
    }
    return g_string_free(g_steal_pointer(&inside), FALSE);
}

/* A ".." after a name could climb out of wherever that name leads, so only leading ones pass. */
bool ns_link_stays_inside(const char *path, const char *target)
{
    size_t depth = 0;
    for (; (path = strchr(path, '/')); path++)
        depth++;
    if (*target == '/')
        return false;
    for (size_t length; *target; target += length + (target[length] == '/')) {
        length = strcspn(target, "/");
        if (is_dots(target, length, 2) && depth-- == 0)
            return false;
        if (length && !is_dots(target, length, 1) && !is_dots(target, length, 2))
            depth = 0;
    }
    return true;
}

void ns_bundles_add(GByteArray *bundles, const NsBundle *bundle)
{
    g_byte_array_append(bundles, bundle->manifest.bytes, sizeof bundle->manifest.bytes);
    ns_numbers_add(bundles, bundle->size);
    ns_numbers_add(bundles, bundle->heavy);
}

size_t ns_bundles_count(NsBytes bundles)
{
    return bundles.size / NS_BUNDLE_SIZE;
}

NsBundle ns_bundles_at(NsBytes bundles, size_t index)
{
    NsBytes one = { bundles.data + index * NS_BUNDLE_SIZE, NS_BUNDLE_SIZE };
    NsBundle bundle = { .size = ns_numbers_at(one, 4), .heavy = ns_numbers_at(one, 5) };
    memcpy(bundle.manifest.bytes, one.data, sizeof bundle.manifest.bytes);
    return bundle;
}
