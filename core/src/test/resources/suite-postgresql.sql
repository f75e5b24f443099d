CREATE TABLE t (n int)

CREATE FUNCTION add_up(a int, b int) RETURNS int LANGUAGE sql RETURN a + b

CREATE FUNCTION addxup(a int, b int, c int) RETURNS int LANGUAGE sql RETURN 0

CREATE PROCEDURE pay(INOUT balance numeric(10,2), p_amount numeric(10,2), OUT paid int) LANGUAGE plpgsql AS $$
BEGIN IF balance >= p_amount THEN balance := balance - p_amount; paid := 1; END IF; END $$

CREATE PROCEDURE put(n int) LANGUAGE plpgsql AS $$
BEGIN INSERT INTO t VALUES (n); IF n % 100 = 0 THEN RAISE 'no hundreds' USING ERRCODE = '45000'; END IF; END $$

CREATE FUNCTION upto(n int) RETURNS TABLE (i int, sq int) LANGUAGE sql AS 'SELECT g, g * g FROM generate_series(1, n) g'

CREATE PROCEDURE two(n int, OUT a refcursor, OUT b refcursor, OUT total int) LANGUAGE plpgsql AS $$
BEGIN OPEN a FOR SELECT g AS i FROM generate_series(1, n) g; OPEN b FOR SELECT 'second' AS s; total := 99; END $$
