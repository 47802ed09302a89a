explain_job_scripts = \
	tests/explain/jobs/field.t \
	tests/explain/jobs/hangs.t \
	tests/explain/jobs/logs.t \
	tests/explain/jobs/pairs.t \
	tests/explain/jobs/tables.t

check_PROGRAMS += tests/explain/jobs/damage
TESTS += tests/explain/jobs/damage $(explain_job_scripts)
tests_explain_jobs_damage_LDADD = tests/explain/libsample.a $(LDADD)
EXTRA_DIST += \
	$(explain_job_scripts) \
	tests/explain/jobs/lib.sh \
	tests/explain/jobs/samples/all-reduce.json \
	tests/explain/jobs/samples/hung-job.log \
	tests/explain/jobs/samples/skip-last.err \
	tests/explain/jobs/samples/skip-last.log \
	tests/explain/jobs/samples/skip-middle.err \
	tests/explain/jobs/samples/skip-middle.log \
	tests/explain/jobs/samples/two-runs.txt
