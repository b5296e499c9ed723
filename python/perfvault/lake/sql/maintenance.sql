-- A series changed at the date only if the detector, which is not told the date, puts a step exactly there.
WITH sided AS (
  SELECT *, CASE WHEN started_at < :date THEN total END AS earlier, CASE WHEN started_at >= :date THEN total END AS later
  FROM series WHERE total > 0
), sides AS (
  SELECT series, application, experiment, processors, "group", count(earlier) AS runs_before, count(later) AS runs_after,
    min(CASE WHEN later IS NOT NULL THEN position END) AS first_after,
    median(earlier) AS before, median(later) AS after,
    abs(avg(ln(later)) - avg(ln(earlier))) AS gap,
    3 * sqrt(var_samp(ln(earlier)) / nullif(count(earlier), 0) + var_samp(ln(later)) / nullif(count(later), 0)) AS margin
  FROM sided GROUP BY series, application, experiment, processors, "group"
), nearest_step AS (
  SELECT series, position = first_after AS is_at_date, started_at AS changed_at, step.before AS level_before,
    step.after AS level_after, p_value, short_name, event,
    row_number() OVER (PARTITION BY series ORDER BY abs(position - first_after), position) AS place
  FROM step JOIN series USING (series, position) JOIN sides USING (series) WHERE NOT is_hidden
), label AS (
  SELECT application, month, trial_key, key, value FROM tag
  UNION ALL SELECT application, month, trial_key, key, value FROM metadata WHERE NOT is_incidental
), label_sides AS (
  SELECT series, key,
    min(CASE WHEN position < first_after THEN value END) AS old_value,
    min(CASE WHEN position >= first_after THEN value END) AS new_value
  FROM series JOIN (SELECT series, first_after FROM sides) f USING (series)
  JOIN label USING (application, month, trial_key)
  WHERE position BETWEEN first_after - 3 AND first_after + 2
  GROUP BY series, key
  HAVING count(DISTINCT position) = 6 AND count(DISTINCT value) = 2
    AND count(DISTINCT CASE WHEN position < first_after THEN value END) = 1
    AND count(DISTINCT CASE WHEN position >= first_after THEN value END) = 1
), other_changes AS (
  SELECT series, array_join(array_sort(array_agg(concat(key, ': ', old_value, ' -> ', new_value))), '; ') AS also_changed
  FROM label_sides GROUP BY series
), compared AS (
  SELECT *, least(runs_before, runs_after) >= 3 AS has_enough, exp(gap + margin) - 1 AS bound,
    p_value * count(CASE WHEN least(runs_before, runs_after) >= 3 THEN 1 END) OVER () AS chance,
    CASE WHEN is_at_date THEN level_before ELSE before END AS old_level,
    CASE WHEN is_at_date THEN level_after ELSE after END AS new_level
  FROM sides LEFT JOIN (SELECT * FROM nearest_step WHERE place = 1) n USING (series)
  LEFT JOIN other_changes USING (series)
), judged AS (
  SELECT application, experiment, processors, "group", CASE
      WHEN NOT has_enough THEN 'too few runs'
      WHEN is_at_date AND chance <= 5e-2 THEN CASE WHEN new_level > old_level THEN 'slower' ELSE 'faster' END
      WHEN NOT is_at_date AND chance <= 5e-2 THEN 'changed at another time'
      WHEN is_at_date OR bound > 1e-1 OR gap > greatest(margin, ln(1 + :min_change)) THEN 'unsure'
      ELSE 'no change found' END AS verdict,
    runs_before, runs_after, old_level AS before, new_level AS after,
    CASE WHEN has_enough THEN new_level / old_level - 1 END AS change,
    CASE WHEN has_enough THEN bound END AS bound,
    CASE WHEN chance > 1 THEN 1e0 ELSE chance END AS p_value, changed_at,
    CASE WHEN chance <= 5e-2 THEN event END AS event, CASE WHEN chance <= 5e-2 THEN short_name END AS short_name,
    also_changed, series
  FROM compared
)
SELECT * FROM judged
ORDER BY CASE verdict WHEN 'slower' THEN 0 WHEN 'faster' THEN 1 WHEN 'changed at another time' THEN 2
  WHEN 'unsure' THEN 3 WHEN 'no change found' THEN 4 ELSE 5 END, abs(change) DESC NULLS LAST, series
