libgpuaudit_a_SOURCES += \
	src/import/jobs/call_line.c \
	src/import/jobs/call_line.h \
	src/import/jobs/index.c \
	src/import/jobs/index.h \
	src/import/jobs/json.c \
	src/import/jobs/log.c \
	src/import/jobs/log.h \
	src/import/jobs/log_facts.c \
	src/import/jobs/log_lags.c \
	src/import/jobs/log_members.c \
	src/import/jobs/log_publish.c \
	src/import/jobs/log_store.c \
	src/import/jobs/log_strays.c \
	src/import/jobs/log_torch.c \
	src/import/jobs/log_warnings.c \
	src/import/jobs/readers.def \
	src/import/jobs/scan.c \
	src/import/jobs/scan.h \
	src/import/jobs/sheet.c \
	src/import/jobs/sheet.h \
	src/import/jobs/sheet_identify.c \
	src/import/jobs/table.c \
	src/import/jobs/table_row.c \
	src/import/jobs/table_row.h \
	src/import/jobs/table_runs.c \
	src/import/jobs/table_runs.h
