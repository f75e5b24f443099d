DECLARE EXIT HANDLER FOR SQLEXCEPTION BEGIN
  IF NOT masked THEN
    {condition}
  END IF;
  SET item = CONCAT('!', QUOTE(state), QUOTE(code), QUOTE(message)), masked = FALSE,
    failures = IF(code IN ({numbers}) OR state IN ({states}) OR LEFT(state, 2) IN ({states}), -1, failures - 1);
  BEGIN
    -- The savepoint is gone if a deadlock has rolled the transaction back. The guard finds that out.
    DECLARE EXIT HANDLER FOR 1305 SET failures = -1;
    DECLARE EXIT HANDLER FOR 1196 SET item = CONCAT('#', item), failures = IF(scratch, failures, -1);
    {undo}
  END;
END;
