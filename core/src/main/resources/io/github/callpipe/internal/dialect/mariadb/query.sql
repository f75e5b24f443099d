-- Reads the rows of a select inside a loop. A cursor cannot be made of dynamic SQL, but a whole block can.
-- MariaProgram fills in the braces. The variables that could hide the query's columns are declared after it.
BEGIN NOT ATOMIC
  DECLARE callpipe_rows CURSOR FOR {query}
  ;
  BEGIN
    DECLARE report, kept LONGBLOB DEFAULT '';
    DECLARE message TEXT CHARACTER SET utf8mb4;
    DECLARE code, n INT DEFAULT 0;
    {variables}
    BEGIN
      DECLARE CONTINUE HANDLER FOR SQLWARNING BEGIN
        -- Some errors have the SQLSTATE of a warning.
        IF @@error_count > 0 THEN {give up} END IF;
        GET DIAGNOSTICS CONDITION 1 code = MYSQL_ERRNO, message = MESSAGE_TEXT;
        SET report = CONCAT(report, IF(code = 1329, '', CONCAT('?', QUOTE(message))));
      END;
      OPEN callpipe_rows;
    END;
    BEGIN
      DECLARE EXIT HANDLER FOR 1329 CLOSE callpipe_rows;
      LOOP
        FETCH callpipe_rows INTO {names};
        SET n = n + 1, report = CONCAT(report, {row}), kept = CONCAT(kept{kept});
        -- A report is copied whenever it grows. A larger result is better read by a round trip of its own.
        IF report IS NULL OR LENGTH(report) > 262144 THEN {give up} END IF;
      END LOOP;
    END;
    SET @callpipe_count = n, @callpipe_report = report, @callpipe_kept = kept;
  END;
END
