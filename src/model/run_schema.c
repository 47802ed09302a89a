#include "model/run.h"

const char *const run_status_names[] = {"incomplete", "pass", "warn", "fail", NULL};
const char *const level_names[] = {"standard", "inventory", "quick", "acceptance", NULL};
const char *const engine_kind_names[] = {"auto", "nccl", "tcp", "verbs", "rccl", NULL};
const char *const launcher_names[] = {"none", "mpirun", "srun", NULL};
const char *const stage_name_names[] = {"inventory", "gpu", "intra", "pairs", "cluster", NULL};
const char *const stage_status_names[] = {"skipped", "done", "failed", NULL};
const char *const severity_names[] = {"info", "warn", "fail", NULL};
const char *const confidence_names[] = {"high", "medium", "low", NULL};
const char *const collective_names[] = {
    "all_reduce",      "sendrecv",     "copy_to_gpu", "copy_from_gpu",
    "copy_within_gpu", "copy_to_peer", "send",        "send_back",
    "compute_load",    "alltoall",     "all_gather",  "reduce_scatter",
    "broadcast",       "reduce",       "other",       NULL};
static const char *const incident_kind_names[] = {"error",   "crash",      "hang",
                                                  "silence", "unkillable", NULL};
const char *const check_result_names[] = {"not_checked", "not_applicable", "pass",
                                          "warn",        "fail",           NULL};
const char *const news_kind_names[] = {"new", "worse", "cleared", NULL};

static const struct field counter_fields[] = {
    FIELD(struct counter, node),
    FIELD(struct counter, device),
    FIELD(struct counter, name),
    FIELD(struct counter, rise),
};
const struct schema counter_schema = SCHEMA(struct counter, counter_fields);

static const struct field policy_fields[] = {
    FIELD_AS_ENUM(struct policy, level, level_names),
    FIELD_AS_ENUM(struct policy, engine, engine_kind_names),
    FIELD(struct policy, stages),
    FIELD(struct policy, all_pairs),
    FIELD(struct policy, min_bytes),
    FIELD(struct policy, max_bytes),
    FIELD(struct policy, step_timeout_s),
    FIELD(struct policy, timeout_s),
    FIELD(struct policy, ranks_per_gpu),
    FIELD(struct policy, seed),
    FIELD(struct policy, slow_percent),
    FIELD(struct policy, drift_percent),
    FIELD(struct policy, stale_s),
    FIELD_AS_OBJECT(struct policy, site, site_policy_schema),
    FIELD_AS_OBJECT(struct policy, attendance, attendance_schema),
};
const struct schema policy_schema = SCHEMA(struct policy, policy_fields);

static const struct field stage_fields[] = {
    FIELD_AS_ENUM(struct stage, name, stage_name_names),
    FIELD_AS_ENUM(struct stage, status, stage_status_names),
    FIELD(struct stage, reason),
    FIELD(struct stage, seconds),
    FIELD(struct stage, rounds),
};
const struct schema stage_schema = SCHEMA(struct stage, stage_fields);

static const struct field measurement_fields[] = {
    FIELD_AS_ENUM(struct measurement, stage, stage_name_names),
    FIELD_AS_ENUM(struct measurement, collective, collective_names),
    FIELD_AS_ENUM(struct measurement, engine, engine_kind_names),
    FIELD(struct measurement, round),
    FIELD(struct measurement, retest),
    FIELD(struct measurement, survey),
    FIELD(struct measurement, merge),
    FIELD(struct measurement, settings),
    FIELD(struct measurement, nodes),
    FIELD(struct measurement, devices),
    FIELD(struct measurement, ports),
    FIELD(struct measurement, rail),
    FIELD(struct measurement, peer_rail),
    FIELD(struct measurement, ranks),
    FIELD(struct measurement, shared),
    FIELD(struct measurement, bytes),
    FIELD(struct measurement, calls),
    FIELD(struct measurement, samples),
    FIELD(struct measurement, spread_percent),
    FIELD(struct measurement, time_us),
    FIELD(struct measurement, algbw_gbs),
    FIELD(struct measurement, busbw_gbs),
    FIELD(struct measurement, wrong),
    FIELD(struct measurement, wrong_nodes),
    FIELD(struct measurement, transports),
    FIELD(struct measurement, pcie_gen),
    FIELD(struct measurement, pcie_width),
    FIELD_AS_LIST(struct measurement, counters, counter_schema),
};
const struct schema measurement_schema = SCHEMA(struct measurement, measurement_fields);

static const struct field incident_fields[] = {
    FIELD_AS_ENUM(struct incident, stage, stage_name_names),
    FIELD_AS_ENUM(struct incident, collective, collective_names),
    FIELD_AS_ENUM(struct incident, engine, engine_kind_names),
    FIELD(struct incident, round),
    FIELD(struct incident, retest),
    FIELD(struct incident, survey),
    FIELD(struct incident, settings),
    FIELD_AS_ENUM(struct incident, kind, incident_kind_names),
    FIELD(struct incident, nodes),
    FIELD(struct incident, devices),
    FIELD(struct incident, ports),
    FIELD(struct incident, rail),
    FIELD(struct incident, peer_rail),
    FIELD_AS_LIST(struct incident, counters, counter_schema),
    FIELD(struct incident, node),
    FIELD(struct incident, device),
    FIELD(struct incident, detail),
};
const struct schema incident_schema = SCHEMA(struct incident, incident_fields);

static const struct field gap_fields[] = {
    FIELD_AS_ENUM(struct gap, stage, stage_name_names),
    FIELD(struct gap, nodes),
    FIELD(struct gap, reason),
    FIELD(struct gap, incomplete),
};
const struct schema gap_schema = SCHEMA(struct gap, gap_fields);

static const struct field finding_fields[] = {
    FIELD(struct finding, check),
    FIELD_AS_ENUM(struct finding, severity, severity_names),
    FIELD_AS_ENUM(struct finding, confidence, confidence_names),
    FIELD_AS_ENUM(struct finding, stage, stage_name_names),
    FIELD(struct finding, nodes),
    FIELD(struct finding, device),
    FIELD(struct finding, summary),
    FIELD(struct finding, observed),
    FIELD(struct finding, expected),
    FIELD(struct finding, cause),
    FIELD(struct finding, fix),
    FIELD(struct finding, retest),
    FIELD(struct finding, muted),
    FIELD_AS_ENUM(struct finding, unmuted_severity, severity_names),
};
const struct schema finding_schema = SCHEMA(struct finding, finding_fields);

static const struct field unchecked_fields[] = {
    FIELD(struct unchecked, nodes),
    FIELD(struct unchecked, reason),
};
static const struct schema unchecked_schema = SCHEMA(struct unchecked, unchecked_fields);

static const struct field check_outcome_fields[] = {
    FIELD(struct check_outcome, check),
    FIELD_AS_ENUM(struct check_outcome, result, check_result_names),
    FIELD_AS_LIST(struct check_outcome, unchecked, unchecked_schema),
};
static const struct schema check_outcome_schema =
    SCHEMA(struct check_outcome, check_outcome_fields);

static const struct field node_class_fields[] = {
    FIELD(struct node_class, name),
    FIELD(struct node_class, nodes),
};
static const struct schema node_class_schema = SCHEMA(struct node_class, node_class_fields);

static const struct field concern_fields[] = {
    FIELD(struct concern, check),
    FIELD_AS_ENUM(struct concern, severity, severity_names),
    FIELD_AS_ENUM(struct concern, worst, severity_names),
    FIELD_AS_ENUM(struct concern, stage, stage_name_names),
    FIELD(struct concern, node),
    FIELD(struct concern, peer),
    FIELD(struct concern, device),
    FIELD(struct concern, summary),
    FIELD(struct concern, since),
    FIELD(struct concern, seen),
    FIELD(struct concern, runs),
    FIELD(struct concern, carried),
    FIELD(struct concern, job_nodes),
    FIELD(struct concern, max_bytes),
};
const struct schema concern_schema = SCHEMA(struct concern, concern_fields);

static const struct field news_fields[] = {
    FIELD_AS_ENUM(struct news, kind, news_kind_names),
    FIELD(struct news, check),
    FIELD_AS_ENUM(struct news, severity, severity_names),
    FIELD(struct news, nodes),
    FIELD(struct news, device),
    FIELD(struct news, summary),
    FIELD(struct news, since),
};
const struct schema news_schema = SCHEMA(struct news, news_fields);

static const struct field visit_fields[] = {
    FIELD(struct visit, node),
    FIELD(struct visit, tested),
    FIELD(struct visit, loaded),
};
static const struct schema visit_schema = SCHEMA(struct visit, visit_fields);

static const struct field past_speed_fields[] = {
    FIELD_AS_ENUM(struct past_speed, stage, stage_name_names),
    FIELD_AS_ENUM(struct past_speed, collective, collective_names),
    FIELD(struct past_speed, bytes),
    FIELD(struct past_speed, busbw_gbs),
};
static const struct schema past_speed_schema = SCHEMA(struct past_speed, past_speed_fields);

static const struct field past_run_fields[] = {
    FIELD(struct past_run, started),  FIELD_AS_ENUM(struct past_run, status, run_status_names),
    FIELD(struct past_run, nodes),    FIELD(struct past_run, failures),
    FIELD(struct past_run, warnings), FIELD_AS_LIST(struct past_run, speeds, past_speed_schema),
};
const struct schema past_run_schema = SCHEMA(struct past_run, past_run_fields);

static const struct field history_fields[] = {
    FIELD(struct history, path),
    FIELD_AS_LIST(struct history, earlier, concern_schema),
    FIELD_AS_LIST(struct history, untold, news_schema),
    FIELD_AS_LIST(struct history, visits, visit_schema),
    FIELD_AS_LIST(struct history, past, past_run_schema),
    FIELD_AS_LIST(struct history, open, concern_schema),
    FIELD_AS_LIST(struct history, news, news_schema),
};
static const struct schema history_schema = SCHEMA(struct history, history_fields);

static const struct field run_fields[] = {
    FIELD(struct run, format),
    FIELD(struct run, simulated),
    FIELD(struct run, simulation),
    FIELD(struct run, imported),
    FIELD(struct run, anonymized),
    FIELD_AS_ENUM(struct run, status, run_status_names),
    FIELD(struct run, finished),
    FIELD(struct run, stop_reason),
    FIELD(struct run, version),
    FIELD(struct run, started),
    FIELD(struct run, seconds),
    FIELD_AS_ENUM(struct run, launcher, launcher_names),
    FIELD(struct run, program),
    FIELD_AS_OBJECT(struct run, policy, policy_schema),
    FIELD_AS_LIST(struct run, nodes, node_schema),
    FIELD_AS_LIST(struct run, stages, stage_schema),
    FIELD_AS_LIST(struct run, measurements, measurement_schema),
    FIELD_AS_LIST(struct run, incidents, incident_schema),
    FIELD_AS_LIST(struct run, gaps, gap_schema),
    FIELD_AS_LIST(struct run, loads, load_schema),
    FIELD_AS_LIST(struct run, references, reference_schema),
    FIELD_AS_OBJECT(struct run, soak, soak_schema),
    FIELD_AS_OBJECT(struct run, tuning, tuning_schema),
    FIELD_AS_OBJECT(struct run, profile, profile_schema),
    FIELD_AS_OBJECT(struct run, baseline, baseline_schema),
    FIELD_AS_OBJECT(struct run, history, history_schema),
    FIELD_AS_OBJECT(struct run, setting_log, setting_log_schema),
    FIELD_AS_LIST(struct run, merges, merge_schema),
    FIELD_AS_LIST(struct run, superseded, measurement_schema),
    FIELD_AS_LIST(struct run, inputs, input_schema),
    FIELD_AS_LIST(struct run, jobs, logged_job_schema),
    FIELD_AS_OBJECT(struct run, fabric, fabric_schema),
    FIELD_AS_LIST(struct run, classes, node_class_schema),
    FIELD_AS_LIST(struct run, expectations, expectation_schema),
    FIELD_AS_LIST(struct run, scaling, scaling_step_schema),
    FIELD_AS_LIST(struct run, checks, check_outcome_schema),
    FIELD_AS_LIST(struct run, findings, finding_schema),
};
const struct schema run_schema = SCHEMA(struct run, run_fields);
