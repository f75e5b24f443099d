package io.github.callpipe.internal.dialect.postgresql;

import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Invocation;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.LoopProgram;
import io.github.callpipe.internal.dialect.Loops;
import io.github.callpipe.internal.dialect.postgresql.text.PgHandover;
import io.github.callpipe.internal.sql.Command;
import io.github.callpipe.internal.sql.Verb;
import java.math.BigDecimal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs a row program as the per-row SQL of a {@link PgLoop}. */
record PgLoops(Link link) implements Loops {
    @Override
    public boolean carries(Command command) {
        // EXECUTE refuses a SELECT INTO, which creates a table.
        return (command.verb() != Verb.OTHER && !(command.starts("SELECT") && command.has("INTO")))
                || command.starts("CALL", "DO");
    }

    @Override
    public @Nullable String obstacle(LoopProgram.Node node) {
        return node instanceof LoopProgram.Query query
                ? query.columns().stream()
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
    public boolean writes(Type type) {
        return !(type instanceof Type.Money)
                && (isBare(type) || PgScripts.casts(type) || type.kind() == Kind.TEXT || type.kind() == Kind.OTHER);
    }

    static boolean isBare(Type type) {
        return type.kind() == Kind.INTEGER || type.kind() == Kind.DECIMAL || type.kind() == Kind.BOOLEAN;
    }

    @Override
    public boolean writesAlike(Object value, Type type) {
        return isBare(type) == (value instanceof Long || value instanceof BigDecimal || value instanceof Boolean);
    }

    @Override
    public boolean handsOverExactly(Type from, Type to) {
        return PgHandover.isExact(from, to);
    }

    @Override
    public Loop loop(LoopProgram program) {
        PgProgram written = new PgProgram(program);
        List<Parameter> slots = program.parameters();
        Routine row = new Routine(List.of("row"), Routine.Kind.FUNCTION, slots, Type.BIGINT, true, null, false);
        PgLoop loop = new PgLoop(
                link,
                new PgCall(new Invocation(
                        row,
                        slots,
                        program.hints().without(Hint.FREE_OF_EFFECTS).without(Hint.CONSTANT),
                        List.of())),
                new PgLoop.Work(written.sql, items -> new Object[] {written.read(items)}));
        return (rows, limits, results) -> {
            if (link.pooler() instanceof PgPooler pooler) {
                written.statements.forEach(pooler::expectSettingsOf);
            }
            for (String statement : written.statements) {
                PgRehearsal.expect(link, statement);
            }
            loop.run(rows, limits, results);
        };
    }
}
