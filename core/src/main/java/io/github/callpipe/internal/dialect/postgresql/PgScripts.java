package io.github.callpipe.internal.dialect.postgresql;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Parameter.Direction;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.BatchSupport;
import io.github.callpipe.internal.dialect.CallResultHandler;
import io.github.callpipe.internal.dialect.CallShape;
import io.github.callpipe.internal.dialect.PrivilegeSupport;
import io.github.callpipe.internal.dialect.ScriptSupport;
import io.github.callpipe.internal.dialect.ServerLoopSupport;
import io.github.callpipe.internal.dialect.ServerNotices;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.hint.RoutineHints;
import io.github.callpipe.internal.dialect.jdbc.JdbcPrivileges;
import io.github.callpipe.internal.dialect.jdbc.JdbcScripts;
import io.github.callpipe.internal.dialect.postgresql.text.PgLiterals;
import io.github.callpipe.internal.dialect.postgresql.text.PgTextCodec;
import io.github.callpipe.internal.sql.LexicalRule;
import io.github.callpipe.internal.sql.SqlLexer;
import io.github.callpipe.internal.sql.SqlStatement;
import io.github.callpipe.internal.sql.SqlToken;
import io.github.callpipe.internal.sql.SqlTokens;
import io.github.callpipe.internal.sql.SqlVerb;
import io.github.callpipe.internal.value.ValueText;
import java.math.BigDecimal;
import java.sql.ParameterMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

final class PgScripts extends JdbcScripts {
    /** The loop treats a script as a call that returns a row for each statement except the last. */
    private static final Routine SCRIPT_AS_ROUTINE = new Routine(
            List.of("script"),
            Routine.Kind.FUNCTION,
            List.of(
                    new Parameter(1, "last", Direction.IN, Type.TEXT),
                    new Parameter(2, "earlier", Direction.IN, PgTypes.textArray(""))),
            Type.BIGINT,
            true,
            null,
            false);

    private static final String RUN_SCRIPT_SQL = """
            IF a1[turn] IS NOT NULL THEN
                FOREACH item IN ARRAY a1[turn]::text[] LOOP
                    EXECUTE item;
                    GET DIAGNOSTICS item = ROW_COUNT;
                    %s
                END LOOP;
            END IF;
            EXECUTE a0[turn];
            GET DIAGNOSTICS item = ROW_COUNT;
            item := '.' || item;""".formatted(PgBatchBlock.appendSql("item"));

    private static final String[] VERBS_THAT_RUN_ROUTINES = {
        "SELECT", "WITH", "VALUES", "TABLE", "(", "INSERT", "UPDATE", "DELETE", "MERGE", "CALL", "DO", "EXECUTE"
    };
    private static final String[] VERBS_THAT_MAY_EVALUATE = {
        "CREATE", "ALTER", "REFRESH", "EXPLAIN", "DECLARE", "FETCH", "SHOW"
    };
    private static final Pattern BEGIN_ATOMIC = Pattern.compile("(?i)\\bBEGIN\\s+ATOMIC\\b");

    private final PgLoop loop;
    private final BatchSupport batchSupport;
    private final PgCursorReader cursors;

    PgScripts(TrackedConnection link) throws SQLException {
        super(link, new PgValues(link), syntax(link));
        this.batchSupport = PgLoop.batching(link);
        this.cursors = new PgCursorReader(link, resultSetReader, batchSupport.possible());
        this.loop = new PgLoop(
                link,
                new PgCallSql(new CallShape(
                        SCRIPT_AS_ROUTINE,
                        SCRIPT_AS_ROUTINE.parameters(),
                        RoutineHints.NONE.withCallpipeHint(RoutineHint.PRINTS, "any script may send notices"),
                        List.of())),
                new PgLoop.PgPerRowSql(RUN_SCRIPT_SQL, items -> new Object[] {items.readNumber()}));
    }

    private static Set<LexicalRule> syntax(TrackedConnection link) throws SQLException {
        Set<LexicalRule> syntax = EnumSet.copyOf(PostgresDialect.SYNTAX);
        if (link.cachedForJob(
                LexicalRule.BACKSLASH_ESCAPES,
                () -> "off".equals(link.queryString("SHOW standard_conforming_strings")))) {
            syntax.add(LexicalRule.BACKSLASH_ESCAPES);
        }
        return syntax;
    }

    @Override
    public RoutineHints hints(List<SqlStatement> commands) throws SQLException {
        // An object that is being defined or dropped does not run, so such statements are left out.
        String outlines = commands.stream()
                .filter(command -> !command.startsWithAny("CREATE", "ALTER", "DROP", "COMMENT", "GRANT")
                        || command.containsPhrase("ON COMMIT"))
                .map(SqlStatement::outline)
                .collect(joining("; "));
        return new PgHints(link).of(outlines, commands.stream().anyMatch(SqlStatement::runsOtherCode));
    }

    @Override
    public boolean refusesTransaction(SqlStatement command) {
        return command.startsWithAny(
                        "VACUUM",
                        "CLUSTER",
                        "DISCARD ALL",
                        "ALTER SYSTEM",
                        "CREATE DATABASE",
                        "DROP DATABASE",
                        "CREATE TABLESPACE",
                        "DROP TABLESPACE",
                        "CREATE SUBSCRIPTION",
                        "DROP SUBSCRIPTION",
                        "REINDEX DATABASE",
                        "REINDEX SCHEMA",
                        "REINDEX SYSTEM")
                || (command.startsWithAny("CREATE", "DROP", "REINDEX", "ALTER")
                        && command.containsPhrase("CONCURRENTLY"))
                || (command.startsWithAny("ALTER TYPE") && command.containsPhrase("ADD VALUE"))
                || (command.startsWithAny("ALTER DATABASE") && command.containsPhrase("TABLESPACE"));
    }

    /**
     * Text is written without a type, so that the server infers the type from the context, as it would for a literal
     * that the user had typed there.
     */
    @Override
    public String toSqlLiteral(@Nullable Object value, Type type) {
        if (value == null) {
            return "NULL";
        }
        boolean plainNumber = value instanceof Long || value instanceof BigDecimal;
        if (plainNumber || value instanceof Boolean) {
            return "(" + ValueText.of(value) + ")";
        }
        new PgLiterals().checkValue(value, Type.TEXT);
        String text = PostgresDialect.stringLiteral(PgTextCodec.encode(value, type));
        return needsCast(type) ? "(" + text + "::" + type.sql() + ")" : text;
    }

    /** Returns whether a string literal of this type is followed by a cast to the type. */
    static boolean needsCast(Type type) {
        return type.kind() != Kind.TEXT && type.sql().startsWith("\"");
    }

    @Override
    public String sampleSqlLiteral(Type type) {
        return needsCast(type) ? "(NULL::" + type.sql() + ")" : "NULL";
    }

    @Override
    public String call(String written, Routine.Kind kind, boolean returnsSet) {
        return (kind == Routine.Kind.FUNCTION ? "SELECT * FROM " : "CALL ") + written;
    }

    @Override
    public void streamQuery(String sql, CallResultHandler callResultHandler) throws SQLException {
        CursorNameCollector found = new CursorNameCollector(callResultHandler);
        if (new SqlTokens(sql, syntax()).at(0).isAny("SELECT", "WITH", "VALUES", "TABLE", "(")) {
            cursors.readQuery(sql, found);
        } else {
            super.streamQuery(sql, found);
        }
        for (String cursor : found.names) {
            cursors.read(cursor, callResultHandler);
        }
    }

    @Override
    public void select(String sql, List<BindValue> bound, CallResultHandler callResultHandler) throws SQLException {
        trackUserStatement(sql);
        if (batchSupport.possible() && !link.connection().getAutoCommit()) {
            cursors.readWritingQuery(sql, callResultHandler);
        } else {
            super.select(sql, bound, callResultHandler);
        }
    }

    @Override
    public void selectSingleRow(String sql, List<BindValue> bound, CallResultHandler callResultHandler)
            throws SQLException {
        trackUserStatement(sql);
        try (Statement statement = link.createRawStatement()) {
            PgFormatSettings.of(link).execute(statement, sql, callResultHandler);
            resultSetReader.reportResultSet(statement.getResultSet(), callResultHandler);
        }
    }

    /** Tracks the session settings that a user's statement may change, before it runs. */
    private void trackUserStatement(String sql) throws SQLException {
        if (link.pooler() instanceof PgPooler pooler) {
            pooler.trackSettingsIn(sql);
        }
        PgCommitSimulator.trackUserStatement(link, sql);
    }

    /**
     * Forwards a result set, unless it has a cursor column. In that case it collects the cursors' names, so that their
     * rows can replace the result set.
     */
    private static final class CursorNameCollector extends CallResultHandler.NoOpResultHandler {
        private final CallResultHandler callResultHandler;
        private final List<String> names = new ArrayList<>();
        private int column;

        CursorNameCollector(CallResultHandler callResultHandler) {
            this.callResultHandler = callResultHandler;
        }

        @Override
        public void beginResultSet(List<Field> columns) {
            column = columns.stream().map(field -> field.type().kind()).toList().indexOf(Kind.CURSOR);
            if (column < 0) {
                callResultHandler.beginResultSet(columns);
            }
        }

        @Override
        public void row(@Nullable Object[] values) {
            if (column < 0) {
                callResultHandler.row(values);
            } else if (values[column] instanceof String name) {
                names.add(name);
            }
        }

        @Override
        public void notice(int call, String text) {
            callResultHandler.notice(call, text);
        }
    }

    @Override
    public List<Long> run(String sql, List<BindValue> bound, Consumer<String> notices) throws SQLException {
        trackUserStatement(sql);
        SqlLexer sqlLexer = new SqlLexer(sql, syntax());
        SqlToken verb = sqlLexer.next();
        while (verb != null && verb.kind() == SqlToken.SqlTokenKind.COMMENT) {
            verb = sqlLexer.next();
        }
        PgFormatSettings styles = PgFormatSettings.of(link);
        if (verb != null && verb.isAny("SET", "RESET") && styles.runIfSetsDateStyle(sql.substring(verb.start()))) {
            return List.of(0L);
        }
        boolean computes = verb != null
                && (verb.isAny(VERBS_THAT_RUN_ROUTINES)
                        || (verb.isAny(VERBS_THAT_MAY_EVALUATE)
                                && !link.connection().getAutoCommit()
                                && styles.wrapper().enter() != null));
        // After BEGIN ATOMIC the driver can no longer tell one statement from the next.
        if (!computes || !styles.canWrap() || BEGIN_ATOMIC.matcher(sql).find()) {
            return super.run(sql, bound, notices);
        }
        return super.run(PgFormatSettings.wrap(styles.wrapper(), sql), bound, notices);
    }

    @Override
    protected boolean isInternalResult(ResultSet rows) throws SQLException {
        ResultSetMetaData columns = rows.getMetaData();
        return columns.getColumnCount() == 1 && columns.getColumnLabel(1).equals(PgFormatSettings.WRAPPER_COLUMN_LABEL);
    }

    @Override
    protected ServerNotices collectNotices(Statement statement) throws SQLException {
        return new PgNotices(link, statement);
    }

    @Override
    public @Nullable List<Field> describeStatement(String sql) throws SQLException {
        try (PreparedStatement statement = link.connection().prepareStatement(escapeQuestionMarks(sql))) {
            ResultSetMetaData columns = describe(statement::getMetaData);
            List<Field> fields = columns == null ? List.of() : resultSetReader.columns(columns);
            return fields.isEmpty()
                            || fields.stream().anyMatch(field -> field.type().kind() == Kind.CURSOR)
                    ? null
                    : fields;
        }
    }

    /** The driver reads one question mark as a placeholder, and two as the operator. */
    private String escapeQuestionMarks(String sql) {
        StringBuilder escaped = new StringBuilder(sql);
        List<SqlToken> tokens = SqlLexer.tokenizeWithoutComments(sql, syntax());
        for (int i = tokens.size() - 1; i >= 0; i--) {
            if (tokens.get(i).is("?")) {
                escaped.insert(tokens.get(i).start(), '?');
            }
        }
        return escaped.toString();
    }

    private <T extends @Nullable Object> T describe(TrackedConnection.SqlSupplier<T> asking) throws SQLException {
        return link.pooler() instanceof PgPooler pooler
                ? pooler.runWithCleanup(() -> link.callDriver(asking))
                : link.callDriver(asking);
    }

    @Override
    public boolean infersParameterTypes() {
        return true;
    }

    /** The server's own default does not count, since it only reflects the locale in which the server was installed. */
    @Override
    public boolean declaresDayFirst() throws SQLException {
        return link.cachedForJob("day first", () -> {
            String style = link.query(
                            PostgresDialect.loadSql("overridden.sql"), row -> String.valueOf(row.getString(1)))
                    .get(1);
            return style.matches("(?i).*(DMY|German|\\bEuro).*") && !style.matches("(?i).*(MDY|YMD|US|NonEuro).*");
        });
    }

    @Override
    public List<Type> parameterTypes(List<String> pieces) throws SQLException {
        try (PreparedStatement statement = link.connection()
                .prepareStatement(pieces.stream().map(this::escapeQuestionMarks).collect(joining("?")))) {
            ParameterMetaData parameters = describe(statement::getParameterMetaData);
            PgTypes types = new PgTypes(link);
            List<Type> found = new ArrayList<>();
            for (int i = 1; i <= parameters.getParameterCount(); i++) {
                found.add(types.ofColumn(parameters.getParameterTypeName(i)));
            }
            return found;
        }
    }

    /** The value is sent as text without a type, so it gets the type that the server inferred for the placeholder. */
    @Override
    public BindValue bindValueForPlaceholder(Object value, Type place) {
        return new BindValue(PgTextCodec.encode(value, place), Type.TEXT);
    }

    @Override
    public BatchSupport batching() {
        return batchSupport;
    }

    @Override
    public ServerLoopSupport loops() {
        return new PgServerLoopSupport(link);
    }

    @Override
    public boolean canBatch(SqlStatement command) {
        return command.verb() != SqlVerb.OTHER;
    }

    @Override
    public void runAll(List<List<String>> scripts, BatchLimits limits, CallResultHandler callResultHandler)
            throws SQLException {
        for (List<String> statements : scripts) {
            for (String statement : statements) {
                trackUserStatement(statement);
            }
        }
        loop.run(scripts.stream().map(ScriptSupport::toCallArguments).toList(), limits, callResultHandler);
    }

    @Override
    public PrivilegeSupport privileges() {
        return new JdbcPrivileges(link, syntax()) {
            @Override
            public boolean hasTablePrivilege(@Nullable String user, String privilege, String table)
                    throws SQLException {
                return "t"
                        .equals(link.queryString(
                                "SELECT pg_catalog.has_table_privilege(who, c.oid, ?) AND pg_catalog.has_schema_privilege(who, c.relnamespace, 'USAGE')"
                                        + " FROM pg_catalog.pg_class c, coalesce(?::name, current_user) who WHERE c.oid = ?::text::regclass",
                                privilege,
                                user,
                                table));
            }

            @Override
            public boolean mayCall(@Nullable String user, Routine routine) throws SQLException {
                return !"f"
                        .equals(link.queryString(
                                "SELECT bool_or(pg_catalog.has_function_privilege(who, p.oid, 'EXECUTE') AND pg_catalog.has_schema_privilege(who, n.oid, 'USAGE'))"
                                        + " FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_namespace n ON n.oid = p.pronamespace, coalesce(?::name, current_user) who"
                                        + " WHERE n.nspname = ? AND p.proname = ? AND p.pronargs = ?",
                                user,
                                routine.schema(),
                                routine.name(),
                                routine.inputs().size()));
            }

            @Override
            public boolean mayCreateTables(@Nullable String user, String schema) throws SQLException {
                return "t"
                        .equals(link.queryString(
                                "SELECT pg_catalog.has_schema_privilege(coalesce(?::name, current_user), ?::text, 'CREATE')",
                                user,
                                schema));
            }

            @Override
            public List<String> schemaGrantSql(String user, String quotedSchema) {
                return List.of("GRANT USAGE ON SCHEMA " + quotedSchema + " TO " + grantee(user));
            }

            @Override
            protected String grantee(String user) {
                return quoted(user);
            }

            @Override
            public void grant(String user, List<String> privileges, String table) throws SQLException {
                link.execute(requireNonNull(link.queryString(
                        "SELECT pg_catalog.format('GRANT %s ON %s TO %I; GRANT USAGE ON SCHEMA %s TO %3$I', ?::text, oid::regclass, ?::text, relnamespace::regnamespace)"
                                + " FROM pg_catalog.pg_class WHERE oid = ?::text::regclass",
                        String.join(", ", privileges), user, table)));
            }
        };
    }
}
