libagent_a_SOURCES = \
	agent/account.c agent/account.h \
	agent/agent.c agent/agent.h \
	agent/bulk.c agent/bulk.h \
	agent/cache.c agent/cache.h \
	agent/capture.c agent/capture.h \
	agent/checkpoint.c agent/checkpoint.h \
	agent/diary.c agent/diary.h \
	agent/download.c agent/download.h \
	agent/harvest.c \
	agent/health.c agent/health.h \
	agent/holdings.c agent/holdings.h \
	agent/identity.c agent/identity.h \
	agent/launch.c agent/launch.h \
	agent/outbox.c agent/outbox.h \
	agent/patterns.c agent/patterns.h \
	agent/peer.c agent/peer.h \
	agent/places.c agent/places.h \
	agent/products.c \
	agent/reaper.c agent/reaper.h \
	agent/relay.c agent/relay.h \
	agent/runner.c agent/runner.h \
	agent/sandbox.c agent/sandbox.h \
	agent/sandbox_state.h \
	agent/server.c agent/server.h \
	agent/settings.h \
	agent/slots.c agent/slots.h \
	agent/spool.c agent/spool.h \
	agent/staging.c \
	agent/supply.c agent/supply.h \
	agent/survey.c agent/survey.h \
	agent/uplink.c agent/uplink.h \
	agent/uploader.c agent/uploader.h \
	agent/warden.c agent/warden.h \
	agent/work.c agent/work.h
