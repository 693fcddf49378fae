/* What `nsctl sim` is to simulate, as its options say. Each seed makes one scenario of it. */
#pragma once

#include "common/options.h"
#include "sim/sim.h"

typedef struct NsStudy NsStudy;

extern const GOptionEntry ns_study_options[];

NsStudy *ns_study_read(GError **error);
void ns_study_free(NsStudy *study);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsStudy, ns_study_free)

/* Its kind; the rest may depend on the seed. */
const NsSimJob *ns_study_job(const NsStudy *study);

/* It is valid until the next call. */
NsSimScenario ns_study_scenario(NsStudy *study, uint64_t seed);
