#include "agent/launch.h"

#include "agent/places.h"
#include "common/files.h"
#include "common/quote.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define UNIT_VARIABLE 32 /* bytes for NS_FIRST=number */

struct NsLaunch {
    uint64_t job_id;
    GBytes *job_bytes, *step_bytes;
    NsJobSpec job;
    NsStepSpec step;
    NsAccount *account;
    const char *state;
    char *user;
    NsSandbox *sandbox;
    GError *refusal; /* why no attempt can start, or NULL */
    char **environment;
    char *first, *last; /* its entries that change with each subtask */
    GString *words;
};

/* What the child of a vfork leaves for its parent if it gets no further. */
typedef struct {
    enum {
        STARTED,
        NOT_ENTERED,
        NOT_EXECUTED
    } stage;
    int cause;
} Report;

static void set_variable(NsLaunch *launch, const char *name, const char *value)
{
    launch->environment = g_environ_setenv(launch->environment, name, value, TRUE);
}

static void apply_setting(NsLaunch *launch, const char *setting)
{
    g_auto(GStrv) parts = g_strsplit(setting, "=", 2);
    if (parts[0] && parts[1])
        set_variable(launch, parts[0], parts[1]);
}

static char *reserve_variable(NsLaunch *launch, const char *name)
{
    g_autofree char *room = g_strnfill(UNIT_VARIABLE, ' ');
    launch->environment = g_environ_unsetenv(launch->environment, name);
    set_variable(launch, name, room);
    return launch->environment[g_strv_length(launch->environment) - 1];
}

static void set_login(NsLaunch *launch)
{
    g_autofree char *files = g_build_filename(ns_sandbox_path(launch->sandbox), NS_SANDBOX_FILES, NULL);
    g_autofree char *tmp = g_build_filename(ns_sandbox_path(launch->sandbox), NS_SANDBOX_TMP, NULL);
    const char *const variables[][2] = {
        { "HOME", launch->account->home },
        { "USER", launch->account->login },
        { "LOGNAME", launch->account->login },
        { "SHELL", "/bin/sh" },
        { "PATH", NS_SANDBOX_PATH },
        { "LANG", "C.UTF-8" },
        { "PWD", files },
        { "TMPDIR", tmp },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        set_variable(launch, variables[i][0], variables[i][1]);
}

static void build_environment(NsLaunch *launch, const NsAgentSettings *settings, const char *node,
                              uint64_t job)
{
    g_autofree const char **submitted = ns_texts_vector(launch->job.environment);
    g_autofree char *id = g_strdup_printf("%" PRIu64, job);
    launch->environment = g_strdupv((char **)submitted);
    if (launch->account && launch->sandbox)
        set_login(launch);
    for (char **setting = settings->task_env; setting && *setting; setting++)
        apply_setting(launch, *setting);
    NS_FOR_EACH_TEXT (setting, launch->job.settings)
        apply_setting(launch, setting);
    set_variable(launch, "NS_JOB", id);
    set_variable(launch, "NS_NODE", node);
    launch->first = reserve_variable(launch, "NS_FIRST");
    launch->last = reserve_variable(launch, "NS_LAST");
}

NsLaunch *ns_launch_new(const NsAgentSettings *settings, const char *node, const NsStepNotice *notice)
{
    NsLaunch *launch = g_new0(NsLaunch, 1);
    launch->job_bytes = g_bytes_new(notice->job_spec.data, notice->job_spec.size);
    launch->step_bytes = g_bytes_new(notice->step_spec.data, notice->step_spec.size);
    launch->job_id = notice->job;
    launch->words = g_string_new(NULL);
    launch->state = settings->folder;
    launch->user = g_strdup(notice->user);
    if (ns_job_spec_decode(ns_bytes_of(launch->job_bytes), &launch->job, &launch->refusal) &&
        ns_step_spec_decode(ns_bytes_of(launch->step_bytes), &launch->step, &launch->refusal)) {
        launch->account = ns_account_new(settings, notice->user, &launch->refusal);
        if (launch->account && launch->step.sandbox)
            launch->sandbox =
                ns_sandbox_new(launch->state, launch->account, launch->user, notice->id, &launch->step);
        build_environment(launch, settings, node, notice->job);
    }
    return launch;
}

static bool have_same_inputs(const NsStepSpec *a, const NsStepSpec *b)
{
    return a->wired && b->wired && a->inputs.size == b->inputs.size &&
           (!a->inputs.size || memcmp(a->inputs.data, b->inputs.data, a->inputs.size) == 0);
}

bool ns_launch_hand_on(NsLaunch *launch, const NsStepNotice *notice)
{
    NsStepSpec step;
    g_autoptr(GBytes) bytes = g_bytes_new(notice->step_spec.data, notice->step_spec.size);
    if (launch->job_id != notice->job || !launch->sandbox ||
        !ns_step_spec_decode(ns_bytes_of(bytes), &step, NULL) || !have_same_inputs(&launch->step, &step))
        return false;
    g_bytes_unref(launch->step_bytes);
    launch->step_bytes = g_steal_pointer(&bytes);
    launch->step = step;
    ns_sandbox_hand_on(launch->sandbox, notice->id);
    return true;
}

void ns_launch_free(NsLaunch *launch)
{
    g_clear_pointer(&launch->sandbox, ns_sandbox_free);
    g_free(launch->user);
    g_bytes_unref(launch->job_bytes);
    g_bytes_unref(launch->step_bytes);
    g_clear_pointer(&launch->account, ns_account_free);
    g_clear_error(&launch->refusal);
    g_strfreev(launch->environment);
    g_string_free(launch->words, TRUE);
    g_free(launch);
}

const NsStepSpec *ns_launch_spec(const NsLaunch *launch)
{
    return &launch->step;
}

NsSandbox *ns_launch_sandbox(const NsLaunch *launch)
{
    return launch->sandbox;
}

NsSaver ns_launch_saver(const NsLaunch *launch, uint64_t attempt)
{
    return ns_saver_new(launch->state, launch->account, launch->sandbox, attempt);
}

static void set_units(NsLaunch *launch, const NsSubtask *subtask)
{
    int64_t first = (launch->step.kind == NS_STEP_RANGE ? launch->step.origin : 1) + (int64_t)subtask->first;
    if (launch->step.kind == NS_STEP_ARRAY)
        first = g_ascii_strtoll(subtask->values.data, NULL, 10);
    g_snprintf(launch->first, UNIT_VARIABLE, "NS_FIRST=%" PRId64, first);
    g_snprintf(launch->last, UNIT_VARIABLE, "NS_LAST=%" PRId64, first + (int64_t)(subtask->count - 1));
}

/* Shares the parent's memory, so it makes system calls and nothing else. Every other descriptor closes on
 * exec, and every signal has its default action already. */
static G_GNUC_NO_INLINE void become_task(const NsLaunch *launch, char **argv, const NsPipes *pipes,
                                         int folder, volatile Report *report)
{
    sigset_t none;
    sigemptyset(&none);
    setpgid(0, 0);
    umask(launch->job.umask);
    if ((pipes->input >= 0 && dup2(pipes->input, STDIN_FILENO) < 0) ||
        dup2(pipes->streams[NS_STDOUT], STDOUT_FILENO) < 0 ||
        dup2(pipes->streams[NS_STDERR], STDERR_FILENO) < 0 ||
        !ns_account_enter(launch->account, folder,
                          launch->sandbox ? ns_sandbox_path(launch->sandbox) : NULL)) {
        report->stage = NOT_ENTERED;
    } else {
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* after the change of user, which clears it */
        sigprocmask(SIG_SETMASK, &none, NULL);
        execvp(argv[0], argv);
        report->stage = NOT_EXECUTED;
    }
    report->cause = errno;
}

/* vfork starts a quarter more tasks a second than fork, and posix_spawn cannot change user. */
static pid_t spawn(const NsLaunch *launch, char **argv, const NsPipes *pipes, int folder,
                   volatile Report *report)
{
    char **own = environ;
    environ = launch->environment; /* execvp searches the job's PATH */
    // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    pid_t pid = vfork();
    if (pid == 0) {
        become_task(launch, argv, pipes, folder, report);
        _exit(127);
    }
    // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    environ = own;
    return pid;
}

static const char *advise(const NsStepSpec *step, const char *program, int folder, int cause)
{
    bool here = faccessat(folder, program, F_OK, 0) == 0;
    if (cause == EACCES)
        return "it is not executable";
    if (cause != ENOENT)
        return g_strerror(cause);
    if (here)
        return strchr(program, '/') ? "its interpreter was not found"
                                    : "not found on PATH; put ./ before its name";
    if (step->wired && strchr(program, '/') && *program != '/')
        return "not found; list it among the inputs of its rule";
    return strpbrk(program, " |;<>") ? "not found; for a shell command, add --shell" : "not found";
}

static NsOutcome explain_exec(const NsLaunch *launch, const char *program, int folder, int cause,
                              GError **error)
{
    g_autofree char *shown = ns_quote(program);
    ns_account_borrow(launch->account);
    ns_fail(error, NS_ERROR_FAILED, "cannot run %.1000s: %s", shown,
            advise(&launch->step, program, folder, cause));
    ns_account_give_back(launch->account);
    bool lasting = cause == ENOENT || cause == EACCES || cause == ENOTDIR || cause == ENOEXEC;
    bool same_for_all =
        launch->step.shell || !ns_command_word_varies(&launch->step, launch->step.command.data);
    return lasting && same_for_all ? NS_OUTCOME_NO_PROGRAM : NS_OUTCOME_FAILED;
}

static int open_folder(const NsLaunch *launch, GError **error)
{
    if (launch->sandbox)
        return fcntl(ns_sandbox_folder(launch->sandbox), F_DUPFD_CLOEXEC, 0);
    ns_account_borrow(launch->account);
    g_auto(NsFd) folder = ns_folder_open(&launch->job.folder, error);
    ns_account_give_back(launch->account);
    if (folder < 0 || ns_account_may_enter(launch->account, folder))
        return ns_fd_steal(&folder);
    ns_fail(error, NS_ERROR_FAILED, "cannot run in the agent's state folder");
    return -1;
}

pid_t ns_launch_start(NsLaunch *launch, const NsSubtask *subtask, const NsPipes *pipes, NsOutcome *outcome,
                      GError **error)
{
    if (launch->refusal) {
        *outcome = NS_OUTCOME_NO_USER;
        g_propagate_error(error, g_error_copy(launch->refusal));
        return -1;
    }
    g_auto(NsFd) folder = open_folder(launch, error);
    if (folder < 0) {
        *outcome = NS_OUTCOME_NO_FOLDER;
        return -1;
    }
    set_units(launch, subtask);
    ns_command_expand(&launch->step, subtask, launch->words);
    g_autofree const char **argv = ns_texts_vector(ns_texts_of(launch->words));
    volatile Report report = { STARTED, 0 };
    pid_t pid = spawn(launch, (char **)argv, pipes, folder, &report);
    if (pid < 0) {
        *outcome = NS_OUTCOME_FAILED;
        ns_fail_errno(error, NS_ERROR_FAILED, "the node cannot start a process");
    }
    if (pid < 0 || report.stage == STARTED)
        return pid;
    waitpid(pid, NULL, 0);
    if (report.stage == NOT_EXECUTED) {
        *outcome = explain_exec(launch, argv[0], folder, report.cause, error);
    } else {
        *outcome = NS_OUTCOME_NO_USER;
        ns_fail(error, NS_ERROR_FAILED, "cannot %s: %s",
                launch->account->kind == NS_ACCOUNT_GUEST ? "hide the agent's key from another user's job"
                                                          : "enter the folder as the job's user",
                g_strerror(report.cause));
    }
    return -1;
}
