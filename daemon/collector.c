#include "daemon/collector.h"

#include "common/tree.h"
#include "daemon/paths.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define SLICE "4096"      /* rows a commit, so that others' commits go on */
#define PARTIAL_LIFE 3600 /* seconds for which a cut upload is kept */

struct NsCollector {
    NsHead *head;
    double keep;
    GMutex lock;         /* held over each decision to remove an input, and its commit */
    GMutex sweeping;     /* held over each round */
    GHashTable *intakes; /* id -> uid, of those in progress */
    GAsyncQueue *bell;
    GAsyncQueue *done; /* uint64_t: jobs */
    NsDatabase *reader;
};

typedef struct {
    NsDigest digest;
    uint64_t segment, offset, size;
    bool shared;
} Use;

typedef struct {
    NsStore *store;
    const char *sql;
    NsValues values;
} Statement;

static void write_statement(void *data)
{
    const Statement *statement = data;
    ns_store_write(statement->store, statement->sql, statement->values);
}

static void commit(const NsCollector *collector, const char *sql, NsValues values)
{
    ns_head_commit(collector->head, write_statement, &(Statement){ collector->head->store, sql, values });
}

/* All the numbers that a query gives, row by row. */
static GArray *list(const NsCollector *collector, const char *sql, NsValues values, int columns)
{
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(NsRows) rows = ns_database_query(collector->reader, sql, values);
    while (ns_rows_next(rows))
        for (int column = 0; column < columns; column++)
            g_array_append_vals(numbers, &(uint64_t){ ns_rows_int(rows) }, 1);
    return numbers;
}

/* True only if the query ran and gave nothing, so that a failed read never passes for "not needed". */
static bool finds_nothing(const NsCollector *collector, const char *sql, NsValues values)
{
    return ns_database_int(collector->reader, sql, values) == 1;
}

static void remove_segment_if_empty(const NsCollector *collector, uint64_t segment)
{
    g_autofree char *path = ns_path_of_segment(collector->head, segment);
    if (finds_nothing(collector, "SELECT NOT EXISTS (SELECT 1 FROM content WHERE segment = ?)",
                      NS_VALUES(NS_INT(segment))))
        unlink(path);
}

typedef struct {
    NsStore *store;
    uint64_t intake, uid;
    GArray *uses;
} Slice;

static void delete_slice(void *data)
{
    const Slice *slice = data;
    for (guint i = 0; i < slice->uses->len; i++) {
        const Use *use = &g_array_index(slice->uses, Use, i);
        NsValue digest = NS_BLOB(ns_digest_bytes(&use->digest));
        ns_store_write(slice->store, "DELETE FROM uses WHERE intake = ? AND digest = ?",
                       NS_VALUES(NS_INT(slice->intake), digest));
        if (!use->shared)
            ns_store_write(slice->store, "DELETE FROM content WHERE uid = ? AND digest = ?",
                           NS_VALUES(NS_INT(slice->uid), digest));
    }
    if (!slice->uses->len)
        ns_store_write(
            slice->store,
            "DELETE FROM intakes WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM uses WHERE intake = ?1)",
            NS_VALUES(NS_INT(slice->intake)));
}

static void read_slice(const NsCollector *collector, Slice *slice)
{
    g_autoptr(NsRows) rows = ns_database_query(
        collector->reader,
        "SELECT digest, segment, offset, size, EXISTS (SELECT 1 FROM uses AS other WHERE other.digest = "
        "uses.digest"
        "  AND other.uid = uses.uid AND other.intake != ?1) FROM uses JOIN content USING (uid, digest)"
        " WHERE intake = ?1 LIMIT " SLICE,
        NS_VALUES(NS_INT(slice->intake)));
    while (ns_rows_next(rows)) {
        Use use = { .digest = *ns_digests_at(ns_rows_blob(rows), 0) };
        use.segment = ns_rows_int(rows);
        use.offset = ns_rows_int(rows);
        use.size = ns_rows_int(rows);
        use.shared = ns_rows_int(rows);
        g_array_append_val(slice->uses, use);
    }
}

static void free_space(const NsCollector *collector, const Use *use)
{
    remove_segment_if_empty(collector, use->segment);
    g_autofree char *path = ns_path_of_segment(collector->head, use->segment);
    g_auto(NsFd) fd = open(path, O_WRONLY | O_CLOEXEC);
    struct stat status;
    if (fd >= 0 && fstat(fd, &status) == 0 && status.st_nlink == 1) /* or a backup has it too */
        fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)use->offset, (off_t)use->size);
}

static gboolean is_of_user(void *intake, void *uid, void *wanted)
{
    return GPOINTER_TO_UINT(uid) - 1 == *(const uint64_t *)wanted;
}

/* Whether there is more of the intake to collect now. */
static bool collect_slice(NsCollector *collector, uint64_t intake, uint64_t uid)
{
    g_autoptr(GArray) uses = g_array_new(FALSE, FALSE, sizeof(Use));
    Slice slice = { collector->head->store, intake, uid, uses };
    g_mutex_lock(&collector->lock);
    /* An intake that was in progress when it was listed may have been claimed since. */
    bool unneeded = !g_hash_table_find(collector->intakes, is_of_user, &uid) &&
                    finds_nothing(collector,
                                  "SELECT NOT EXISTS (SELECT 1 FROM intakes JOIN standings USING (job)"
                                  " WHERE intakes.id = ? AND state != ?)",
                                  NS_VALUES(NS_INT(intake), NS_INT(NS_STATE_DONE)));
    if (unneeded) {
        read_slice(collector, &slice);
        ns_head_commit(collector->head, delete_slice, &slice);
        remove_segment_if_empty(collector, intake);
    }
    g_mutex_unlock(&collector->lock);
    for (guint i = 0; i < uses->len; i++)
        if (!g_array_index(uses, Use, i).shared)
            free_space(collector, &g_array_index(uses, Use, i));
    return uses->len > 0;
}

static void collect_inputs(NsCollector *collector, double cutoff)
{
    g_autoptr(GArray) found = list(collector,
                                   "SELECT intakes.id, uid FROM intakes LEFT JOIN standings USING (job)"
                                   " WHERE standings.job IS NULL OR (state = ? AND finished <= ?)",
                                   NS_VALUES(NS_INT(NS_STATE_DONE), NS_REAL(cutoff)), 2);
    for (guint i = 0; i < found->len; i += 2)
        while (collect_slice(collector, g_array_index(found, uint64_t, i),
                             g_array_index(found, uint64_t, i + 1))) {
        }
}

static void collect_returns_of(const NsCollector *collector, uint64_t job, uint64_t fetched)
{
    for (;;) {
        g_autoptr(GArray) found = list(
            collector, "SELECT id, attempt FROM returns WHERE job = ? AND id <= ? ORDER BY id LIMIT " SLICE,
            NS_VALUES(NS_INT(job), NS_INT(fetched)), 2);
        if (!found->len)
            return;
        commit(collector, "DELETE FROM returns WHERE job = ? AND id <= ?",
               NS_VALUES(NS_INT(job), NS_INT(g_array_index(found, uint64_t, found->len - 2))));
        for (guint i = 1; i < found->len; i += 2) {
            g_autofree char *path =
                ns_path_of_part(collector->head, job, g_array_index(found, uint64_t, i), NS_FILES);
            unlink(path);
        }
    }
}

static void collect_returns(const NsCollector *collector, double cutoff)
{
    g_autoptr(GArray) found = list(collector, "SELECT job, fetched FROM standings WHERE fetched_at <= ?",
                                   NS_VALUES(NS_REAL(cutoff)), 2);
    for (guint i = 0; i < found->len; i += 2) {
        const uint64_t *row = &g_array_index(found, uint64_t, i);
        collect_returns_of(collector, row[0], row[1]);
        commit(collector,
               "UPDATE standings SET fetched_at = NULL WHERE job = ?1"
               " AND NOT EXISTS (SELECT 1 FROM returns WHERE job = ?1 AND returns.id <= fetched)",
               NS_VALUES(NS_INT(row[0])));
    }
}

typedef void Visit(NsCollector *collector, int folder, const char *name, uint64_t context);

static void visit_at(NsCollector *collector, int parent, const char *path, Visit *each, uint64_t context)
{
    g_auto(NsFd) folder = ns_open_folder_at(parent, path);
    g_autoptr(GPtrArray) names = folder < 0 ? NULL : ns_list_folder(folder);
    for (guint i = 0; names && i < names->len; i++)
        each(collector, folder, g_ptr_array_index(names, i), context);
}

static void visit(NsCollector *collector, const char *name, Visit *each)
{
    g_autofree char *path = g_build_filename(collector->head->folder, name, NULL);
    visit_at(collector, AT_FDCWD, path, each, 0);
}

static void collect_checkpoint(NsCollector *collector, int folder, const char *name, uint64_t job)
{
    if (ns_database_int(collector->reader,
                        "SELECT 1 FROM steps JOIN attempts ON step = steps.id"
                        " WHERE job = ? AND place = 0 AND end = ? AND outcome = 0",
                        NS_VALUES(NS_INT(job), NS_INT(g_ascii_strtoull(name, NULL, 10)))))
        ns_remove_at(folder, name);
}

static void collect_checkpoints(NsCollector *collector, int folder, const char *name, uint64_t unused)
{
    uint64_t job = g_ascii_strtoull(name, NULL, 10);
    if (finds_nothing(collector, "SELECT NOT EXISTS (SELECT 1 FROM standings WHERE job = ? AND state != ?)",
                      NS_VALUES(NS_INT(job), NS_INT(NS_STATE_DONE))))
        ns_remove_at(folder, name);
    else
        visit_at(collector, folder, name, collect_checkpoint, job);
}

static void collect_partial(NsCollector *collector, int folder, const char *name, uint64_t unused)
{
    struct stat status;
    if (fstatat(folder, name, &status, 0) == 0 &&
        status.st_mtime < g_get_real_time() / G_USEC_PER_SEC - PARTIAL_LIFE)
        ns_remove_at(folder, name);
}

static void collect_stray(NsCollector *collector, int folder, const char *name, uint64_t unused)
{
    if (finds_nothing(collector,
                      "SELECT NOT EXISTS (SELECT 1 FROM attempts WHERE id = ? AND outcome IN (?, ?))",
                      NS_VALUES(NS_INT(g_ascii_strtoull(name, NULL, 16)), NS_INT(NS_OUTCOME_SUCCEEDED),
                                NS_INT(NS_OUTCOME_FAILED))))
        ns_remove_at(folder, name);
}

static void collect_strays(NsCollector *collector)
{
    for (uint64_t *job; (job = g_async_queue_try_pop(collector->done)); g_free(job)) {
        g_autofree char *output = ns_path_of_job(collector->head, *job);
        visit_at(collector, AT_FDCWD, output, collect_stray, 0);
    }
}

/* What an intake left when the head died under it. */
static void collect_orphan(NsCollector *collector, int folder, const char *name, uint64_t unused)
{
    uint64_t segment = g_ascii_strtoull(name, NULL, 10);
    g_mutex_lock(&collector->lock);
    if (!g_hash_table_contains(collector->intakes, &segment))
        remove_segment_if_empty(collector, segment);
    g_mutex_unlock(&collector->lock);
}

typedef struct {
    NsStore *store;
    uint64_t job;
    GArray *rows; /* a step, an end, a pack and the job in whose folder that is */
} Forgetting;

static void forget_slice(void *data)
{
    const Forgetting *slice = data;
    for (guint i = 0; i < slice->rows->len; i += 4) {
        const uint64_t *row = &g_array_index(slice->rows, uint64_t, i);
        ns_store_write(slice->store, "DELETE FROM made WHERE job = ? AND step = ? AND end = ?",
                       NS_VALUES(NS_INT(slice->job), NS_INT(row[0]), NS_INT(row[1])));
        if (row[2])
            ns_store_write(slice->store,
                           "DELETE FROM packs WHERE id = ?1"
                           " AND NOT EXISTS (SELECT 1 FROM made WHERE pack = ?1 AND pack != 0)",
                           NS_VALUES(NS_INT(row[2])));
    }
}

static void remove_pack_if_unused(const NsCollector *collector, uint64_t pack, uint64_t job)
{
    g_autofree char *path = ns_path_of_part(collector->head, job, pack, NS_FILES);
    g_autofree char *folder = ns_path_of_job(collector->head, job);
    if (finds_nothing(collector, "SELECT NOT EXISTS (SELECT 1 FROM packs WHERE id = ?)",
                      NS_VALUES(NS_INT(pack))) &&
        unlink(path) == 0 &&
        finds_nothing(collector, "SELECT NOT EXISTS (SELECT 1 FROM jobs WHERE id = ?)",
                      NS_VALUES(NS_INT(job))))
        rmdir(folder);
}

/* What a workflow has made. False, and it is left, while a job from the same folder may be counting on it. */
static bool collect_made(NsCollector *collector, uint64_t job, uint64_t home)
{
    for (;;) {
        g_autoptr(GArray) rows =
            list(collector,
                 "SELECT step, end, pack, packs.job FROM made LEFT JOIN packs ON id = pack"
                 " WHERE made.job = ? LIMIT " SLICE,
                 NS_VALUES(NS_INT(job)), 4);
        if (!rows->len)
            return true;
        g_mutex_lock(&collector->lock);
        bool unneeded =
            !g_hash_table_size(collector->intakes) &&
            finds_nothing(collector,
                          "SELECT NOT EXISTS (SELECT 1 FROM standings WHERE home = ? AND finished IS NULL)",
                          NS_VALUES(NS_INT(home)));
        if (unneeded)
            ns_head_commit(collector->head, forget_slice, &(Forgetting){ collector->head->store, job, rows });
        g_mutex_unlock(&collector->lock);
        if (!unneeded)
            return false;
        for (const uint64_t *row = (const uint64_t *)rows->data;
             row < (const uint64_t *)rows->data + rows->len; row += 4)
            if (row[2])
                remove_pack_if_unused(collector, row[2], row[3]);
    }
}

static void collect_superseded(NsCollector *collector, double cutoff)
{
    g_autoptr(GArray) found =
        list(collector,
             "SELECT job, home FROM standings WHERE home IS NOT NULL AND superseded <= ? AND state = ?"
             " AND NOT EXISTS (SELECT 1 FROM returns WHERE returns.job = standings.job)",
             NS_VALUES(NS_REAL(cutoff), NS_INT(NS_STATE_DONE)), 2);
    for (guint i = 0; i < found->len; i += 2)
        if (collect_made(collector, g_array_index(found, uint64_t, i), g_array_index(found, uint64_t, i + 1)))
            commit(collector, "UPDATE standings SET home = NULL WHERE job = ?",
                   NS_VALUES(NS_INT(g_array_index(found, uint64_t, i))));
}

/* A later job may be using a pack. */
static void collect_unless_pack(NsCollector *collector, int folder, const char *name, uint64_t unused)
{
    if (!g_str_has_suffix(name, ns_part_name(NS_FILES)) ||
        finds_nothing(collector, "SELECT NOT EXISTS (SELECT 1 FROM packs WHERE id = ?)",
                      NS_VALUES(NS_INT(g_ascii_strtoull(name, NULL, 16)))))
        ns_remove_at(folder, name);
}

#define FIRST_STEPS "(SELECT id FROM steps WHERE job = ?1 LIMIT " SLICE ")"

static void collect_rows(const NsCollector *collector, uint64_t job)
{
    static const char *const slices[] = {
        "DELETE FROM attempts WHERE id IN (SELECT id FROM attempts WHERE step IN " FIRST_STEPS
        " AND outcome = 0 LIMIT " SLICE ")",
        "DELETE FROM attempts WHERE id IN (SELECT id FROM attempts WHERE step IN " FIRST_STEPS
        " AND outcome != 0 LIMIT " SLICE ")",
        "DELETE FROM returns WHERE id IN (SELECT id FROM returns WHERE job = ?1 LIMIT " SLICE ")",
        "DELETE FROM spans WHERE (step, end) IN (SELECT step, end FROM spans WHERE step IN " FIRST_STEPS
        " LIMIT " SLICE ")",
        "DELETE FROM shares WHERE step IN " FIRST_STEPS,
        "DELETE FROM steps WHERE id IN " FIRST_STEPS,
    };
    static const char left[] =
        "SELECT EXISTS (SELECT 1 FROM attempts WHERE step IN " FIRST_STEPS " AND outcome = 0)"
        " + 2 * EXISTS (SELECT 1 FROM attempts WHERE step IN " FIRST_STEPS " AND outcome != 0)"
        " + 4 * EXISTS (SELECT 1 FROM returns WHERE job = ?1)"
        " + 8 * EXISTS (SELECT 1 FROM spans WHERE step IN " FIRST_STEPS ")"
        " + 16 * EXISTS (SELECT 1 FROM shares WHERE step IN " FIRST_STEPS ")"
        " + 32 * EXISTS (SELECT 1 FROM steps WHERE job = ?1)";
    NsValues id = NS_VALUES(NS_INT(job));
    for (uint64_t tables; (tables = ns_database_int(collector->reader, left, id));)
        commit(collector, slices[g_bit_nth_lsf(tables, -1)], id);
}

static void collect_deleted(NsCollector *collector)
{
    g_autoptr(GArray) found = list(collector, "SELECT job, home FROM deleted", NS_NO_VALUES, 2);
    for (guint i = 0; i < found->len; i += 2) {
        uint64_t job = g_array_index(found, uint64_t, i);
        bool forgotten = collect_made(collector, job, g_array_index(found, uint64_t, i + 1));
        g_autofree char *output = ns_path_of_job(collector->head, job);
        visit_at(collector, AT_FDCWD, output, collect_unless_pack, 0);
        rmdir(output);
        collect_rows(collector, job);
        if (forgotten)
            commit(collector, "DELETE FROM deleted WHERE job = ?", NS_VALUES(NS_INT(job)));
    }
}

static void *collect(void *data)
{
    NsCollector *collector = data;
    visit(collector, NS_FOLDER_CONTENT, collect_orphan);
    for (;;) {
        double cutoff = ns_head_now(collector->head) - collector->keep;
        g_autoptr(GError) error = NULL;
        ns_collector_pause(collector->head);
        collect_deleted(collector);
        collect_superseded(collector, cutoff);
        collect_inputs(collector, cutoff);
        collect_returns(collector, cutoff);
        collect_strays(collector);
        visit(collector, NS_FOLDER_CHECKPOINTS, collect_checkpoints);
        visit(collector, NS_FOLDER_PARTIAL, collect_partial);
        ns_collector_resume(collector->head);
        if (!ns_database_check(collector->reader, &error))
            ns_log("cannot collect unused content: %s", error->message);
        g_async_queue_timeout_pop(collector->bell,
                                  (guint64)(CLAMP(collector->keep / 4, 0.5, 60) * G_USEC_PER_SEC));
    }
    return NULL;
}

bool ns_collector_start(NsHead *head, double keep, GError **error)
{
    g_autofree char *content = g_build_filename(head->folder, NS_FOLDER_CONTENT, NULL);
    NsCollector *collector = head->collector = g_new(NsCollector, 1);
    *collector = (NsCollector){ head,
                                keep,
                                .intakes = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
                                .bell = g_async_queue_new(),
                                .done = g_async_queue_new(),
                                .reader = ns_store_borrow_reader(head->store, error) };
    if (!collector->reader || !ns_make_folder(content, 0700, error))
        return false;
    g_thread_unref(g_thread_new("collector", collect, collector));
    return true;
}

void ns_collector_hold(NsHead *head, uint64_t intake, uid_t uid)
{
    g_mutex_lock(&head->collector->lock);
    g_hash_table_insert(head->collector->intakes, g_memdup2(&intake, sizeof intake),
                        GUINT_TO_POINTER(uid + 1));
    g_mutex_unlock(&head->collector->lock);
}

void ns_collector_release(NsHead *head, uint64_t intake)
{
    g_mutex_lock(&head->collector->lock);
    g_hash_table_remove(head->collector->intakes, &intake);
    g_mutex_unlock(&head->collector->lock);
}

void ns_collector_wake(NsHead *head)
{
    g_async_queue_push(head->collector->bell, head);
}

void ns_collector_note_done(NsHead *head, uint64_t job)
{
    g_async_queue_push(head->collector->done, g_memdup2(&job, sizeof job));
}

void ns_collector_pause(NsHead *head)
{
    g_mutex_lock(&head->collector->sweeping);
}

void ns_collector_resume(NsHead *head)
{
    g_mutex_unlock(&head->collector->sweeping);
}
