-- Counts for the notes under an answer.
SELECT count(*) AS runs,
  count(CASE WHEN time_detail IS NULL THEN 1 END) AS without_time,
  count(CASE WHEN time_detail <> 'threads' THEN 1 END) AS without_threads,
  count(CASE WHEN time_detail IS NOT NULL AND NOT coalesce(size >= 1 AND size = floor(size) AND runtime_s > 0, false)
        THEN 1 END) AS without_size,
  count(CASE WHEN time_detail = 'ranks' AND blind_spot IS NULL AND ranks > 1 THEN 1 END) AS only_ranks,
  count(blind_spot) AS blind,
  count(CASE WHEN date_source = 'file' THEN 1 END) AS dated_by_file,
  count(CASE WHEN NOT is_first THEN 1 END) AS copies,
  count(w.warnings) AS warned
FROM run LEFT JOIN (
  SELECT application, month, trial_key, count(*) AS warnings FROM note WHERE severity = 'warning'
  GROUP BY application, month, trial_key) w USING (application, month, trial_key)
