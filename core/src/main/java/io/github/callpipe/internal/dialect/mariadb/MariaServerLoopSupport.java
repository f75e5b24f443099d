package io.github.callpipe.internal.dialect.mariadb;

import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.CallShape;
import io.github.callpipe.internal.dialect.LoopProgram;
import io.github.callpipe.internal.dialect.ScriptSupport;
import io.github.callpipe.internal.dialect.ServerLoopSupport;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.sql.SqlStatement;
import io.github.callpipe.internal.value.Numbers;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs a row program as the per-row SQL of a {@link MariaLoop}. */
record MariaServerLoopSupport(TrackedConnection link, MariaServerInfo server, ScriptSupport scripts)
        implements ServerLoopSupport {
    @Override
    public boolean supportsStatement(SqlStatement command) {
        return scripts.canBatch(command) || command.startsWithAny("CALL", "DO");
    }

    @Override
    public @Nullable String unsupportedReason(LoopProgram.LoopNode node) {
        if (node instanceof LoopProgram.CallNode callNode) {
            return new MariaCallSql(callNode.invocation().routine()).hasRowParameters()
                    ? "it has a ROW parameter"
                    : null;
        }
        return node instanceof LoopProgram.QueryNode queryNode && queryNode.writes()
                ? "only a SELECT can give rows inside MariaDB"
                : null;
    }

    /** The server returns a FLOAT with more digits than were stored. */
    @Override
    public boolean canFormatLiteral(Type type) {
        return type.kind() != Kind.REAL && type.kind() != Kind.ANY;
    }

    @Override
    public boolean formatsLiteralIdentically(Object value, Type type) {
        boolean bare = value instanceof Boolean || value instanceof Number;
        return bare == (type.kind().isNumber() || type.kind() == Kind.BOOLEAN)
                && (!(value instanceof Double number) || Numbers.printsSameOnAllServers(number))
                && (!type.kind().isTemporal() || !(value instanceof String))
                && scripts.toSqlLiteral(value, type) != null;
    }

    @Override
    public CompiledLoop compile(LoopProgram program) {
        MariaLoopTranslator written = new MariaLoopTranslator(program);
        Routine row =
                new Routine(List.of("row"), Routine.Kind.PROCEDURE, program.parameters(), null, false, null, false);
        MariaJsonArguments slots = new MariaJsonArguments(row);
        MariaLoop loop = new MariaLoop(
                link,
                new CallShape(row, row.parameters(), program.hints().without(RoutineHint.SENDS_RESULT_SETS), List.of()),
                new MariaLoop.MariaPerRowSql(
                        written.sql, written.schemas, report -> new Object[] {written.readEvent(report)}));
        return (rows, limits, callResultHandler) -> {
            String json = slots.toJson(rows);
            server.checkFitsInPacket(List.of(json, written.sql), MariaServerInfo.usesClientSideEscaping(link));
            loop.run(json, limits, callResultHandler);
        };
    }
}
