-- What the detector is given: a row for each run and function.
SELECT series, position, total, region_key, min(event) AS event, min(short_name) AS short_name,
  CASE WHEN count(exclusive_sum) = count(*) THEN sum(exclusive_sum) / greatest(coalesce(time_divisor, 1), 1) END AS value,
  CASE WHEN count(*) = 1 AND time_detail = 'threads' THEN max(exclusive_max) END AS peak,
  bool_or(activity IN ('communication', 'idle')) AS waits
FROM series s LEFT JOIN profile p
  ON p.application = s.application AND p.month = s.month AND p.trial_key = s.trial_key AND p.metric = s.time_metric
WHERE runs >= 6
GROUP BY series, position, total, region_key, time_divisor, time_detail
