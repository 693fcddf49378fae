libnsctl_a_SOURCES = \
	nsctl/bar.c nsctl/bar.h \
	nsctl/cargo.c nsctl/cargo.h \
	nsctl/cli.c \
	nsctl/client.c nsctl/client.h \
	nsctl/cmd_analyze.c \
	nsctl/cmd_backup.c \
	nsctl/cmd_cancel.c \
	nsctl/cmd_delete.c \
	nsctl/cmd_down.c \
	nsctl/cmd_drain.c \
	nsctl/cmd_events.c \
	nsctl/cmd_fetch.c \
	nsctl/cmd_graph.c \
	nsctl/cmd_jobs.c \
	nsctl/cmd_nodes.c \
	nsctl/cmd_output.c \
	nsctl/cmd_place.c \
	nsctl/cmd_plan.c \
	nsctl/cmd_policies.c \
	nsctl/cmd_report.c \
	nsctl/cmd_retry.c \
	nsctl/cmd_run.c \
	nsctl/cmd_sim.c \
	nsctl/cmd_status.c \
	nsctl/cmd_submit.c \
	nsctl/cmd_token.c \
	nsctl/cmd_up.c \
	nsctl/cmd_wait.c \
	nsctl/cmd_why.c \
	nsctl/command.h \
	nsctl/courier.c nsctl/courier.h \
	nsctl/draft.c nsctl/draft.h \
	nsctl/draft_flow.c \
	nsctl/draft_policy.c \
	nsctl/draft_print.c \
	nsctl/draft_sandbox.c \
	nsctl/draft_submit.c \
	nsctl/draw_place.c \
	nsctl/environment.c nsctl/environment.h \
	nsctl/figures.c nsctl/figures.h \
	nsctl/follow.c nsctl/follow.h \
	nsctl/history_options.c nsctl/history_options.h \
	nsctl/lines.c nsctl/lines.h \
	nsctl/plan_request.c nsctl/plan_request.h \
	nsctl/pool.c nsctl/pool.h \
	nsctl/program.c nsctl/program.h \
	nsctl/publisher.c nsctl/publisher.h \
	nsctl/record.c nsctl/record.h \
	nsctl/report_options.c nsctl/report_options.h \
	nsctl/sheet.c nsctl/sheet.h \
	nsctl/shipment.c nsctl/shipment.h \
	nsctl/show.c nsctl/show.h \
	nsctl/show_place.c nsctl/show_place.h \
	nsctl/show_plan.c nsctl/show_plan.h \
	nsctl/snapshot.c nsctl/snapshot.h \
	nsctl/sources.c nsctl/sources.h \
	nsctl/temporary.c nsctl/temporary.h \
	nsctl/dag/dag.c nsctl/dag/dag.h \
	nsctl/dag/dax.c \
	nsctl/dag/dot.c \
	nsctl/dag/format.h \
	nsctl/dag/own.c \
	nsctl/dag/wfformat.c \
	nsctl/study/job.c \
	nsctl/study/outages.c \
	nsctl/study/pool.c \
	nsctl/study/state.h \
	nsctl/study/study.c nsctl/study/study.h \
	nsctl/study/topology.c
