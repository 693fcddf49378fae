EXTRA_DIST += \
	tests/system/run \
	tests/system/harness/__init__.py \
	tests/system/harness/case.py \
	tests/system/harness/pool.py \
	tests/system/harness/processes.py \
	tests/system/harness/scratch.py \
	tests/system/harness/tasks.py \
	tests/system/harness/terminal.py \
	tests/system/test_analyze.py \
	tests/system/test_arguments.py \
	tests/system/test_commands.py \
	tests/system/test_failures.py \
	tests/system/test_folders.py \
	tests/system/test_head_restart.py \
	tests/system/test_input_files.py \
	tests/system/test_joining.py \
	tests/system/test_kinds.py \
	tests/system/test_node_loss.py \
	tests/system/test_output.py \
	tests/system/test_own_pool.py \
	tests/system/test_sizing.py \
	tests/system/test_survival.py \
	tests/system/test_terminal.py \
	tests/system/test_users.py
