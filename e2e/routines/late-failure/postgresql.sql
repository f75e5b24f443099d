CREATE SEQUENCE calls

CREATE TABLE t (n int)

CREATE PROCEDURE put(n int) LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO t VALUES (nextval('calls'));
  IF n = 6500 THEN RAISE 'late'; END IF;
END $$
