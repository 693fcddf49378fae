EXTRA_DIST += \
	tests/data/case.py \
	tests/data/check_csv.py \
	tests/data/check_logs.py
