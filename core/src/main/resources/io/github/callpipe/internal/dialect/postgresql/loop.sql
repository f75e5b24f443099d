-- Makes the calls of one batch. Settings carry them in and their results out, so this needs no right of its own,
-- and works in a read-only transaction and behind a pooler. PgLoop fills in the braces and reads the items.
DECLARE
  failures bigint := pg_catalog.current_setting('callpipe.failures');
  -- An array for each argument, with an element for each turn.
  {columns}
  -- A call that took less than this cannot have met, and swallowed, an error that the batch's locks or time caused.
  patience interval := pg_catalog.current_setting('callpipe.patience');
  deadline timestamptz := pg_catalog.clock_timestamp() + LEAST(pg_catalog.current_setting('callpipe.time')::interval,
    NULLIF(pg_catalog.current_setting('statement_timeout'), '0')::interval / 4);
  looked timestamptz := pg_catalog.clock_timestamp();
  next_look timestamptz := LEAST(deadline, looked + patience / 4);
  settings text := {settings};
  leftovers text;
  -- A rollback leaves a temporary table its size, so rows that are new in one of these would not show in the leftovers.
  hollow regclass[] := '{}';
  scratch regclass;
  filled boolean;
  items text[] := '{}';
  bytes bigint := 0;
  item text;
  detail text;
  hint text;
BEGIN
  IF {suspicion} THEN
    leftovers := {leftovers};
    FOR scratch IN SELECT oid FROM pg_catalog.pg_class WHERE oid IN ({tables}) AND relkind = 'r' AND pg_catalog.pg_relation_size(oid) > 0 LOOP
      filled := false;
      IF pg_catalog.has_table_privilege(scratch, 'SELECT') THEN
        EXECUTE 'SELECT EXISTS (TABLE ' || scratch || ')' INTO filled;
      END IF;
      hollow := CASE WHEN filled THEN hollow ELSE hollow || scratch END;
    END LOOP;
  END IF;
  <<calls>>
  BEGIN
    FOR turn IN 1 .. pg_catalog.current_setting('callpipe.calls')::int LOOP
      {mark}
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
      filled := false;
      FOREACH scratch IN ARRAY hollow LOOP
        -- One that is gone, or that this role may not read, counts as filled.
        filled := pg_catalog.has_table_privilege(scratch, 'SELECT') IS NOT TRUE;
        IF NOT filled THEN
          EXECUTE 'SELECT EXISTS (TABLE ' || scratch || ')' INTO filled;
        END IF;
        EXIT WHEN filled;
      END LOOP;
      IF filled OR {settings} <> settings OR {leftovers} <> COALESCE(leftovers, '') THEN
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
