-- Leaves the undone counts in a setting for PgEffectCounter, and says if a failed row may have written an unwatched table.
IF undone IS NOT NULL THEN
    PERFORM pg_catalog.set_config('callpipe.undone', pg_catalog.concat_ws(' ', pg_catalog.current_setting('callpipe.undone', true),
        (SELECT pg_catalog.string_agg(watched[i] || ' ' || pg_catalog.array_to_string(undone[3 * i - 2 : 3 * i], ' '), ' ')
        FROM pg_catalog.generate_subscripts(watched, 1) i WHERE undone[3 * i - 2 : 3 * i] <> '{0,0,0}')), true);
    PERFORM pg_catalog.set_config('callpipe.missed', 'on', true)
    FROM {tables} AND {written} AND oid <> ALL (watched);
END IF;
