CREATE TABLE t (n INT)

CREATE EXCEPTION hundred 'no hundreds'

CREATE FUNCTION add_up(a INT, b INT) RETURNS INT AS BEGIN RETURN a + b; END

CREATE FUNCTION addxup(a INT, b INT, c INT) RETURNS INT AS BEGIN RETURN 0; END

CREATE PROCEDURE pay(balance DECIMAL(10,2), p_amount DECIMAL(10,2)) RETURNS ("left" DECIMAL(10,2), "paid" INT) AS
BEGIN IF (balance >= p_amount) THEN BEGIN "left" = balance - p_amount; "paid" = 1; END END

CREATE PROCEDURE put(n INT) AS BEGIN INSERT INTO t VALUES (:n); IF (MOD(n, 100) = 0) THEN EXCEPTION hundred; END

CREATE PROCEDURE upto(n INT) RETURNS ("i" INT, "sq" INT) AS
BEGIN "i" = 0; WHILE ("i" < n) DO BEGIN "i" = "i" + 1; "sq" = "i" * "i"; SUSPEND; END END
