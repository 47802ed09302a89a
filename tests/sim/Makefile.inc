check_LIBRARIES += tests/sim/librig.a
tests_sim_librig_a_SOURCES = tests/sim/rig.c tests/sim/rig.h
tests_sim_faults_LDADD = tests/sim/librig.a $(LDADD)
tests_sim_speeds_LDADD = tests/sim/librig.a $(LDADD)
tests_sim_verdicts_LDADD = tests/sim/librig.a $(LDADD)

check_PROGRAMS += tests/sim/faults tests/sim/speeds tests/sim/verdicts
TESTS += tests/sim/faults tests/sim/speeds tests/sim/verdicts
TESTS += tests/sim/simulate.t tests/sim/localise.t
EXTRA_DIST += tests/sim/simulate.t tests/sim/localise.t

check_PROGRAMS += tests/bench/localise tests/bench/scale_usage
EXTRA_DIST += tests/bench/projection.sh tests/bench/scale.sh tests/bench/small.sh \
	tests/bench/stream.sh
