-- Makes the calls of one batch. MariaLoop fills in the braces and reads the reports.
BEGIN NOT ATOMIC
  DECLARE calls LONGTEXT CHARACTER SET utf8mb4 DEFAULT ?;
  DECLARE failures BIGINT DEFAULT ?;
  DECLARE deadline DATETIME(6) DEFAULT SYSDATE(6) + INTERVAL ? MICROSECOND;
  -- UTF-8, as bytes: assigning to text would count its characters each time.
  DECLARE report, item LONGBLOB DEFAULT '';
  DECLARE message TEXT CHARACTER SET utf8mb4;
  DECLARE state CHAR(5);
  DECLARE code, n INT;
  each_call: FOR r IN (SELECT * FROM JSON_TABLE(calls, '$[*]' COLUMNS (call_no FOR ORDINALITY {columns})) j) DO
    {before}
    BEGIN
      {handler}
      BEGIN
        {variables}
        -- The count of a statement that warned, which the handler's own statements would wipe.
        DECLARE counted BIGINT;
        DECLARE CONTINUE HANDLER FOR SQLWARNING BEGIN
          SET counted = ROW_COUNT();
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
  SELECT report AS `callpipe:report`;
END
