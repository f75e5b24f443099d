CREATE TABLE t (at timestamptz PRIMARY KEY)

CREATE PROCEDURE put(n int) LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO t VALUES (statement_timestamp());
END $$
