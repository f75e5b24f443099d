CREATE TABLE t (n INT)

CREATE FUNCTION add_up(a INT, b INT) RETURNS INT RETURN a + b

CREATE FUNCTION addxup(a INT, b INT, c INT) RETURNS INT RETURN 0

CREATE PROCEDURE pay(INOUT balance DECIMAL(10,2), p_amount DECIMAL(10,2), OUT paid INT)
IF balance >= p_amount THEN SET balance = balance - p_amount, paid = 1; END IF

CREATE PROCEDURE put(n INT)
BEGIN INSERT INTO t VALUES (n); IF n % 100 = 0 THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'no hundreds'; END IF; END

CREATE PROCEDURE upto(n INT) SELECT seq AS i, seq * seq AS sq FROM seq_1_to_9 WHERE seq <= n

CREATE PROCEDURE two(n INT, OUT total INT)
BEGIN SELECT seq AS i FROM seq_1_to_9 WHERE seq <= n; SELECT 'second' AS s; SET total = 99; END
