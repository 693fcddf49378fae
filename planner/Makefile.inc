libplanner_a_SOURCES = \
	planner/attempt.c \
	planner/copy.c \
	planner/cut.c \
	planner/dispatch.c \
	planner/estimate.c \
	planner/explain.c planner/explain.h \
	planner/lease.c \
	planner/lessons.c \
	planner/locality.c \
	planner/match.c \
	planner/node.c \
	planner/outlook.c \
	planner/pace.c planner/pace.h \
	planner/pairing.c \
	planner/planner.c planner/planner.h \
	planner/policy.c planner/policy.h \
	planner/policy_quota.c planner/policy_quota.h \
	planner/policy_timing.c planner/policy_timing.h \
	planner/prospect.c \
	planner/ranking.c planner/ranking.h \
	planner/recall.c \
	planner/sizing.c planner/sizing.h \
	planner/spans.c planner/spans.h \
	planner/state.h \
	planner/step.c \
	planner/timeline.c \
	planner/centre/centre.c \
	planner/centre/cost.h \
	planner/centre/cover.c planner/centre/cover.h \
	planner/centre/flows.c planner/centre/flows.h \
	planner/centre/network.c planner/centre/network.h \
	planner/centre/placement.c planner/centre/placement.h \
	planner/centre/plan.c \
	planner/centre/routes.c planner/centre/routes.h \
	planner/graph/graph.h
