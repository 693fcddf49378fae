libdaemon_a_SOURCES = \
	daemon/attempts.c daemon/attempts.h \
	daemon/authority.c daemon/authority.h \
	daemon/backup.c daemon/backup.h \
	daemon/bulk.c daemon/bulk.h \
	daemon/check.c \
	daemon/clients.c daemon/clients.h \
	daemon/collector.c daemon/collector.h \
	daemon/control.c \
	daemon/database.c daemon/database.h \
	daemon/downloads.c \
	daemon/duty.c daemon/duty.h \
	daemon/endpoint.c daemon/endpoint.h \
	daemon/follow.c \
	daemon/grants.c daemon/grants.h \
	daemon/head.c daemon/head.h \
	daemon/history.c \
	daemon/intake.c daemon/intake.h \
	daemon/job.c daemon/job.h \
	daemon/job_record.c \
	daemon/jobs.c daemon/jobs.h \
	daemon/ledger.c daemon/ledger.h \
	daemon/lessons.c daemon/lessons.h \
	daemon/listener.c daemon/listener.h \
	daemon/live.h \
	daemon/members.c daemon/members.h \
	daemon/nodes.c \
	daemon/packs.c daemon/packs.h \
	daemon/paths.c daemon/paths.h \
	daemon/patience.c daemon/patience.h \
	daemon/place.c daemon/place.h \
	daemon/plan.c daemon/plan.h \
	daemon/progress.c daemon/progress.h \
	daemon/record.c daemon/record.h \
	daemon/referral.c \
	daemon/returns.c daemon/returns.h \
	daemon/schema.c daemon/schema.h \
	daemon/servers.c daemon/servers.h \
	daemon/servers_state.h \
	daemon/servers_wishes.c \
	daemon/session.c daemon/session.h \
	daemon/steps.c \
	daemon/store.c daemon/store.h \
	daemon/submit.c \
	daemon/upkeep.c daemon/upkeep.h \
	daemon/uploads.c daemon/uploads.h \
	daemon/usage.c daemon/usage.h \
	daemon/watches.c daemon/watches.h \
	daemon/why.c \
	daemon/flow/additions.c \
	daemon/flow/contents.c \
	daemon/flow/describe.c \
	daemon/flow/drive.c \
	daemon/flow/flow.h \
	daemon/flow/load.c \
	daemon/flow/memory.c \
	daemon/flow/serve.c daemon/flow/serve.h \
	daemon/flow/state.h \
	daemon/flow/stock.c
