GET DIAGNOSTICS n = NUMBER;
-- The error is the last condition, but for the notes that trace it and the warning of an incomplete rollback.
REPEAT
  GET DIAGNOSTICS CONDITION n state = RETURNED_SQLSTATE, code = MYSQL_ERRNO, message = MESSAGE_TEXT;
  SET n = n - 1;
UNTIL n < 1 OR code NOT IN (4094, 1196) END REPEAT;
