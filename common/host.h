/* What this machine can tell: time, identity and randomness. */
#pragma once

#include <stdint.h>

/* Seconds since boot. It never jumps and it counts time asleep, so leases rest on it. */
double ns_boot_clock(void);

/* Names this run of this kernel: processes that agree on it share device numbers and locks. */
const char *ns_boot_id(void);

/* An unpredictable number from 1 to 2^63 - 1. */
uint64_t ns_random_id(void);

/* How many CPUs this process may run on. */
unsigned ns_cpu_count(void);
