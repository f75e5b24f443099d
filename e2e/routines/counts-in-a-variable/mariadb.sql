CREATE FUNCTION ticket(n int) RETURNS int
BEGIN
  SET @issued = IFNULL(@issued, 0) + 1;
  IF n = 1500 THEN SIGNAL SQLSTATE '45000'; END IF;
  RETURN @issued;
END
