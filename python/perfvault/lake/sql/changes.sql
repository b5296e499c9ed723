-- As `perfvault changes`. `step` is what the detector found.
SELECT trial_key, name AS trial, application, experiment, processors, "group", started_at, before, after, change,
  CASE WHEN is_hidden THEN 'hidden' WHEN change > 0 THEN 'worse' ELSE 'better' END AS direction,
  p_value, event, short_name, event_change,
  position - lag(position, 1, 0) OVER in_order AS runs_before,
  coalesce(lead(position) OVER in_order, runs) - position AS runs_after,
  time_metric AS metric, settings > 1 AS mixes_settings, series
FROM step JOIN series USING (series, position)
JOIN (SELECT series, count(DISTINCT setting) AS settings FROM series GROUP BY series) s USING (series)
WINDOW in_order AS (PARTITION BY series ORDER BY position)
ORDER BY application, experiment, processors, "group", started_at, position
