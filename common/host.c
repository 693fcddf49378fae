#include "common/host.h"

#include <glib.h>
#include <sched.h>
#include <sys/random.h>
#include <time.h>

double ns_boot_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

const char *ns_boot_id(void)
{
    static char *id;
    if (g_once_init_enter(&id)) {
        char *text = NULL;
        if (!g_file_get_contents("/proc/sys/kernel/random/boot_id", &text, NULL, NULL))
            g_error("/proc is not mounted");
        g_once_init_leave(&id, g_strchomp(text));
    }
    return id;
}

uint64_t ns_random_id(void)
{
    uint64_t id;
    if (getentropy(&id, sizeof id) != 0)
        g_error("the kernel gives no random numbers");
    return MAX(id >> 1, 1);
}

unsigned ns_cpu_count(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return g_get_num_processors(); /* more CPUs than a cpu_set_t holds */
    return (unsigned)CPU_COUNT(&allowed);
}
