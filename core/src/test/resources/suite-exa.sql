CREATE TABLE t (n INT)

CREATE FUNCTION add_up(a INT, b INT) RETURN INT IS BEGIN RETURN a + b; END add_up;

CREATE SCRIPT pay(balance, p_amount) AS exit()

CREATE SCRIPT put(n) AS query([[INSERT INTO t VALUES (:n)]], {n = n}) if tonumber(tostring(n)) % 100 == 0 then error('no hundreds') end

CREATE SCRIPT upto(n) RETURNS TABLE AS
exit(query([[SELECT g AS "i", g * g AS "sq" FROM (VALUES 1, 2, 3) s (g) WHERE g <= :n ORDER BY g]], {n = n}))
