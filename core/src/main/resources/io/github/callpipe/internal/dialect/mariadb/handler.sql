-- 1643 is a SIGNAL of class 02. A handler for NOT FOUND would also catch the routine's empty SELECT INTO.
DECLARE EXIT HANDLER FOR SQLEXCEPTION, 1643 BEGIN
  GET DIAGNOSTICS n = NUMBER;
  -- The error is the last condition, but for the notes that trace it and the warning of an incomplete rollback.
  REPEAT
    GET DIAGNOSTICS CONDITION n state = RETURNED_SQLSTATE, code = MYSQL_ERRNO, message = MESSAGE_TEXT;
    SET n = n - 1;
  UNTIL n < 1 OR code NOT IN (4094, 1196) END REPEAT;
  SET item = CONCAT('!', QUOTE(state), QUOTE(code), QUOTE(message)), failures = IF(code IN ({stops}), -1, failures - 1);
  {undo}
END;
