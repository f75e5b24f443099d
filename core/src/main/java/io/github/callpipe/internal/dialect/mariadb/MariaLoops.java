package io.github.callpipe.internal.dialect.mariadb;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Invocation;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.LoopProgram;
import io.github.callpipe.internal.dialect.Loops;
import io.github.callpipe.internal.dialect.Scripts;
import io.github.callpipe.internal.shared.Numbers;
import io.github.callpipe.internal.sql.Command;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs a row program as the per-row SQL of a {@link MariaLoop}. */
record MariaLoops(Link link, MariaServer server, Scripts scripts) implements Loops {
    @Override
    public boolean carries(Command command) {
        return scripts.batches(command) || command.starts("CALL", "DO");
    }

    @Override
    public @Nullable String obstacle(LoopProgram.Node node) {
        if (node instanceof LoopProgram.Call call) {
            return new MariaCall(call.invocation().routine()).hasRows() ? "it has a ROW parameter" : null;
        }
        return node instanceof LoopProgram.Query query && query.writes()
                ? "only a SELECT can give rows inside MariaDB"
                : null;
    }

    /** The server returns a FLOAT with more digits than were stored. */
    @Override
    public boolean writes(Type type) {
        return type.kind() != Kind.REAL && type.kind() != Kind.ANY;
    }

    @Override
    public boolean writesAlike(Object value, Type type) {
        boolean bare = value instanceof Boolean || value instanceof Number;
        return bare == (type.kind().isNumber() || type.kind() == Kind.BOOLEAN)
                && (!(value instanceof Double number) || Numbers.isPlainEverywhere(number))
                && (!type.kind().isTemporal() || !(value instanceof String))
                && scripts.constant(value, type) != null;
    }

    @Override
    public Loop loop(LoopProgram program) {
        MariaProgram written = new MariaProgram(program);
        Routine row =
                new Routine(List.of("row"), Routine.Kind.PROCEDURE, program.parameters(), null, false, null, false);
        MariaArguments slots = new MariaArguments(row);
        MariaLoop loop = new MariaLoop(
                link,
                new Invocation(row, row.parameters(), program.hints().without(Hint.SENDS_ROWS), List.of()),
                new MariaLoop.Work(written.sql, written.schemas, report -> new Object[] {written.read(report)}));
        return (rows, limits, results) -> {
            String json = slots.json(rows);
            server.checkFits(List.of(json, written.sql), MariaServer.escapes(link));
            loop.run(json, limits, results);
        };
    }
}
