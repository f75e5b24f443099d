-- Makes the calls of one batch. Settings carry them in and their results out, so this needs no right of its own,
-- and works in a read-only transaction and behind a pooler. PgLoop fills in the braces and reads the items.
DECLARE
  failures bigint := pg_catalog.current_setting('callpipe.failures');
  marks boolean := pg_catalog.current_setting('callpipe.marks');
  -- A call that took less than this cannot have met, and swallowed, an error that the batch's locks or time caused.
  patience interval := pg_catalog.current_setting('callpipe.patience');
  deadline timestamptz := pg_catalog.clock_timestamp() + LEAST(pg_catalog.current_setting('callpipe.time')::interval,
    NULLIF(pg_catalog.current_setting('statement_timeout'), '0')::interval / 4);
  looked timestamptz := pg_catalog.clock_timestamp();
  next_look timestamptz := LEAST(deadline, looked + patience / 4);
  settings text := {settings};
  leftovers text;
  items text[] := '{}';
  bytes bigint := 0;
  r text[];
  item text;
  detail text;
  hint text;
BEGIN
  IF {suspicion} THEN
    leftovers := {leftovers};
  END IF;
  <<calls>>
  BEGIN
    FOREACH r SLICE 1 IN ARRAY pg_catalog.current_setting('callpipe.data')::text[] LOOP
      IF marks THEN
        RAISE INFO 'next call' USING ERRCODE = '{mark}';
      END IF;
      BEGIN
        {call}
      {each handler}
      END;
      -- After most calls this one test is all.
      CONTINUE WHEN NOT (bytes > {enough} OR pg_catalog.clock_timestamp() > next_look OR {suspicion});
      IF pg_catalog.clock_timestamp() > looked + patience * 0.75 THEN
        items := pg_catalog.array_append(items, '>');
        EXIT;
      END IF;
      EXIT WHEN bytes > {enough} OR pg_catalog.clock_timestamp() > deadline;
      IF {settings} <> settings OR {leftovers} <> COALESCE(leftovers, '') THEN
        items := pg_catalog.array_append(items, '~');
        EXIT;
      END IF;
      looked := pg_catalog.clock_timestamp();
      next_look := LEAST(deadline, looked + patience / 4);
    END LOOP;
  {outer handler}
  END;
  PERFORM pg_catalog.set_config('callpipe.data', pg_catalog.array_to_string(items, ';') || ';', true);
END
