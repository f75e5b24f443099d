CREATE TABLE t (n INT PRIMARY KEY)

CREATE SEQUENCE raced

-- A user variable outlives a rollback, so it can remember the last row that lost its race.
CREATE FUNCTION work(n INT, fault TEXT) RETURNS BIGINT
BEGIN
  INSERT INTO t VALUES (n);
  IF fault = 'RACE' AND n > COALESCE(@raced, 0) THEN
    SET @raced = n;
    SIGNAL SQLSTATE '40001' SET MYSQL_ERRNO = 1213;
  END IF;
  IF fault = 'ERROR' THEN SIGNAL SQLSTATE '45000'; END IF;
  RETURN IF(fault = 'BAD_RESULT', 100000, (SELECT COUNT(*) FROM t));
END
