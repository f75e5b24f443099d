-- Adds what the last row attempted to the undone counts, if that row failed. Each array has three counts for each table.
IF failed THEN
    failed := false;
    undone := ARRAY(SELECT coalesce(so_far, 0) + after_row - before_row
        FROM ROWS FROM (pg_catalog.unnest(undone), pg_catalog.unnest({counters}), pg_catalog.unnest(counted))
            AS counts (so_far, after_row, before_row));
END IF;
