-- Makes the calls of one batch. MariaLoop fills in the braces and reads the reports.
BEGIN NOT ATOMIC
  DECLARE calls LONGTEXT CHARACTER SET utf8mb4 DEFAULT ?;
  DECLARE failures BIGINT DEFAULT ?;
  DECLARE deadline DATETIME(6) DEFAULT SYSDATE(6) + INTERVAL ? MICROSECOND;
  DECLARE scratch BOOLEAN DEFAULT ?;
  DECLARE masked BOOLEAN DEFAULT FALSE;
  -- UTF-8, as bytes: assigning to text would count its characters each time.
  DECLARE report, item LONGBLOB DEFAULT '';
  DECLARE message TEXT CHARACTER SET utf8mb4;
  DECLARE state CHAR(5);
  DECLARE code, n INT;
  BEGIN
    -- After a call has touched an Aria table, the next can have no savepoint, and is left for another batch.
    DECLARE EXIT HANDLER FOR 1178 IF item = '' THEN RESIGNAL; END IF;
    each_call: FOR r IN (SELECT * FROM JSON_TABLE(calls, '$[*]' COLUMNS (call_no FOR ORDINALITY {columns})) j
                         LIMIT 18446744073709551615) DO
      {before}
      BEGIN
        {handler}
        BEGIN
          {variables}
          -- The count of a statement that warned, which the handler's own statements would wipe.
          DECLARE counted BIGINT;
          DECLARE CONTINUE HANDLER FOR SQLWARNING, NOT FOUND BEGIN
            SET counted = ROW_COUNT(), masked = @@error_count > 0;
            -- Some errors have the SQLSTATE of a warning, or that of an empty SELECT INTO.
            IF masked THEN
              {condition}
              SET @callpipe_error = CONCAT(QUOTE(state), QUOTE(code), QUOTE(message));
              SIGNAL SQLSTATE '45000' SET MYSQL_ERRNO = {masked};
            END IF;
            GET DIAGNOSTICS CONDITION 1 code = MYSQL_ERRNO, message = MESSAGE_TEXT;
            SET report = CONCAT(report, IF(code = 1329, '', CONCAT('?', QUOTE(message))));
          END;
          {call}
        END;
      END;
      {after}
      SET report = CONCAT(report, item);
      IF failures < 0 OR SYSDATE(6) > deadline THEN
        LEAVE each_call;
      ELSEIF LENGTH(report) > {flush} THEN
        SELECT report AS `callpipe:report`;
        SET report = '';
      END IF;
    END FOR each_call;
  END;
  SELECT report AS `callpipe:report`;
END
