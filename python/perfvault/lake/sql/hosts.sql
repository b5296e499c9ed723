-- A slot is the same ranks of like runs in one month, so a host is only ever compared with others that did the same
-- work. Waits are left out, since they mirror other hosts' work. The test is van Elteren's: ranks within each slot,
-- summed over the slots.
WITH placement AS (
  SELECT application, month, trial_key, host, min(rank) AS first_rank, max(rank) AS last_rank, count(*) AS threads,
    avg(working_s) AS working_s, count(*) OVER (PARTITION BY application, month, trial_key) AS hosts
  FROM activity JOIN thread USING (application, month, trial_key, thread_index)
  GROUP BY application, month, trial_key, host
), sample AS (
  SELECT application, host, ln(working_s) AS value,
    min(concat(trial_key, ' ', CAST(first_rank AS STRING))) OVER (
      PARTITION BY application, month, experiment, processors, "group", kind, first_rank, last_rank, threads) AS slot
  FROM placement JOIN run USING (application, month, trial_key)
  WHERE host IS NOT NULL AND working_s > 0 AND is_first AND (blind_spot IS NULL OR hosts = 1)
), scored AS (
  SELECT *, count(*) OVER (PARTITION BY slot) AS n,
    (rank() OVER (PARTITION BY slot ORDER BY value) + (count(*) OVER (PARTITION BY slot, value) - 1) / 2)
      / (count(*) OVER (PARTITION BY slot) + 1) - 5e-1 AS score
  FROM sample
), in_slot AS (
  SELECT application, host, slot, n, count(*) AS m, sum(score) AS score, sum(score * score) AS squares,
    median(value) AS level
  FROM scored GROUP BY application, host, slot, n
), against_others AS (
  SELECT application, host, m, score, (count(*) OVER whole_slot) - 1 AS other_hosts,
    m * (n - m) / nullif(n * (n - 1), 0) * sum(squares) OVER whole_slot AS variance,
    m * (n - m) / (2 * (n + 1)) AS highest_score,
    level - ((sum(m * level) OVER whole_slot) - m * level) / nullif(n - m, 0) AS slowdown
  FROM in_slot WINDOW whole_slot AS (PARTITION BY slot)
), in_application AS (
  -- Of two hosts alone, one is always the slower.
  SELECT host, application, CAST(sum(m) AS BIGINT) AS runs, sum(score) AS score, sum(variance) AS variance,
    sum(highest_score) AS highest_score, exp(median(slowdown)) - 1 AS slowdown
  FROM against_others WHERE other_hosts >= 2 GROUP BY host, application
), tested_in_application AS (
  -- exp(-z^2 / 2) is at least twice the normal tail, which allows for testing a host both in each application and in
  -- all. The other factor is Bonferroni's.
  SELECT *, count(*) OVER () * exp(-pow(greatest(score, 0), 2) / nullif(variance, 0) / 2) AS p_value,
    row_number() OVER (PARTITION BY host ORDER BY score / nullif(sqrt(variance), 0) DESC NULLS LAST, application) AS place
  FROM in_application
), in_all AS (
  SELECT host, count(*) AS applications, CAST(sum(runs) AS BIGINT) AS runs, median(slowdown) AS slowdown,
    count(CASE WHEN slowdown >= :min_change THEN 1 END) AS slow_applications,
    count(CASE WHEN slowdown >= :min_change AND p_value <= 1e-2 THEN 1 END) AS proven_applications,
    min(p_value) AS least_of_applications,
    count(*) OVER () * exp(-pow(greatest(sum(score), 0), 2) / nullif(sum(variance), 0) / 2) AS overall,
    count(*) OVER () * exp(-pow(sum(highest_score), 2) / nullif(sum(variance), 0) / 2) AS least_possible,
    sum(CASE WHEN place > 1 THEN score END) > 2 * sqrt(sum(CASE WHEN place > 1 THEN variance END)) AS holds_in_the_rest
  FROM tested_in_application GROUP BY host
), judged AS (
  SELECT host, CASE
      WHEN proven_applications >= 2
        OR overall <= 1e-2 AND holds_in_the_rest AND slow_applications >= 2 AND slowdown >= :min_change THEN 'slow'
      WHEN proven_applications = 1 THEN 'slow in one application'
      WHEN coalesce(least_possible, 1) > 1e-2 THEN 'too few runs'
      WHEN slowdown >= :min_change THEN 'unsure'
      ELSE 'not found slow' END AS verdict,
    slowdown, coalesce(applications, 0) AS applications, coalesce(slow_applications, 0) AS slow_applications,
    coalesce(runs, 0) AS runs, least(overall, least_of_applications, 1e0) AS p_value
  FROM (SELECT DISTINCT host FROM placement JOIN run USING (application, month, trial_key) WHERE host IS NOT NULL) seen
  LEFT JOIN in_all USING (host)
)
SELECT host, verdict, slowdown, applications, slow_applications, runs, CASE WHEN runs > 0 THEN p_value END AS p_value
FROM judged
ORDER BY CASE verdict WHEN 'slow' THEN 0 WHEN 'slow in one application' THEN 1 WHEN 'unsure' THEN 2
  WHEN 'not found slow' THEN 3 ELSE 4 END, slowdown DESC NULLS LAST, host
