-- Makes calls that may end transactions themselves, and commits after each. No handler catches errors, so that each call
-- goes just as it would alone: an error ends the block. MariaCommittingLoop fills in the braces and reads the reports.
BEGIN NOT ATOMIC
    DECLARE calls, heads, row_keys LONGTEXT CHARACTER SET utf8mb4;
    DECLARE deadline DATETIME(6) DEFAULT SYSDATE(6) + INTERVAL ? MICROSECOND;
    DECLARE calls_before BIGINT DEFAULT ?;
    DECLARE next_entry BIGINT DEFAULT ?;
    DECLARE own_session BIGINT DEFAULT ?;
    DECLARE report, item LONGBLOB;
    DECLARE message TEXT CHARACTER SET utf8mb4;
    DECLARE counted, bytes_before, bytes_after BIGINT;
    DECLARE code, conditions, n INT;
    SET calls = ?, heads = ?, row_keys = ?;
    -- A driver that has reconnected by itself may send this block a second time.
    IF CONNECTION_ID() <> own_session THEN
        SIGNAL SQLSTATE '08006' SET MESSAGE_TEXT = 'the driver has replaced the connection';
    END IF;
    each_call: FOR r IN (SELECT * FROM JSON_TABLE(calls, '$[*]' COLUMNS (call_no FOR ORDINALITY {columns})) j
                         LIMIT 18446744073709551615) DO
        SET autocommit = 0;
        {start}
        SAVEPOINT callpipe_fence;
        -- If the call fails, these counters tell whether it has committed anything.
        SELECT GROUP_CONCAT(VARIABLE_NAME, '=', VARIABLE_VALUE), MAX(IF(VARIABLE_NAME = 'BYTES_SENT', VARIABLE_VALUE, NULL))
        INTO @callpipe_counters, bytes_before
        FROM information_schema.SESSION_STATUS
        WHERE VARIABLE_NAME LIKE 'COM!_%' ESCAPE '!' AND VARIABLE_VALUE <> '0' OR VARIABLE_NAME = 'BYTES_SENT' LIMIT 1;
        SET @callpipe_call = calls_before + r.call_no, report = '', n = 0;
        BEGIN
            {variables}
            {call};
            GET DIAGNOSTICS counted = ROW_COUNT, conditions = NUMBER;
            WHILE n < conditions DO
                SET n = n + 1;
                GET DIAGNOSTICS CONDITION n code = MYSQL_ERRNO, message = MESSAGE_TEXT;
                SET report = CONCAT(report, IF(code IN (1329, 4094), '', CONCAT('?', QUOTE(message))));
            END WHILE;
            SET item = CONCAT('=', QUOTE(GREATEST(counted, 0)) {values});
        END;
        {hold}
        {record}
        COMMIT AND NO CHAIN NO RELEASE;
        SELECT CONCAT(report, item) AS `callpipe:report`;
        IF SYSDATE(6) > deadline THEN
            LEAVE each_call;
        END IF;
    END FOR each_call;
    {end}
END
