-- Makes calls until one fails or the time is up. FirebirdCaller fills in the braces.
EXECUTE BLOCK (calls INTEGER = ?, millis BIGINT = ? {parameters})
RETURNS (turn INTEGER {results})
AS
  DECLARE deadline TIMESTAMP;
  DECLARE failed BOOLEAN = FALSE;
  {variables}
BEGIN
  deadline = DATEADD(millis MILLISECOND TO CAST('NOW' AS TIMESTAMP));
  turn = 0;
  WHILE (turn < calls AND (turn = 0 OR CAST('NOW' AS TIMESTAMP) < deadline)) DO BEGIN
    {arguments}
    BEGIN
      {call};
      WHEN ANY DO failed = TRUE;
    END
    IF (failed) THEN LEAVE;
    SUSPEND;
    turn = turn + 1;
  END
END
