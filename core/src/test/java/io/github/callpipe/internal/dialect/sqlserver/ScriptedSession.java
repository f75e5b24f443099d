package io.github.callpipe.internal.dialect.sqlserver;

import io.github.callpipe.testkit.tds.Answer;
import io.github.callpipe.testkit.tds.Request;
import io.github.callpipe.testkit.tds.StandIn;
import java.sql.Clob;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Answers the statements that Callpipe and the driver send, with transactions as Microsoft's manual describes them.
 * Procedures are Java. Any other SQL goes to H2, which holds the catalog and the tables.
 */
final class ScriptedSession implements StandIn.Script {
    interface Procedure {
        /** @return its status */
        int run(ScriptedSession session, List<Object> arguments) throws SQLException;
    }

    private interface Action {
        void run(Matcher match) throws SQLException;
    }

    private record Point(Savepoint data, Long mark) {}

    /** The number of an exception that only ends the batch. */
    static final int CANCELLED = -1;

    private static final Pattern MARK = Pattern.compile("@P(\\d+)");

    private final Map<Pattern, Action> statements = new LinkedHashMap<>();
    private final Map<String, Point> savepoints = new HashMap<>();
    private final Map<String, Procedure> procedures;
    private final List<Request> log;
    private final Connection data;
    private boolean implicit;
    private boolean noCount;
    private long id = 100;
    private int depth;

    /** What the temporary table holds; null if there is none. */
    private Long mark;

    private Long committedMark;
    private int status;
    private Request request;
    Answer answer;
    boolean doomed;

    /** A procedure adds the values of its OUTPUT parameters here. */
    final List<Object> outputs = new ArrayList<>();

    ScriptedSession(String url, Map<String, Procedure> procedures, List<Request> log) {
        this.procedures = procedures;
        this.log = log;
        try {
            this.data = DriverManager.getConnection(url);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
        knowTransactions();
        on("EXEC sp_unprepare \\d+", match -> {});
        on("SELECT CAST\\(SERVERPROPERTY[^;]*", match -> answer.rows(List.of(""), List.of()));
        on(
                "SELECT CASE WHEN XACT_STATE\\(\\) > 0 THEN @@TRANCOUNT ELSE 0 END AS (\\w+)",
                match -> row(match.group(1), doomed ? 0 : depth));
        on("DECLARE @callpipe_result INT[^;]*", match -> outputs.clear());
        on(
                ".*sp_tables.*",
                match -> answer.rows(
                        List.of("TABLE_QUALIFIER", "TABLE_OWNER", "TABLE_NAME", "TABLE_TYPE", "REMARKS"), List.of()));
        on("SET NOCOUNT (ON|OFF)", match -> noCount = match.group(1).equals("ON"));
        on("SELECT SCHEMA_NAME\\(\\)", match -> row("", "dbo"));
        on("SELECT @callpipe_result AS (\\w+)[^;]*", match -> {
            List<Object> values =
                    Stream.concat(Stream.of(status), outputs.stream()).toList();
            answer.rows(Collections.nCopies(values.size(), match.group(1)), List.of(values));
        });
        on("EXEC @callpipe_result = \\[dbo]\\.\\[(\\w+)][^;]*", match -> call(match.group(1)));
        on("IF OBJECT_ID\\S* IS NULL SELECT CAST\\(0 AS BIGINT\\) AS xact INTO #callpipe", match -> {
            touch();
            mark = mark == null ? 0 : mark;
        });
        on("EXEC\\('SET NOCOUNT ON; UPDATE #callpipe[^']*'\\)", match -> {
            if (mark == null) {
                throw new SQLException("Invalid object name '#callpipe'.", "", 208);
            }
            touch();
            mark = id;
        });
        on("IF OBJECT_ID\\S* IS NULL SELECT 0 AS (\\w+),.*? FROM #callpipe", match -> {
            if (mark != null) {
                touch();
            }
            answer.rows(
                    List.of(match.group(1), "", "", ""),
                    List.of(List.of(mark == null ? 0L : mark, depth > 0 ? id : ++id, depth, doomed ? -1 : 1)));
        });
        on("[^;]+", match -> sql(match.group()));
    }

    private void knowTransactions() {
        on(
                "set implicit_transactions (on|off)",
                match -> implicit = match.group(1).equals("on"));
        on("IF @@TRANCOUNT = 0 BEGIN BEGIN TRAN IF @@TRANCOUNT = 2 COMMIT TRAN END", match -> touch());
        on("IF @@TRANCOUNT > 0 ([^;]*)", match -> run(depth > 0 ? match.group(1) : ""));
        on(
                "IF CURRENT_TRANSACTION_ID\\(\\) = (\\d+) BEGIN (.*) END(?: ELSE)?(.*)",
                match -> run(match.group(depth > 0 && id == Long.parseLong(match.group(1)) ? 2 : 3)));
        on("WHILE @@TRANCOUNT > (\\d+) COMMIT", match -> {
            while (depth > Integer.parseInt(match.group(1))) {
                commit();
            }
        });
        on("RETURN.*", match -> {});
        on("BEGIN TRAN", match -> begin());
        on("COMMIT( TRAN)?", match -> commit());
        on("SAVE TRAN (\\S+?)(?=;|$)", match -> savepoints.put(match.group(1), new Point(data.setSavepoint(), mark)));
        on("ROLLBACK TRAN ([^\\s;]+)", match -> {
            Point point = savepoints.get(match.group(1));
            if (point == null) {
                throw new SQLException("No transaction or savepoint of that name was found.", "", 6401);
            }
            data.rollback(point.data());
            mark = point.mark();
        });
        on("ROLLBACK( TRAN)?", match -> rollBack());
    }

    private void on(String pattern, Action action) {
        statements.put(Pattern.compile(pattern, Pattern.DOTALL), action);
    }

    @Override
    public boolean admit(StandIn.Login login, Answer welcome) {
        boolean known = login.equals(new StandIn.Login("sa", "p@ss;w/d", "shop"));
        if (!known) {
            welcome.error(18_456, "Login failed for user '" + login.user() + "'.");
        }
        return known;
    }

    @Override
    public void answer(Request next, Answer into) {
        request = next;
        answer = into;
        log.add(next);
        boolean counted = noCount;
        try {
            if (next.transaction() != (depth > 0 ? id : 0)) {
                throw new SQLException("The server failed to resume the transaction.", "", 3971);
            }
            run(next.sql());
            if (doomed) {
                // The error that says so may come after all that the driver reads, so none is sent.
                rollBack();
            }
        } catch (SQLException e) {
            // As after THROW, the rest of the batch is not run.
            if (e.getErrorCode() != CANCELLED) {
                answer.error(e.getErrorCode(), e.getMessage());
            }
        }
        noCount = next.isPrepared() ? counted : noCount;
    }

    private void run(String batch) throws SQLException {
        String rest = batch.replaceFirst("^[\\s;]+", "");
        for (Map.Entry<Pattern, Action> statement : statements.entrySet()) {
            Matcher match = statement.getKey().matcher(rest);
            if (match.lookingAt()) {
                statement.getValue().run(match);
                run(rest.substring(match.end()));
                return;
            }
        }
    }

    private void call(String name) throws SQLException {
        int before = depth;
        status = procedures
                .get(name)
                .run(
                        this,
                        request.arguments().stream()
                                .map(Request.Argument::value)
                                .toList());
        if (depth != before) {
            answer.error(266, "Transaction count after EXECUTE indicates a mismatching number of BEGIN and COMMIT.");
        }
    }

    void row(String column, Object value) {
        answer.rows(List.of(column), List.of(List.of(value)));
    }

    void sql(String sql) throws SQLException {
        touch();
        try (PreparedStatement statement =
                data.prepareStatement(MARK.matcher(sql).replaceAll("?"))) {
            int place = 0;
            for (Matcher marks = MARK.matcher(sql); marks.find(); ) {
                statement.setObject(
                        ++place,
                        request.arguments()
                                .get(Integer.parseInt(marks.group(1)))
                                .value());
            }
            if (statement.execute()) {
                send(statement.getResultSet());
            } else if (!noCount) {
                answer.changed(statement.getUpdateCount());
            }
        }
    }

    private void send(ResultSet found) throws SQLException {
        List<String> columns = new ArrayList<>();
        for (int i = 1; i <= found.getMetaData().getColumnCount(); i++) {
            columns.add(found.getMetaData().getColumnLabel(i));
        }
        List<List<Object>> rows = new ArrayList<>();
        while (found.next()) {
            List<Object> row = new ArrayList<>();
            for (int i = 1; i <= columns.size(); i++) {
                row.add(found.getObject(i) instanceof Clob ? found.getString(i) : found.getObject(i));
            }
            rows.add(row);
        }
        answer.rows(columns, rows);
    }

    boolean isInTransaction() {
        return depth > 0;
    }

    /** Under implicit transactions, a statement that uses a table begins one. */
    private void touch() throws SQLException {
        if (implicit && depth == 0) {
            nest();
        }
    }

    void begin() throws SQLException {
        touch();
        nest();
    }

    private void nest() throws SQLException {
        if (depth++ == 0) {
            data.setAutoCommit(false);
            answer.began(++id);
        }
    }

    void commit() throws SQLException {
        if (--depth == 0) {
            committedMark = mark;
            end(true);
        }
    }

    void rollBack() throws SQLException {
        data.rollback();
        depth = 0;
        doomed = false;
        mark = committedMark;
        end(false);
    }

    private void end(boolean committed) throws SQLException {
        data.setAutoCommit(true);
        savepoints.clear();
        answer.ended(id, committed);
    }
}
