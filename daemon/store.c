#include "daemon/store.h"

#include "common/host.h"
#include "daemon/schema.h"

#include <unistd.h>

#define IDLE_READERS 8
#define RETRY_PAUSE 250000 /* microseconds */

typedef struct {
    const char *sql;
    guint first_value, values;
} Write;

typedef struct {
    NsCallback callback;
    void *data;
} Waiter;

typedef struct {
    NsStore *store;
    GArray *writes, *values, *waiters;
    GStringChunk *copies;
    double seconds;
} Batch;

struct NsStore {
    char *path;
    NsLoop *loop;
    NsCommitted committed;
    void *data;
    NsDatabase *writer;
    GThreadPool *thread;
    GAsyncQueue *readers;
    Batch *open;
    uint64_t batches;
    bool busy;
    int full, closing; /* atomic */
};

static void clear_value(void *data)
{
    NsValue *value = data;
    if (value->type == NS_VALUE_SHARED)
        g_bytes_unref(value->shared);
}

static Batch *batch_new(NsStore *store)
{
    Batch *batch = g_new(Batch, 1);
    *batch = (Batch){ store,
                      g_array_new(FALSE, FALSE, sizeof(Write)),
                      g_array_new(FALSE, FALSE, sizeof(NsValue)),
                      g_array_new(FALSE, FALSE, sizeof(Waiter)),
                      g_string_chunk_new(4096),
                      0 };
    g_array_set_clear_func(batch->values, clear_value);
    return batch;
}

static void finish(void *data)
{
    Batch *batch = data;
    NsStore *store = batch->store;
    for (guint i = 0; i < batch->waiters->len; i++) {
        const Waiter *waiter = &g_array_index(batch->waiters, Waiter, i);
        waiter->callback(waiter->data);
    }
    store->busy = false;
    store->committed(store->data, batch->seconds);
    g_array_unref(batch->writes);
    g_array_unref(batch->values);
    g_array_unref(batch->waiters);
    g_string_chunk_free(batch->copies);
    g_free(batch);
}

static bool write_batch(const NsStore *store, const Batch *batch, GError **error)
{
    ns_database_run(store->writer, "BEGIN IMMEDIATE", NS_NO_VALUES);
    for (guint i = 0; i < batch->writes->len; i++) {
        const Write *write = &g_array_index(batch->writes, Write, i);
        NsValues values = { &g_array_index(batch->values, NsValue, write->first_value), write->values };
        ns_database_run(store->writer, write->sql, values);
    }
    ns_database_run(store->writer, "COMMIT", NS_NO_VALUES);
    return ns_database_check(store->writer, error);
}

/* Memory is ahead of the disk, so a batch cannot be given up. After any failure but a full disk, the next
 * start goes on from the last commit, as after a crash. */
static void commit_batch(void *data, void *owner)
{
    Batch *batch = data;
    NsStore *store = owner;
    double began = ns_boot_clock();
    for (GError *error = NULL; !write_batch(store, batch, &error); g_clear_error(&error)) {
        if (!ns_database_was_full(store->writer) || g_atomic_int_get(&store->closing)) {
            ns_log("stopping, because a commit failed: %s. All that was acknowledged is kept.",
                   error->message);
            _exit(NS_ERROR_FAILED);
        }
        if (g_atomic_int_compare_and_exchange(&store->full, FALSE, TRUE))
            ns_log("%s. Until there is room, running subtasks go on and nothing else happens.",
                   error->message);
        g_usleep(RETRY_PAUSE);
        began = ns_boot_clock();
    }
    if (g_atomic_int_compare_and_exchange(&store->full, TRUE, FALSE))
        ns_log("there is room on the disk again");
    batch->seconds = ns_boot_clock() - began;
    ns_loop_post(store->loop, finish, batch);
}

NsStore *ns_store_open(const char *folder, NsLoop *loop, NsCommitted committed, void *data, GError **error)
{
    g_autofree char *path = g_build_filename(folder, NS_DATABASE, NULL);
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); /* it takes a lock in every allocation */
    g_autoptr(NsDatabase) writer = ns_database_open(path, true, error);
    if (!writer || !ns_schema_apply(writer, ns_schema_migrations, error))
        return NULL;
    NsStore *store = g_new(NsStore, 1);
    *store =
        (NsStore){ g_steal_pointer(&path), loop, committed, data, g_steal_pointer(&writer), .batches = 1 };
    store->thread = g_thread_pool_new(commit_batch, store, 1, TRUE, NULL);
    store->readers = g_async_queue_new();
    store->open = batch_new(store);
    return store;
}

void ns_store_write(NsStore *store, const char *sql, NsValues values)
{
    Batch *batch = store->open;
    Write write = { sql, batch->values->len, (guint)values.count };
    g_array_append_val(batch->writes, write);
    g_array_append_vals(batch->values, values.at, write.values);
    for (guint i = write.first_value; i < batch->values->len; i++) {
        NsValue *value = &g_array_index(batch->values, NsValue, i);
        if (value->type == NS_VALUE_TEXT)
            value->text = g_string_chunk_insert(batch->copies, value->text);
        else if (value->type == NS_VALUE_BLOB && value->blob.size)
            value->blob.data = (const uint8_t *)g_string_chunk_insert_len(
                batch->copies, (const char *)value->blob.data, (gssize)value->blob.size);
        else if (value->type == NS_VALUE_SHARED)
            g_bytes_ref(value->shared);
    }
}

void ns_store_after(NsStore *store, NsCallback callback, void *data)
{
    Waiter waiter = { callback, data };
    g_array_append_val(store->open->waiters, waiter);
}

uint64_t ns_store_batch(const NsStore *store)
{
    return store->batches;
}

bool ns_store_is_idle(const NsStore *store)
{
    return !store->busy;
}

bool ns_store_has_writes(const NsStore *store)
{
    return store->open->writes->len > 0;
}

void ns_store_commit(NsStore *store)
{
    g_assert(!store->busy);
    Batch *batch = store->open;
    if (!batch->writes->len && !batch->waiters->len)
        return;
    store->open = batch_new(store);
    store->batches++;
    store->busy = true;
    g_thread_pool_push(store->thread, batch, NULL);
}

NsDatabase *ns_store_borrow_reader(NsStore *store, GError **error)
{
    NsDatabase *reader = g_async_queue_try_pop(store->readers);
    return reader ? reader : ns_database_open(store->path, false, error);
}

void ns_store_return_reader(NsStore *store, NsDatabase *reader)
{
    if (ns_database_check(reader, NULL) && g_async_queue_length(store->readers) < IDLE_READERS)
        g_async_queue_push(store->readers, reader);
    else
        ns_database_close(reader);
}

bool ns_store_is_full(const NsStore *store)
{
    return g_atomic_int_get(&store->full);
}

void ns_store_lose_patience(NsStore *store)
{
    g_atomic_int_set(&store->closing, TRUE);
}
