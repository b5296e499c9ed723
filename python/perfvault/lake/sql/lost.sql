-- A run of n processors that lasts T costs n T. What it does not spend working is lost: n (max - mean) of the
-- working time to imbalance, and n times whatever else the busiest processor does. So the causes add up.
WITH processor AS (
  SELECT *, row_number() OVER (PARTITION BY application, month, trial_key ORDER BY working_s DESC, thread_index) AS place
  FROM activity
), work AS (
  SELECT application, month, trial_key, count(*) AS n, max(total_s) AS longest_s, sum(working_s) AS working_s,
    max(working_s) AS busiest_s, count(working_s) = count(*) AS is_known,
    max(CASE WHEN place = 1 THEN communication_s - startup_s END) AS communication_s,
    max(CASE WHEN place = 1 THEN startup_s END) AS startup_s,
    max(CASE WHEN place = 1 THEN idle_s END) AS idle_s,
    max(CASE WHEN place = 1 THEN overhead_s END) AS overhead_s
  FROM processor GROUP BY application, month, trial_key
), cost AS (
  SELECT *,
    CASE time_detail
      WHEN 'threads' THEN n * longest_s
      WHEN 'ranks' THEN greatest(ranks * runtime_s, longest_s)
      ELSE size * runtime_s END AS cost_s,
    -- One processor, or a profile that could not have seen a wait, would pass for perfect.
    coalesce(is_known AND blind_spot IS NULL AND CASE time_detail WHEN 'ranks' THEN ranks ELSE n END > 1, false)
      AS is_judged
  FROM run LEFT JOIN work USING (application, month, trial_key) WHERE is_first
), cause AS (
  SELECT *, CASE WHEN is_judged THEN cost_s END AS judged_s,
    CASE WHEN is_judged THEN cost_s - working_s END AS lost_s,
    CASE WHEN is_judged AND time_detail = 'threads' THEN n * busiest_s - working_s END AS imbalance_s,
    -- With sums over ranks, waiting for a slower rank cannot be told from communication.
    CASE WHEN is_judged AND time_detail = 'threads' THEN n END AS times,
    longest_s - busiest_s - communication_s - startup_s - idle_s - overhead_s AS rest_s
  FROM cost
)
SELECT application, count(*) AS runs, sum(cost_s) / 3600 AS core_hours,
  count(judged_s) AS judged_runs, sum(judged_s) / 3600 AS judged_hours,
  sum(lost_s) / 3600 AS lost_hours, sum(lost_s) / nullif(sum(judged_s), 0) AS lost_share,
  sum(imbalance_s) / 3600 AS imbalance_hours,
  sum(times * communication_s) / 3600 AS communication_hours,
  sum(times * startup_s) / 3600 AS startup_hours,
  sum(times * idle_s) / 3600 AS idle_hours,
  sum(times * overhead_s) / 3600 AS overhead_hours,
  sum(CASE WHEN times IS NULL THEN lost_s WHEN abs(rest_s) > 1e-12 * longest_s THEN times * rest_s ELSE 0 END) / 3600
    AS other_hours
FROM cause GROUP BY application
ORDER BY lost_hours DESC NULLS LAST, application
