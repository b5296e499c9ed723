-- As `perfvault scaling`; see docs/reference/formulas.md.
WITH ranked AS (
  SELECT *, count(*) OVER point AS runs,
    min(runtime_s) OVER point AS runtime_min_s, max(runtime_s) OVER point AS runtime_max_s,
    min(setting) OVER point <> max(setting) OVER point AS mixes_settings,
    row_number() OVER (PARTITION BY application, experiment, "group", size
                       ORDER BY runtime_s, processors, started_at, imported_at, store_id, trial_key) AS place
  FROM run WHERE time_detail IS NOT NULL AND runtime_s > 0 AND size >= 1 AND size = floor(size)
  WINDOW point AS (PARTITION BY application, experiment, "group", size)
), median_run AS (
  -- Of an even number, the faster middle one.
  SELECT *, min(CASE WHEN :baseline IN (0, size) THEN size END) OVER (PARTITION BY application, experiment, "group") AS b
  FROM ranked WHERE place = floor((runs + 1) / 2)
), point AS (
  SELECT *, max(CASE WHEN size = b THEN runtime_s END) OVER (PARTITION BY application, experiment, "group") AS baseline_s
  FROM median_run
), work AS (
  SELECT application, month, trial_key, count(*) AS used, avg(working_s) AS mean_s, max(working_s) AS max_s,
    max(total_s) AS longest_s
  FROM activity GROUP BY application, month, trial_key
), factors AS (
  SELECT *, runtime_s / baseline_s AS ratio,
    (1 - 1 / size) - runtime_s / baseline_s * (1 - 1 / b) AS divisor,
    time_detail = 'threads' AND (used >= size OR NOT :has_size_key) AS by_thread
  FROM point LEFT JOIN work USING (application, month, trial_key)
)
SELECT trial_key, name AS trial, application, experiment, "group", CAST(size AS BIGINT) AS processors, runs,
  time_metric AS metric, runtime_s, runtime_min_s, runtime_max_s,
  CASE WHEN NOT :weak THEN 1 / ratio END AS speedup,
  CASE WHEN NOT :weak THEN size / b END AS ideal_speedup,
  CASE WHEN :weak THEN 1 / ratio ELSE b / (size * ratio) END AS efficiency,
  CASE WHEN NOT :weak AND divisor * (size - b) > 0 THEN (ratio / b - 1 / size) / divisor END AS karp_flatt,
  CASE WHEN by_thread AND max_s > 0 THEN mean_s / max_s END AS load_balance,
  CASE WHEN by_thread THEN max_s / longest_s END AS communication_efficiency,
  CASE WHEN by_thread THEN mean_s / longest_s
       WHEN time_detail = 'ranks' AND ranks >= size THEN mean_s / ranks / greatest(longest_s / ranks, runtime_s)
  END AS parallel_efficiency,
  mixes_settings, blind_spot
FROM factors
ORDER BY application, experiment, "group", size
