package io.github.callpipe.internal.dialect.postgresql;

import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.CallShape;
import io.github.callpipe.internal.dialect.LoopProgram;
import io.github.callpipe.internal.dialect.ServerLoopSupport;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.postgresql.text.PgServerCastRules;
import io.github.callpipe.internal.sql.SqlStatement;
import io.github.callpipe.internal.sql.SqlVerb;
import java.math.BigDecimal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs a row program as the per-row SQL of a {@link PgLoop}. */
record PgServerLoopSupport(TrackedConnection link) implements ServerLoopSupport {
    @Override
    public boolean supportsStatement(SqlStatement command) {
        // EXECUTE refuses a SELECT INTO, which creates a table.
        return (command.verb() != SqlVerb.OTHER && !(command.startsWithAny("SELECT") && command.containsPhrase("INTO")))
                || command.startsWithAny("CALL", "DO");
    }

    @Override
    public @Nullable String unsupportedReason(LoopProgram.LoopNode node) {
        return node instanceof LoopProgram.QueryNode queryNode
                ? queryNode.columns().stream()
                        .filter(column -> column.type().kind() == Kind.COMPOSITE
                                || column.type().sql().isEmpty()
                                || column.type().names().base().matches("_?record"))
                        .map(column -> "its column " + column.name() + " is of type "
                                + column.type().name())
                        .findFirst()
                        .orElse(null)
                : null;
    }

    @Override
    public boolean canFormatLiteral(Type type) {
        return !(type instanceof Type.Money)
                && (isWrittenWithoutQuotes(type)
                        || PgScripts.needsCast(type)
                        || type.kind() == Kind.TEXT
                        || type.kind() == Kind.OTHER);
    }

    static boolean isWrittenWithoutQuotes(Type type) {
        return type.kind() == Kind.INTEGER || type.kind() == Kind.DECIMAL || type.kind() == Kind.BOOLEAN;
    }

    @Override
    public boolean formatsLiteralIdentically(Object value, Type type) {
        return isWrittenWithoutQuotes(type)
                == (value instanceof Long || value instanceof BigDecimal || value instanceof Boolean);
    }

    @Override
    public boolean castsExactly(Type from, Type to) {
        return PgServerCastRules.convertsExactly(from, to);
    }

    @Override
    public CompiledLoop compile(LoopProgram program) {
        PgLoopTranslator written = new PgLoopTranslator(program);
        List<Parameter> slots = program.parameters();
        Routine row = new Routine(List.of("row"), Routine.Kind.FUNCTION, slots, Type.BIGINT, true, null, false);
        PgLoop loop = new PgLoop(
                link,
                new PgCallSql(new CallShape(
                        row,
                        slots,
                        program.hints().without(RoutineHint.NO_SIDE_EFFECTS).without(RoutineHint.DETERMINISTIC),
                        List.of())),
                new PgLoop.PgPerRowSql(written.sql, items -> new Object[] {written.readEvent(items)}));
        return (rows, limits, callResultHandler) -> {
            if (link.pooler() instanceof PgPooler pooler) {
                written.userStatements.forEach(pooler::trackSettingsIn);
            }
            for (String statement : written.userStatements) {
                PgCommitSimulator.trackUserStatement(link, statement);
            }
            loop.run(rows, limits, callResultHandler);
        };
    }
}
