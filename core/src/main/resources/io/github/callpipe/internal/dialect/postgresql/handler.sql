EXCEPTION WHEN OTHERS OR assert_failure OR query_canceled THEN
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
    item := CASE WHEN checking THEN '^' ELSE '!' END || ROW(SQLSTATE, SQLERRM, detail, hint)::text;
    bytes := bytes + pg_catalog.octet_length(item);
    calls := CASE WHEN bytes > {report limit} THEN turn ELSE calls END;
    failures := failures - 1;
    failed := true;
    IF failures < 0 OR SQLSTATE IN ({stops}) OR pg_catalog.left(SQLSTATE, 2) IN ({stops}) THEN
        items := items || parts || item;
        EXIT batch;
    END IF;
