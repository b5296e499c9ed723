-- As in `perfvault changes`: the runs of one experiment, processor count and group, in the order of their dates.
WITH valued AS (
  SELECT *, runtime_s IS NULL AS is_summed,
    coalesce(runtime_s, CASE WHEN time_detail <> 'threads' THEN time_sum_s END) AS total
  FROM run
)
SELECT application, month, trial_key, experiment, name, processors, "group", started_at, time_metric, time_detail,
  time_divisor, setting, total, min(trial_key) OVER whole_series AS series, count(*) OVER whole_series AS runs,
  CAST(row_number() OVER (PARTITION BY application, experiment, processors, "group", kind, is_summed
                          ORDER BY started_at, imported_at, store_id, trial_key) - 1 AS BIGINT) AS position
FROM valued WHERE total IS NOT NULL
WINDOW whole_series AS (PARTITION BY application, experiment, processors, "group", kind, is_summed)
