-- A commit waits for the disk only if its transaction has written to the log, and it then waits for all earlier ones too.
-- Any role may write a message there. This one is rolled back, so that no reader of the log gets it.
BEGIN
    PERFORM pg_catalog.pg_logical_emit_message(true, 'callpipe', '');
    RAISE SQLSTATE 'CP009';
EXCEPTION WHEN SQLSTATE 'CP009' THEN NULL;
END;
