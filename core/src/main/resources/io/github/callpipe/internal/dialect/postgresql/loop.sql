-- Makes the calls of one batch. Settings carry them in and their results out, so this needs no right of its own,
-- and works in a read-only transaction and behind a pooler. PgLoop fills in the braces and reads the items.
DECLARE
  failures bigint := pg_catalog.current_setting('callpipe.failures');
  deadline timestamptz := pg_catalog.clock_timestamp() + pg_catalog.current_setting('callpipe.time')::interval;
  marks boolean := pg_catalog.current_setting('callpipe.marks');
  items text[] := '{}';
  bytes bigint := 0;
  r text[];
  item text;
  detail text;
  hint text;
BEGIN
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
      EXIT WHEN bytes > {enough} OR pg_catalog.clock_timestamp() > deadline;
    END LOOP;
  {outer handler}
  END;
  PERFORM pg_catalog.set_config('callpipe.data', pg_catalog.array_to_string(items, ';') || ';', true);
END
