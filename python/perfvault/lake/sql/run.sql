-- The trials that a question is about. Where the same content is filed under several experiments, its hours count
-- for the first alone.
SELECT application, month, trial_key, experiment, name, started_at, date_source, imported_at, store_id, ranks,
  processors, time_metric, runtime_s, time_sum_s, time_divisor, time_detail, blind_spot, setting,
  {group} AS "group", {kind} AS kind, {size} AS size,
  row_number() OVER (PARTITION BY application, content_hash ORDER BY started_at, experiment, trial_key) = 1 AS is_first
FROM trial {parameters}
WHERE :experiment = '' OR experiment = :experiment
