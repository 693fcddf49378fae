libcommon_a_SOURCES = \
	common/acceptor.c common/acceptor.h \
	common/address.c common/address.h \
	common/architecture.c common/architecture.h \
	common/bundle.c common/bundle.h \
	common/bytes.c common/bytes.h \
	common/cell.c common/cell.h \
	common/certificate.c common/certificate.h \
	common/channel.c common/channel.h \
	common/codec.c common/codec.h \
	common/command.c common/command.h \
	common/cost.c common/cost.h \
	common/csv.c common/csv.h \
	common/data_type.c common/data_type.h \
	common/digest.c common/digest.h \
	common/door.c common/door.h \
	common/error.c common/error.h \
	common/files.c common/files.h \
	common/folder.c common/folder.h \
	common/host.c common/host.h \
	common/ip.c common/ip.h \
	common/job.c common/job.h \
	common/json.c common/json.h \
	common/link.c common/link.h \
	common/loop.c common/loop.h \
	common/numbers.c common/numbers.h \
	common/options.c common/options.h \
	common/outcome.c common/outcome.h \
	common/policy.c common/policy.h \
	common/probe.c common/probe.h \
	common/quantity.c common/quantity.h \
	common/quote.c common/quote.h \
	common/shell.c common/shell.h \
	common/sort.c common/sort.h \
	common/text.c common/text.h \
	common/tls.c common/tls.h \
	common/token.c common/token.h \
	common/transfer.c common/transfer.h \
	common/tree.c common/tree.h \
	common/units.c common/units.h \
	common/wire.c common/wire.h \
	common/flow/build.c \
	common/flow/drafts.c \
	common/flow/encoding.c \
	common/flow/expand.c \
	common/flow/inputs.c \
	common/flow/json.c \
	common/flow/makefile.c \
	common/flow/mentions.c \
	common/flow/portion.c common/flow/portion.h \
	common/flow/rules.c common/flow/rules.h \
	common/flow/workflow.c common/flow/workflow.h
