CREATE TABLE t (n int PRIMARY KEY, parent int REFERENCES t DEFERRABLE INITIALLY DEFERRED)

-- A sequence outlives a rollback, so it can remember the last row that lost its race.
CREATE SEQUENCE raced MINVALUE 0 START 0

CREATE FUNCTION work(n int, fault text) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO t VALUES (n, CASE WHEN fault = 'AT_COMMIT' THEN -1 END);
  IF fault = 'RACE' AND n > (SELECT last_value FROM raced) THEN
    PERFORM setval('raced', n);
    RAISE deadlock_detected;
  END IF;
  IF fault = 'ERROR' THEN RAISE 'refused'; END IF;
  RETURN CASE WHEN fault = 'BAD_RESULT' THEN 100000 ELSE (SELECT count(*) FROM t) END;
END $$
