-- As `perfvault imbalance`; see docs/reference/formulas.md.
WITH category AS (
  SELECT * FROM (VALUES (1, 'Computation'), (2, 'Kernel Computation'), (3, 'MPI'), (4, 'Kernel MPI'))
    AS c (number, category)
  WHERE :category IN ('all', category)
), fraction AS (
  SELECT application, month, trial_key, number, category, working_s,
    CASE number
      WHEN 1 THEN working_s / total_s
      WHEN 2 THEN working_s / nullif(total_s - startup_s, 0)
      WHEN 3 THEN communication_s / total_s
      ELSE (communication_s - startup_s) / nullif(total_s - startup_s, 0) END AS fraction
  FROM activity CROSS JOIN category
  WHERE thread_index IS NOT NULL
), balance AS (
  SELECT application, month, trial_key, number, category, count(fraction) AS threads,
    avg(fraction) AS mean, max(fraction) AS max, min(fraction) AS min,
    CASE WHEN count(fraction) = 1 THEN 0e0 ELSE stddev_samp(fraction) END AS stddev,
    CASE WHEN max(fraction) > 0 THEN avg(fraction) / max(fraction) END AS load_balance,
    CASE WHEN max(working_s) > 0 THEN avg(working_s) / max(working_s) END AS work_balance
  FROM fraction GROUP BY application, month, trial_key, number, category
)
SELECT trial_key, name AS trial, application, experiment, "group", threads, time_metric AS metric, category,
  mean, max, min, stddev, load_balance, work_balance, blind_spot
FROM balance JOIN run USING (application, month, trial_key)
ORDER BY application, experiment, "group", processors, started_at, imported_at, store_id, trial_key, number
