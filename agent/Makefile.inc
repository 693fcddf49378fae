libagent_a_SOURCES = \
	agent/account.c agent/account.h \
	agent/agent.c agent/agent.h \
	agent/capture.c agent/capture.h \
	agent/identity.c agent/identity.h \
	agent/launch.c agent/launch.h \
	agent/outbox.c agent/outbox.h \
	agent/reaper.c agent/reaper.h \
	agent/runner.c agent/runner.h \
	agent/settings.h \
	agent/spool.c agent/spool.h \
	agent/uplink.c agent/uplink.h \
	agent/uploader.c agent/uploader.h \
	agent/warden.c agent/warden.h \
	agent/work.c agent/work.h
