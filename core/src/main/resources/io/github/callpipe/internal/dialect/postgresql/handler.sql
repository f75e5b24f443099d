EXCEPTION WHEN OTHERS OR assert_failure OR query_canceled THEN
  GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
  items := pg_catalog.array_append(items, '!' || ROW(SQLSTATE, SQLERRM, detail, hint)::text);
  bytes := bytes + pg_catalog.octet_length(SQLERRM || detail);
  failures := failures - 1;
  IF failures < 0 OR SQLSTATE IN ({faults}, {stops}) OR pg_catalog.left(SQLSTATE, 2) IN ({stops}) THEN
    -- An error that the call did not swallow needs no guessing from its time.
    EXIT calls WHEN SQLSTATE IN ({faults});
    bytes := {enough} + 1;
  END IF;
