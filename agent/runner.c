#include "agent/runner.h"

#include "agent/capture.h"
#include "agent/launch.h"
#include "agent/reaper.h"
#include "agent/spool.h"
#include "common/channel.h"
#include "common/host.h"

#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define KILL_GRACE 2.0    /* seconds from SIGTERM to SIGKILL */
#define SAVING_GRACE 20.0 /* the same for a task that has a checkpoint to write */
#define LINGER_GRACE 2.0  /* seconds for which children, such as a `tee`, may outlive the command */

enum {
    WAIT_STDOUT = NS_STDOUT,
    WAIT_STDERR = NS_STDERR,
    WAIT_AGENT,
    WAIT_CHILDREN,
    WAIT_ALARM,
    WAITS
};

typedef struct {
    const NsAgentSettings *settings;
    NsChannel *agent;
    bool agent_gone;
    char *node;
    NsLaunch *launch;
    NsBeat beat;
    double alarm; /* when the timer goes off; infinite if it is not set */
    struct pollfd waits[WAITS];
    NsCapture captures[NS_FILES + 1];
} Runner;

typedef struct {
    uint64_t id;
    pid_t pid; /* 0 once it has been reaped */
    bool tree_gone;
    int status;
    double started, ended;
    double end_by; /* infinite, until a grace period starts */
    NsOutcome outcome;
    GError *cause; /* once set, it decides the outcome instead of the exit status */
    bool overflowed;
    bool warned; /* it has been told to stop */
    bool again;  /* it must start anew, on copies of its inputs */
    NsSaver saver;
    double save_at;
    NsTraffic traffic;
} Attempt;

static void decide(Attempt *attempt, NsOutcome outcome, const char *cause)
{
    if (attempt->cause)
        return;
    attempt->outcome = outcome;
    ns_fail(&attempt->cause, NS_ERROR_FAILED, "%s", cause);
}

static void kill_tree(Attempt *attempt)
{
    if (attempt->pid) {
        kill(-attempt->pid, SIGKILL);
        attempt->ended = ns_boot_clock();
    }
    ns_reaper_kill_all(NULL);
    attempt->pid = 0;
    attempt->tree_gone = true;
}

static void reap(Attempt *attempt)
{
    int status;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
        if (pid != attempt->pid)
            continue;
        attempt->pid = 0;
        attempt->status = status;
        attempt->ended = ns_boot_clock();
        if (!attempt->warned)
            attempt->end_by = attempt->ended + LINGER_GRACE;
    }
    attempt->tree_gone = pid < 0;
}

static double lease_end(const Runner *runner, const Attempt *attempt)
{
    const NsStepSpec *step = ns_launch_spec(runner->launch);
    double renewed = runner->beat.sent;
    return ns_step_has_lease(step) ? renewed + ns_lease_length(step->lease, renewed - attempt->started)
                                   : INFINITY;
}

/* An alarm that is too early costs one wake-up, so it is moved only when it is too late. */
static void set_alarm(Runner *runner, double time)
{
    if (time >= runner->alarm)
        return;
    struct itimerspec setting = { .it_value = { (time_t)time, (long)((time - floor(time)) * 1e9) } };
    timerfd_settime(runner->waits[WAIT_ALARM].fd, TFD_TIMER_ABSTIME, &setting, NULL);
    runner->alarm = time;
}

static void take_alarm(Runner *runner, Attempt *attempt)
{
    timerfd_settime(runner->waits[WAIT_ALARM].fd, 0, &(struct itimerspec){ 0 }, NULL);
    runner->alarm = INFINITY;
    double now = ns_boot_clock();
    if (now >= lease_end(runner, attempt) && attempt->pid)
        decide(attempt, NS_OUTCOME_LOST, "its lease ran out while the head was out of reach");
    if (now >= fmin(lease_end(runner, attempt), attempt->end_by)) {
        ns_saver_save_answer(&attempt->saver);
        attempt->saver.warned_safely = false;
        kill_tree(attempt);
    } else if (now >= attempt->save_at && attempt->pid && !attempt->warned) {
        if (ns_saver_save(&attempt->saver))
            ns_channel_send(runner->agent, &(NsMessage){ .type = NS_MSG_CHECKPOINT }, NULL);
        attempt->save_at = ns_saver_due(&attempt->saver, &runner->beat);
    }
}

static void take_order(Runner *runner, Attempt *attempt)
{
    NsMessage message;
    if (!ns_channel_receive(runner->agent, &message, NULL)) {
        runner->agent_gone = true;
        decide(attempt, NS_OUTCOME_LOST, "its agent died");
        kill_tree(attempt);
    } else if (message.type == NS_MSG_BEAT) {
        runner->beat = message.beat;
        attempt->save_at = ns_saver_due(&attempt->saver, &runner->beat);
    } else if (message.type == NS_MSG_KILL && message.id == attempt->id && attempt->pid && !attempt->warned) {
        decide(attempt, NS_OUTCOME_KILLED, "it was stopped");
        ns_saver_warn(&attempt->saver, attempt->pid);
        attempt->warned = true;
        attempt->end_by = ns_boot_clock() + (attempt->saver.path ? SAVING_GRACE : KILL_GRACE);
    }
}

static void take_output(Runner *runner, Attempt *attempt)
{
    for (NsStream stream = 0; stream < NS_STREAMS && !attempt->overflowed; stream++) {
        g_autoptr(GError) error = NULL;
        if (runner->waits[stream].revents &&
            !ns_capture_read(&runner->captures[stream], ns_launch_spec(runner->launch)->max_output, &error)) {
            attempt->overflowed = true;
            decide(attempt, NS_OUTCOME_FAILED, error->message);
            kill_tree(attempt);
        }
    }
}

static void watch_inputs(const Runner *runner, Attempt *attempt)
{
    NsSandbox *sandbox = ns_launch_sandbox(runner->launch);
    if (!sandbox || !ns_sandbox_is_threatened(sandbox))
        return;
    attempt->again = !attempt->cause;
    ns_log("a task opened a large shared input for writing; an attempt that links it starts again on a copy");
    attempt->saver.warned_safely = false;
    kill_tree(attempt);
}

static void supervise(Runner *runner, Attempt *attempt)
{
    while (!attempt->tree_gone) {
        if (ns_channel_has_input(runner->agent)) {
            take_order(runner, attempt);
            continue;
        }
        double next = attempt->pid && !attempt->warned ? attempt->save_at : attempt->end_by;
        set_alarm(runner, fmin(lease_end(runner, attempt), next));
        if (poll(runner->waits, WAITS, -1) < 0)
            continue;
        if (runner->waits[WAIT_CHILDREN].revents) {
            ns_reaper_acknowledge(runner->waits[WAIT_CHILDREN].fd);
            reap(attempt);
            watch_inputs(runner, attempt);
        }
        if (runner->waits[WAIT_AGENT].revents)
            take_order(runner, attempt);
        if (runner->waits[WAIT_ALARM].revents)
            take_alarm(runner, attempt);
        take_output(runner, attempt);
    }
    while (!attempt->overflowed && poll(runner->waits, NS_STREAMS, 0) > 0)
        take_output(runner, attempt);
}

static void judge_status(Attempt *attempt)
{
    int status = attempt->status;
    if (attempt->cause || status == 0)
        return;
    attempt->outcome = NS_OUTCOME_FAILED;
    if (WIFSIGNALED(status))
        ns_fail(&attempt->cause, NS_ERROR_FAILED, "killed by signal %d (%s)", WTERMSIG(status),
                strsignal(WTERMSIG(status)));
    else
        ns_fail(&attempt->cause, NS_ERROR_FAILED, "exit status %d", WEXITSTATUS(status));
}

static void prepare(const Runner *runner, Attempt *attempt, const NsAssignment *assignment)
{
    NsSandbox *sandbox = ns_launch_sandbox(runner->launch);
    g_autoptr(GError) error = NULL;
    if (!sandbox)
        return;
    uint64_t serial = attempt->saver.serial;
    if (!ns_sandbox_prepare(sandbox, assignment, &attempt->traffic, &error)) {
        decide(attempt, error->code == NS_ERROR_NO_HEAD ? NS_OUTCOME_RETURNED : NS_OUTCOME_FAILED,
               error->message);
        return;
    }
    attempt->saver = ns_launch_saver(runner->launch, attempt->id);
    attempt->saver.serial = serial;
}

static void start(Runner *runner, Attempt *attempt, const NsSubtask *subtask)
{
    attempt->started = attempt->ended = ns_boot_clock();
    attempt->save_at = ns_saver_due(&attempt->saver, &runner->beat);
    bool reduces = ns_launch_spec(runner->launch)->reduces;
    g_autofree char *path = reduces ? ns_spool_resume_path(runner->settings->folder, attempt->id) : NULL;
    g_auto(NsFd) input = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    NsPipes pipes = { input };
    if (path && input < 0)
        decide(attempt, NS_OUTCOME_FAILED, "the node has lost what it was to reduce");
    for (NsStream stream = 0; stream < NS_STREAMS; stream++) {
        NsCapture *capture = &runner->captures[stream];
        g_autoptr(GError) error = NULL;
        if (!ns_capture_open(capture, runner->settings->folder, attempt->id, stream, &error))
            decide(attempt, NS_OUTCOME_FAILED, error->message);
        runner->waits[stream].fd = capture->reader;
        pipes.streams[stream] = capture->writer;
    }
    if (attempt->started >= lease_end(runner, attempt))
        decide(attempt, NS_OUTCOME_RETURNED, "its lease had run out");
    if (!attempt->cause)
        attempt->pid = ns_launch_start(runner->launch, subtask, &pipes, &attempt->outcome, &attempt->cause);
}

static void judge_printed(const Runner *runner, Attempt *attempt)
{
    NsDataType type = ns_launch_spec(runner->launch)->printed;
    const NsCapture *capture = &runner->captures[NS_STDOUT];
    g_autoptr(GError) error = NULL;
    if (attempt->cause || type == NS_TYPE_BYTES)
        return;
    g_autoptr(GMappedFile) mapped =
        capture->file < 0 ? NULL : g_mapped_file_new_from_fd(capture->file, FALSE, &error);
    NsBytes printed = { mapped ? (const uint8_t *)g_mapped_file_get_contents(mapped) : capture->memory,
                        capture->size };
    if (!error && ns_data_type_check(type, printed, &error))
        return;
    g_prefix_error(&error, "its stdout is not of type %s: ", ns_data_type_name(type));
    decide(attempt, NS_OUTCOME_FAILED, error->message);
}

static NsPart harvest(Runner *runner, Attempt *attempt, const NsSubtask *subtask, GByteArray *made)
{
    NsSandbox *sandbox = ns_launch_sandbox(runner->launch);
    NsCapture *archive = &runner->captures[NS_FILES];
    g_autoptr(GError) error = NULL;
    uint64_t files = 0;
    if (!sandbox || attempt->cause)
        return (NsPart){ 0 };
    double began = ns_boot_clock();
    ns_capture_open(archive, runner->settings->folder, attempt->id, NS_FILES, NULL);
    if (ns_launch_spec(runner->launch)->wired
            ? !ns_sandbox_yield(sandbox, subtask, archive, made, &error)
            : !ns_sandbox_harvest(sandbox, subtask, archive, &files, &error))
        decide(attempt, NS_OUTCOME_FAILED, error->message);
    NsPart part = ns_capture_close(archive, !error);
    part.files = files;
    attempt->traffic.return_time += ns_boot_clock() - began;
    return error ? (NsPart){ 0 } : part;
}

static void report(Runner *runner, Attempt *attempt, const NsSubtask *subtask)
{
    ns_saver_save_answer(&attempt->saver);
    judge_status(attempt);
    judge_printed(runner, attempt);
    g_autoptr(GByteArray) made = g_byte_array_new();
    NsPart files = harvest(runner, attempt, subtask, made);
    g_autoptr(GError) cause = attempt->cause;
    NsResult result = { attempt->id,
                        attempt->outcome,
                        (uint32_t)attempt->status,
                        attempt->ended - attempt->started,
                        cause ? cause->message : NULL,
                        .traffic = attempt->traffic,
                        .made = { made->data, cause ? 0 : made->len } };
    bool failed_by_itself = attempt->outcome == NS_OUTCOME_FAILED && !attempt->overflowed;
    result.parts[NS_STDOUT] = ns_capture_close(&runner->captures[NS_STDOUT], !cause);
    result.parts[NS_STDERR] = ns_capture_close(&runner->captures[NS_STDERR], !cause || failed_by_itself);
    result.parts[NS_FILES] = files;
    result.parts[NS_CHECKPOINT].spooled = cause && attempt->saver.serial;
    result.traffic.returned = result.parts[NS_STDOUT].size + result.parts[NS_STDERR].size + files.size;
    if (!cause && attempt->saver.serial) {
        g_autofree char *checkpoint = ns_spool_path(runner->settings->folder, attempt->id, NS_CHECKPOINT);
        unlink(checkpoint);
    }
    ns_channel_send(runner->agent, &(NsMessage){ NS_MSG_RESULT, .result = result }, NULL);
}

/* The assignment points into the channel, which later orders overwrite, so it works on a copy. */
static void run(Runner *runner, const NsMessage *order)
{
    g_autoptr(GByteArray) frame = g_byte_array_new();
    NsMessage copy;
    ns_wire_put(frame, order);
    ns_wire_take(ns_bytes_of_array(frame), &copy);
    NsSandbox *sandbox = ns_launch_sandbox(runner->launch);
    Attempt attempt = { 0 };
    do {
        attempt = (Attempt){ copy.assign.attempt, .end_by = INFINITY, .saver.serial = attempt.saver.serial };
        prepare(runner, &attempt, &copy.assign);
        start(runner, &attempt, &copy.assign.subtask);
        if (attempt.pid > 0)
            supervise(runner, &attempt);
        for (NsStream stream = 0; attempt.again && stream < NS_STREAMS; stream++)
            ns_capture_close(&runner->captures[stream], false);
        if (!attempt.again)
            report(runner, &attempt, &copy.assign.subtask);
        if (sandbox)
            ns_sandbox_reset(sandbox);
    } while (attempt.again);
}

void ns_runner_serve(const NsAgentSettings *settings, int socket)
{
    static Runner runner;
    runner.settings = settings;
    umask(0); /* inputs get exactly their modes, and everything else here states its own */
    runner.agent = ns_channel_new(socket);
    runner.alarm = INFINITY;
    runner.waits[WAIT_AGENT].fd = socket;
    runner.waits[WAIT_CHILDREN].fd = ns_reaper_watch();
    runner.waits[WAIT_ALARM].fd = timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC);
    for (size_t i = 0; i < WAITS; i++)
        runner.waits[i].events = POLLIN;
    if (runner.waits[WAIT_CHILDREN].fd < 0 || runner.waits[WAIT_ALARM].fd < 0 || !ns_reaper_become(NULL))
        return;
    for (NsMessage message; !runner.agent_gone && ns_channel_receive(runner.agent, &message, NULL);) {
        if (message.type == NS_MSG_WELCOME) {
            runner.node = g_strdup(message.welcome.name);
        } else if (message.type == NS_MSG_BEAT) {
            runner.beat = message.beat;
        } else if (message.type == NS_MSG_FORGET) {
            g_clear_pointer(&runner.launch, ns_launch_free);
        } else if (message.type == NS_MSG_STEP &&
                   !(runner.launch && ns_launch_hand_on(runner.launch, &message.step))) {
            g_clear_pointer(&runner.launch, ns_launch_free);
            runner.launch = ns_launch_new(settings, runner.node, &message.step);
        } else if (message.type == NS_MSG_ASSIGN) {
            run(&runner, &message);
        }
    }
}
