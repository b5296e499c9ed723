-- Processors' exclusive time. Functions are pooled across applications only if they lie in a library.
WITH region AS (
  SELECT application, trial_key, short_name, regexp_extract(module, '[^/]*$', 0) AS module,
    -- A run that was clocked from outside has wall times, and no sums over processors.
    processor_sum * CASE WHEN time_detail = 'run' AND time_sum_s = runtime_s THEN size ELSE 1 END / 3600 AS hours
  FROM profile JOIN run USING (application, month, trial_key)
  WHERE metric = time_metric AND time_detail IS NOT NULL AND is_first
), placed AS (
  SELECT *, CASE
      WHEN regexp_extract(module, '[.]so([.][0-9.]+)?$', 0) <> ''
        THEN concat(regexp_extract(module, '^(.*?)(-r?[0-9][0-9.]*)?[.]so([.][0-9.]+)?$', 1), '.so')
      WHEN regexp_extract(short_name, '^P?MPI_', 0) <> '' THEN '(MPI)'
      WHEN module IS NULL THEN '(not recorded)'
      ELSE '(program)' END AS library
  FROM region WHERE hours <> 0
), named AS (
  SELECT *, CASE WHEN :by = 'function' THEN short_name END AS function,
    CASE WHEN :by = 'function' AND library IN ('(program)', '(not recorded)') THEN application END AS owner
  FROM placed
), total AS (
  SELECT library, function, owner, CASE WHEN min(application) = max(application) THEN min(application) END AS application,
    count(DISTINCT application) AS applications, count(DISTINCT trial_key) AS runs, sum(hours) AS core_hours
  FROM named GROUP BY library, function, owner
)
SELECT library, function, application, applications, runs, core_hours,
  core_hours / nullif(sum(core_hours) OVER (), 0) AS share
FROM total ORDER BY core_hours DESC, library, function, owner
LIMIT :limit
