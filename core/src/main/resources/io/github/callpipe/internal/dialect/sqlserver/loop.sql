-- Makes the calls of one batch. SqlServerLoopSql fills in the braces, and SqlServerLoop reads the results.
-- The first error ends the loop, and is raised again unchanged. The handler only says whether it came from a call.
DECLARE @calls INT = ?, @deadline DATETIME2 = DATEADD(MILLISECOND, ?, SYSUTCDATETIME()), @mark BIGINT = ?, @entry BIGINT = ?,
    @separator NVARCHAR(MAX) = ?, @turn INT = 0, @calling INT = 0, @transaction BIGINT, @depth INT, @open INT, @violation INT,
    @count BIGINT, @report NVARCHAR(MAX), @head NVARCHAR(MAX), @key NVARCHAR(MAX){variables};
-- A table variable keeps its rows when a transaction is rolled back.
DECLARE @rows TABLE (turn INT PRIMARY KEY{columns});
INSERT INTO @rows VALUES {rows};
{before}
-- After this, an error that no handler can catch belongs to the call that has not reported yet.
SELECT 1 AS callpipe_start;
BEGIN TRY
    WHILE @turn < @calls
    BEGIN
        SET @turn = @turn + 1;
        {begin}
        SELECT @calling = 1{arguments} FROM @rows WHERE turn = @turn;
        {call};
        SELECT @count = @@ROWCOUNT, @open = @@TRANCOUNT, @calling = 0;
        IF XACT_STATE() < 0 OR @open <> @depth OR {transaction} <> @transaction
        BEGIN
            -- A commit keeps the mark, and a rollback does not. Reading the mark may begin another transaction.
            IF XACT_STATE() < 0
            BEGIN
                ROLLBACK;
                SELECT @violation = 1, @open = 0;
            END
            ELSE IF {transaction} = @transaction
                SET @violation = CASE WHEN @open > @depth THEN 2 END;
            ELSE IF NOT EXISTS (SELECT 1 FROM #callpipe WHERE xact = @mark)
                SET @violation = 3;
            IF @violation IS NOT NULL
            BEGIN
                SELECT @violation AS callpipe_violation, @open, {status};
                BREAK;
            END;
            SET @calls = @turn;
        END;
        SET @report = {report};
        {end}
        SELECT @report AS callpipe_report;
        IF SYSUTCDATETIME() > @deadline BREAK;
    END;
    {after}
END TRY
BEGIN CATCH
    SELECT @calling AS callpipe_failure, CASE WHEN XACT_STATE() > 0 THEN @@TRANCOUNT ELSE 0 END;
    THROW;
END CATCH
