EXTRA_DIST += \
	tests/system/run \
	tests/system/harness/__init__.py \
	tests/system/harness/case.py \
	tests/system/harness/pool.py \
	tests/system/harness/processes.py \
	tests/system/harness/scratch.py \
	tests/system/harness/tasks.py \
	tests/system/harness/terminal.py \
	tests/system/test_survival.py
