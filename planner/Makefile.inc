libplanner_a_SOURCES = \
	planner/attempt.c \
	planner/blame.c planner/blame.h \
	planner/copy.c \
	planner/culprit.c planner/culprit.h \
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
	planner/centre/search.c planner/centre/search.h \
	planner/graph/add.c \
	planner/graph/files.c \
	planner/graph/graph.c planner/graph/graph.h \
	planner/graph/hooks.h \
	planner/graph/offer.c \
	planner/graph/outline.c \
	planner/graph/rank.c \
	planner/graph/sources.c \
	planner/graph/state.h \
	planner/graph/vertex.c \
	planner/heuristics/agenda.c planner/heuristics/agenda.h \
	planner/heuristics/bag.c \
	planner/heuristics/balance.c planner/heuristics/balance.h \
	planner/heuristics/batch.c \
	planner/heuristics/calendar.c planner/heuristics/calendar.h \
	planner/heuristics/hosts.c \
	planner/heuristics/list.c \
	planner/heuristics/listing.c planner/heuristics/listing.h \
	planner/heuristics/model.c planner/heuristics/model.h \
	planner/heuristics/planning.c planner/heuristics/planning.h \
	planner/heuristics/replay.c planner/heuristics/replay.h \
	planner/heuristics/search.c \
	planner/nearness/atlas.c planner/nearness/atlas.h \
	planner/nearness/picture.c planner/nearness/picture.h \
	planner/nearness/region.c planner/nearness/region.h \
	planner/nearness/roster.c planner/nearness/roster.h
