#include "nsctl/pool.h"

#include "common/address.h"
#include "common/files.h"
#include "common/host.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#define START_TIME 60.0 /* seconds */
#define STOP_TIME 30.0
#define POLL_PERIOD 3000 /* microseconds */

typedef struct {
    GPid pid;
    char *log;
} Daemon;

static void clear_daemon(void *daemon)
{
    g_free(((Daemon *)daemon)->log);
}

static char *node_folder(const char *folder, unsigned number)
{
    return g_strdup_printf("%s/nodes/node%u", folder, number);
}

static unsigned count_nodes(const char *folder)
{
    for (unsigned count = 0;; count++) {
        g_autofree char *next = node_folder(folder, count + 1);
        if (!g_file_test(next, G_FILE_TEST_IS_DIR))
            return count;
    }
}

static void leave_session(void *unused)
{
    setsid();
}

/* `argv` starts with the name of a program that is installed beside nsctl. */
static bool start_daemon(const char **argv, const char *folder, GArray *started, GError **error)
{
    g_autofree char *program = ns_program_beside(argv[0], error);
    if (!program)
        return false;
    g_autofree char *log = g_build_filename(folder, "log", NULL);
    g_auto(NsFd) fd = open(log, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);
    if (fd < 0)
        return ns_fail_errno(error, NS_ERROR_FAILED, "cannot write %s", log);
    Daemon daemon;
    argv[0] = program;
    if (!g_spawn_async_with_fds("/", (char **)argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD, leave_session, NULL,
                                &daemon.pid, -1, fd, fd, error))
        return false;
    daemon.log = g_steal_pointer(&log);
    g_array_append_val(started, daemon);
    return true;
}

/* Waits a moment, and fails if a daemon has ended or the time is up. */
static bool keep_waiting(GArray *started, double deadline, GError **error)
{
    for (guint i = 0; i < started->len; i++) {
        const Daemon *daemon = &g_array_index(started, Daemon, i);
        g_autofree char *said = NULL;
        if (waitpid(daemon->pid, NULL, WNOHANG) == daemon->pid &&
            g_file_get_contents(daemon->log, &said, NULL, NULL))
            return ns_fail(error, NS_ERROR_FAILED, "the pool did not start: %s", g_strchomp(said));
    }
    g_usleep(POLL_PERIOD);
    return (ns_boot_clock() < deadline && !ns_interrupted) ||
           ns_fail(error, NS_ERROR_FAILED,
                   "the pool did not come up; see the files named log in its state folder");
}

static bool start_head(const char *folder, const char *listen, GArray *started, double deadline,
                       GError **error)
{
    const char *argv[] = { "nsplannerd", "--state-dir", folder, listen ? "--listen" : NULL, listen, NULL };
    if (ns_state_holder(folder))
        return true;
    if (!start_daemon(argv, folder, started, error))
        return false;
    do {
        g_auto(NsFd) probe = ns_local_connect(folder);
        if (probe >= 0)
            return true;
    } while (keep_waiting(started, deadline, error));
    return false;
}

/* NULL if the head does not know the node. */
static const char *find_state(json_object *list, const char *name)
{
    for (size_t i = 0; i < ns_json_length(list); i++)
        if (g_str_equal(ns_json_text(json_object_array_get_idx(list, i), "name"), name))
            return ns_json_text(json_object_array_get_idx(list, i), "state");
    return NULL;
}

/* False if the node's key is revoked. One that the head has forgotten, as by a restore, is dropped. */
static bool review_key(json_object *list, const char *folder, const char *name)
{
    g_autofree char *identity = g_build_filename(folder, "identity", NULL);
    const char *state = find_state(list, name);
    if (!state && !ns_state_holder(folder))
        unlink(identity);
    if (g_strcmp0(state, "revoked") != 0 || !g_file_test(identity, G_FILE_TEST_EXISTS))
        return true;
    ns_say("%s is revoked, and stays out; remove %s to have it enrol again", name, identity);
    return false;
}

/* Counts those that are to connect in `expected`. */
static bool start_agents(NsClient *client, unsigned nodes, unsigned cpus, const char *token_file,
                         GArray *started, unsigned *expected, GError **error)
{
    g_autoptr(json_object) list = ns_client_query(client, "nodes", NULL, 0, error);
    if (!list)
        return false;

    g_autoptr(json_object) answer =
        ns_client_query(client, "token", NULL, (uint64_t)(START_TIME * 1000), error);
    const char *token = ns_json_text(answer, "token");
    if (!answer || !ns_save_private(token_file, (NsBytes){ (const uint8_t *)token, strlen(token) }, error))
        return false;
    for (unsigned number = 1; number <= nodes; number++) {
        unsigned share = MAX((ns_cpu_count() + nodes - number) / nodes, 1);
        g_autofree char *folder = node_folder(client->folder, number);
        g_autofree char *name = g_path_get_basename(folder);
        g_autofree char *count = g_strdup_printf("%u", cpus ? cpus : share);
        const char *argv[] = { "nsagent", "--state-dir", folder,   "--join-file", token_file,
                               "--name",  name,          "--cpus", count,         NULL };
        if (!review_key(list, folder, name))
            continue;
        ++*expected;
        if (!ns_make_folder(folder, 0700, error) ||
            (!ns_state_holder(folder) && !start_daemon(argv, folder, started, error)))
            return false;
    }
    return true;
}

static bool await_nodes(NsClient *client, unsigned nodes, GArray *started, double deadline, GError **error)
{
    do {
        g_autoptr(json_object) list = ns_client_query(client, "nodes", NULL, 0, error);
        if (!list)
            return false;
        unsigned up = 0;
        for (size_t i = 0; i < ns_json_length(list); i++) {
            json_object *node = json_object_array_get_idx(list, i);
            const char *state = ns_json_text(node, "state");
            up += g_str_has_prefix(ns_json_text(node, "name"), "node") && !g_str_equal(state, "down") &&
                  !g_str_equal(state, "revoked");
        }
        if (up >= nodes)
            return true;
    } while (keep_waiting(started, deadline, error));
    return false;
}

static void ask_to_stop(const char *folder)
{
    pid_t holder = ns_state_holder(folder);
    if (holder > 0)
        kill(holder, SIGTERM);
}

static bool await_stop(const char *folder, double deadline, GError **error)
{
    for (pid_t holder; (holder = ns_state_holder(folder)) > 0; g_usleep(POLL_PERIOD))
        if (ns_boot_clock() > deadline)
            return ns_fail(error, NS_ERROR_FAILED, "process %d has not stopped; see %s/log", holder, folder);
    return true;
}

static bool stop_agents(const char *folder, unsigned first, GError **error)
{
    double deadline = ns_boot_clock() + STOP_TIME;
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    for (unsigned number = count_nodes(folder); number >= first; number--)
        g_ptr_array_add(folders, node_folder(folder, number));
    for (guint i = 0; i < folders->len; i++)
        ask_to_stop(g_ptr_array_index(folders, i));
    for (guint i = 0; i < folders->len; i++)
        if (!await_stop(g_ptr_array_index(folders, i), deadline, error))
            return false;
    return true;
}

/* Takes in what the user has asked for, and says whether that differs from last time. */
static bool update(GKeyFile *kept, const char *key, const char *wanted)
{
    g_autofree char *before = g_key_file_get_string(kept, "pool", key, NULL);
    if (wanted)
        g_key_file_set_string(kept, "pool", key, wanted);
    return wanted && g_strcmp0(before, wanted) != 0;
}

static bool update_count(GKeyFile *kept, const char *key, unsigned *count)
{
    g_autofree char *wanted = *count ? g_strdup_printf("%u", *count) : NULL;
    bool changed = update(kept, key, wanted);
    *count = (unsigned)g_key_file_get_uint64(kept, "pool", key, NULL);
    return changed;
}

static bool start_all(NsClient *client, const NsPoolShape *shape, const char *agents, GError **error)
{
    double deadline = ns_boot_clock() + START_TIME;
    unsigned nodes = MAX(shape->nodes, 1);
    unsigned expected = 0;
    g_autofree char *token_file = g_build_filename(agents, "token", NULL);
    g_autoptr(GArray) started = g_array_new(FALSE, FALSE, sizeof(Daemon));
    g_array_set_clear_func(started, clear_daemon);
    return start_head(client->folder, shape->listen, started, deadline, error) &&
           stop_agents(client->folder, nodes + 1, error) &&
           start_agents(client, nodes, shape->cpus, token_file, started, &expected, error) &&
           await_nodes(client, expected, started, deadline, error);
}

bool ns_pool_up(NsClient *client, const NsPoolShape *wanted, GError **error)
{
    g_autofree char *agents = g_build_filename(client->folder, "nodes", NULL);
    g_autofree char *record = g_build_filename(agents, "shape", NULL);
    if (!ns_make_folder(client->folder, 0700, error))
        return false;
    if (!ns_is_own(client->folder))
        return ns_fail(error, NS_ERROR_USAGE, "the state folder %s belongs to another user", client->folder);
    g_autoptr(GKeyFile) kept = g_key_file_new();
    g_key_file_load_from_file(kept, record, G_KEY_FILE_NONE, NULL);
    NsPoolShape shape = *wanted;
    update_count(kept, "nodes", &shape.nodes);
    bool needs_restart = update_count(kept, "cpus", &shape.cpus);
    needs_restart |= update(kept, "listen", shape.listen);
    if (needs_restart && ns_state_holder(client->folder))
        return ns_fail(error, NS_ERROR_USAGE,
                       "the pool is up already; another --listen or --cpus needs `nsctl down` first");
    g_autofree char *listen = g_key_file_get_string(kept, "pool", "listen", NULL);
    shape.listen = listen;
    if (listen && !wanted->listen)
        ns_say("listening on %s, as before", listen);
    return ns_make_folder(agents, 0700, error) && start_all(client, &shape, agents, error) &&
           (!g_key_file_has_group(kept, "pool") || g_key_file_save_to_file(kept, record, error));
}

bool ns_pool_down(const char *folder, GError **error)
{
    g_autofree char *agents = g_build_filename(folder, "nodes", NULL);
    g_autofree char *socket = g_build_filename(folder, NS_LOCAL_SOCKET, NULL);
    if (!ns_is_own(agents))
        return ns_fail(error, NS_ERROR_USAGE, "%s is not a pool that you started with `nsctl up`", folder);
    if (!stop_agents(folder, 1, error))
        return false;
    ask_to_stop(folder);
    if (!await_stop(folder, ns_boot_clock() + STOP_TIME, error))
        return false;
    unlink(socket); /* the pool is no longer set up, so nothing waits for it */
    return true;
}
