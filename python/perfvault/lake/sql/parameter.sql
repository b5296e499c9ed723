-- Each trial's value of a KEY: a tag, else a metadata item, else one of the trial's own columns.
SELECT application, month, trial_key,
  coalesce(g.value, m.value, CASE :key
    WHEN 'experiment' THEN t.experiment
    WHEN 'ranks' THEN CAST(t.ranks AS STRING)
    WHEN 'threads' THEN CAST(t.threads AS STRING)
    WHEN 'processors' THEN CAST(t.processors AS STRING) END) AS value
FROM trial t
LEFT JOIN (SELECT application, month, trial_key, value FROM tag WHERE key = :key) g
  USING (application, month, trial_key)
LEFT JOIN (
  SELECT application, month, trial_key,
    coalesce(min(CASE WHEN thread_index IS NULL THEN value END),
             array_join(array_sort(array_agg(DISTINCT value)), ', ')) AS value
  FROM metadata WHERE key = :key GROUP BY application, month, trial_key) m
  USING (application, month, trial_key)
