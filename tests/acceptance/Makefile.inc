check_PROGRAMS += tests/acceptance/shares
ACCEPTANCE_TESTS = \
	tests/acceptance/alltoall.t \
	tests/acceptance/merge.t \
	tests/acceptance/merge_verdicts.t \
	tests/acceptance/scaling.t
TESTS += tests/acceptance/shares $(ACCEPTANCE_TESTS)
EXTRA_DIST += $(ACCEPTANCE_TESTS) tests/acceptance/lib.sh tests/gpu/acceptance.jq
