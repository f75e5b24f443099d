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
import io.github.callpipe.internal.dialect.Batching;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Hints;
import io.github.callpipe.internal.dialect.Invocation;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Loops;
import io.github.callpipe.internal.dialect.Notices;
import io.github.callpipe.internal.dialect.Results;
import io.github.callpipe.internal.dialect.Rights;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.dialect.jdbc.JdbcRights;
import io.github.callpipe.internal.dialect.jdbc.JdbcScripts;
import io.github.callpipe.internal.dialect.postgresql.text.PgLiterals;
import io.github.callpipe.internal.dialect.postgresql.text.PgText;
import io.github.callpipe.internal.shared.ValueText;
import io.github.callpipe.internal.sql.Code;
import io.github.callpipe.internal.sql.Command;
import io.github.callpipe.internal.sql.Lexer;
import io.github.callpipe.internal.sql.Syntax;
import io.github.callpipe.internal.sql.Token;
import io.github.callpipe.internal.sql.Verb;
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
    private static final Routine AS_ROUTINE = new Routine(
            List.of("script"),
            Routine.Kind.FUNCTION,
            List.of(
                    new Parameter(1, "last", Direction.IN, Type.TEXT),
                    new Parameter(2, "earlier", Direction.IN, PgTypes.textArray(""))),
            Type.BIGINT,
            true,
            null,
            false);

    private static final String WORK = """
            IF a1[turn] IS NOT NULL THEN
                FOREACH item IN ARRAY a1[turn]::text[] LOOP
                    EXECUTE item;
                    GET DIAGNOSTICS item = ROW_COUNT;
                    parts := pg_catalog.array_append(parts, item);
                END LOOP;
            END IF;
            EXECUTE a0[turn];
            GET DIAGNOSTICS item = ROW_COUNT;
            item := '.' || item;""";

    private static final String[] RUN_ROUTINES = {
        "SELECT", "WITH", "VALUES", "TABLE", "(", "INSERT", "UPDATE", "DELETE", "MERGE", "CALL", "DO", "EXECUTE"
    };
    private static final String[] MAY_COMPUTE = {"CREATE", "ALTER", "REFRESH", "EXPLAIN", "DECLARE", "FETCH", "SHOW"};
    private static final Pattern ATOMIC = Pattern.compile("(?i)\\bBEGIN\\s+ATOMIC\\b");

    private final PgLoop loop;
    private final Batching batching;
    private final PgCursors cursors;

    PgScripts(Link link) throws SQLException {
        super(link, new PgValues(link), syntax(link));
        this.batching = PgLoop.batching(link);
        this.cursors = new PgCursors(link, sets, batching.possible());
        this.loop = new PgLoop(
                link,
                new PgCall(new Invocation(
                        AS_ROUTINE,
                        AS_ROUTINE.parameters(),
                        Hints.NONE.also(Hint.PRINTS, "any script may send notices"),
                        List.of())),
                new PgLoop.Work(WORK, items -> new Object[] {items.number()}));
    }

    private static Set<Syntax> syntax(Link link) throws SQLException {
        Set<Syntax> syntax = EnumSet.copyOf(PostgresDialect.SYNTAX);
        if (link.remember(
                Syntax.BACKSLASH_ESCAPES, () -> "off".equals(link.text("SHOW standard_conforming_strings")))) {
            syntax.add(Syntax.BACKSLASH_ESCAPES);
        }
        return syntax;
    }

    @Override
    public Hints hints(List<Command> commands) throws SQLException {
        // An object that is being defined or dropped does not run, so such statements are left out.
        String outlines = commands.stream()
                .filter(command ->
                        !command.starts("CREATE", "ALTER", "DROP", "COMMENT", "GRANT") || command.has("ON COMMIT"))
                .map(Command::outline)
                .collect(joining("; "));
        return new PgHints(link).of(outlines, commands.stream().anyMatch(Command::calls));
    }

    @Override
    public boolean refusesTransaction(Command command) {
        return command.starts(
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
                || (command.starts("CREATE", "DROP", "REINDEX", "ALTER") && command.has("CONCURRENTLY"))
                || (command.starts("ALTER TYPE") && command.has("ADD VALUE"))
                || (command.starts("ALTER DATABASE") && command.has("TABLESPACE"));
    }

    /**
     * Text is written without a type, so that the server infers the type from the context, as it would for a literal
     * that the user had typed there.
     */
    @Override
    public String constant(@Nullable Object value, Type type) {
        if (value == null) {
            return "NULL";
        }
        boolean plainNumber = value instanceof Long || value instanceof BigDecimal;
        if (plainNumber || value instanceof Boolean) {
            return "(" + ValueText.of(value) + ")";
        }
        new PgLiterals().check(value, Type.TEXT);
        String text = PostgresDialect.string(PgText.of(value, type));
        return casts(type) ? "(" + text + "::" + type.sql() + ")" : text;
    }

    /** Returns whether a string literal of this type is followed by a cast to the type. */
    static boolean casts(Type type) {
        return type.kind() != Kind.TEXT && type.sql().startsWith("\"");
    }

    @Override
    public String anyConstant(Type type) {
        return casts(type) ? "(NULL::" + type.sql() + ")" : "NULL";
    }

    @Override
    public String call(String written, Routine.Kind kind, boolean returnsSet) {
        return (kind == Routine.Kind.FUNCTION ? "SELECT * FROM " : "CALL ") + written;
    }

    @Override
    public void query(String sql, Results results) throws SQLException {
        CursorNames found = new CursorNames(results);
        if (new Code(sql, syntax()).at(0).isAny("SELECT", "WITH", "VALUES", "TABLE", "(")) {
            cursors.query(sql, found);
        } else {
            super.query(sql, found);
        }
        for (String cursor : found.names) {
            cursors.read(cursor, results);
        }
    }

    @Override
    public void select(String sql, List<Bound> bound, Results results) throws SQLException {
        expect(sql);
        if (batching.possible() && !link.connection().getAutoCommit()) {
            cursors.select(sql, results);
        } else {
            super.select(sql, bound, results);
        }
    }

    @Override
    public void ask(String sql, List<Bound> bound, Results results) throws SQLException {
        expect(sql);
        try (Statement statement = link.plainStatement()) {
            PgStyles.of(link).execute(statement, sql, results);
            sets.report(statement.getResultSet(), results);
        }
    }

    /** Tracks the session settings that a user's statement may change, before it runs. */
    private void expect(String sql) throws SQLException {
        if (link.pooler() instanceof PgPooler pooler) {
            pooler.expectSettingsOf(sql);
        }
        PgRehearsal.expect(link, sql);
    }

    /**
     * Forwards a result set, unless it has a cursor column. In that case it collects the cursors' names, so that their
     * rows can replace the result set.
     */
    private static final class CursorNames extends Results.Ignoring {
        private final Results results;
        private final List<String> names = new ArrayList<>();
        private int column;

        CursorNames(Results results) {
            this.results = results;
        }

        @Override
        public void set(List<Field> columns) {
            column = columns.stream().map(field -> field.type().kind()).toList().indexOf(Kind.CURSOR);
            if (column < 0) {
                results.set(columns);
            }
        }

        @Override
        public void row(@Nullable Object[] values) {
            if (column < 0) {
                results.row(values);
            } else if (values[column] instanceof String name) {
                names.add(name);
            }
        }

        @Override
        public void notice(int call, String text) {
            results.notice(call, text);
        }
    }

    @Override
    public List<Long> run(String sql, List<Bound> bound, Consumer<String> notices) throws SQLException {
        expect(sql);
        Lexer lexer = new Lexer(sql, syntax());
        Token verb = lexer.next();
        while (verb != null && verb.sort() == Token.Sort.COMMENT) {
            verb = lexer.next();
        }
        PgStyles styles = PgStyles.of(link);
        if (verb != null && verb.isAny("SET", "RESET") && styles.follow(sql.substring(verb.start()))) {
            return List.of(0L);
        }
        boolean computes = verb != null
                && (verb.isAny(RUN_ROUTINES)
                        || (verb.isAny(MAY_COMPUTE)
                                && !link.connection().getAutoCommit()
                                && styles.bracket().enter() != null));
        // After BEGIN ATOMIC the driver can no longer tell one statement from the next.
        if (!computes || !styles.canBracket() || ATOMIC.matcher(sql).find()) {
            return super.run(sql, bound, notices);
        }
        return super.run(PgStyles.around(styles.bracket(), sql), bound, notices);
    }

    @Override
    protected boolean isOwn(ResultSet rows) throws SQLException {
        ResultSetMetaData columns = rows.getMetaData();
        return columns.getColumnCount() == 1 && columns.getColumnLabel(1).equals(PgStyles.COLUMN);
    }

    @Override
    protected Notices notices(Statement statement) throws SQLException {
        return new PgNotices(link, statement);
    }

    @Override
    public @Nullable List<Field> prepare(String sql) throws SQLException {
        try (PreparedStatement statement = link.connection().prepareStatement(escaped(sql))) {
            ResultSetMetaData columns = describe(statement::getMetaData);
            List<Field> fields = columns == null ? List.of() : sets.columns(columns);
            return fields.isEmpty()
                            || fields.stream().anyMatch(field -> field.type().kind() == Kind.CURSOR)
                    ? null
                    : fields;
        }
    }

    /** The driver reads one question mark as a placeholder, and two as the operator. */
    private String escaped(String sql) {
        StringBuilder escaped = new StringBuilder(sql);
        List<Token> tokens = Lexer.code(sql, syntax());
        for (int i = tokens.size() - 1; i >= 0; i--) {
            if (tokens.get(i).is("?")) {
                escaped.insert(tokens.get(i).start(), '?');
            }
        }
        return escaped.toString();
    }

    private <T extends @Nullable Object> T describe(Link.Exchange<T> asking) throws SQLException {
        return link.pooler() instanceof PgPooler pooler ? pooler.tidily(() -> link.ask(asking)) : link.ask(asking);
    }

    @Override
    public boolean infersTypes() {
        return true;
    }

    @Override
    public List<Type> parameterTypes(List<String> pieces) throws SQLException {
        try (PreparedStatement statement = link.connection()
                .prepareStatement(pieces.stream().map(this::escaped).collect(joining("?")))) {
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
    public Bound inPlace(Object value, Type place) {
        return new Bound(PgText.of(value, place), Type.TEXT);
    }

    @Override
    public Batching batching() {
        return batching;
    }

    @Override
    public Loops loops() {
        return new PgLoops(link);
    }

    @Override
    public boolean batches(Command command) {
        return command.verb() != Verb.OTHER;
    }

    @Override
    public void runAll(List<List<String>> scripts, BatchLimits limits, Results results) throws SQLException {
        for (List<String> statements : scripts) {
for (String statement : statements) {
expect(statement);
}
}
loop.run(scripts.stream().map(Scripts::asCall).toList(), limits, results);
    }

    @Override
    public Rights rights() {
        return new JdbcRights(link, syntax()) {
            @Override
            public boolean has(@Nullable String user, String privilege, String table) throws SQLException {
                return "t"
                        .equals(link.text(
                                "SELECT pg_catalog.has_table_privilege(who, c.oid, ?) AND pg_catalog.has_schema_privilege(who, c.relnamespace, 'USAGE')"
                                        + " FROM pg_catalog.pg_class c, coalesce(?::name, current_user) who WHERE c.oid = ?::text::regclass",
                                privilege,
                                user,
                                table));
            }

            @Override
            public boolean mayCall(@Nullable String user, Routine routine) throws SQLException {
                return !"f"
                        .equals(link.text(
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
                        .equals(link.text(
                                "SELECT pg_catalog.has_schema_privilege(coalesce(?::name, current_user), ?::text, 'CREATE')",
                                user,
                                schema));
            }

            @Override
            public List<String> schemaGrants(String user, String quotedSchema) {
                return List.of("GRANT USAGE ON SCHEMA " + quotedSchema + " TO " + grantee(user));
            }

            @Override
            protected String grantee(String user) {
                return quoted(user);
            }

            @Override
            public void grant(String user, List<String> privileges, String table) throws SQLException {
                link.execute(requireNonNull(link.text(
                        "SELECT pg_catalog.format('GRANT %s ON %s TO %I; GRANT USAGE ON SCHEMA %s TO %3$I', ?::text, oid::regclass, ?::text, relnamespace::regnamespace)"
                                + " FROM pg_catalog.pg_class WHERE oid = ?::text::regclass",
                        String.join(", ", privileges), user, table)));
            }
        };
    }
}
