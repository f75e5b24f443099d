# A setting for the session outlasts a commit, so each row of a dry run sees that of the row before it too.
- command: >-
    script --dry-run --batch 3
    --sql "INSERT INTO t SELECT set_config('app.last', (coalesce(nullif(current_setting('app.last', true), ''), '0')::int + 1)::text, false)::int - :n::int"
  rows: 9
  queries: {SELECT count(*) FROM t: [0]}
