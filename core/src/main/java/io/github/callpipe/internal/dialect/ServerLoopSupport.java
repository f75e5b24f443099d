package io.github.callpipe.internal.dialect;

import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.sql.SqlStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Describes how a database runs whole row programs inside the server. */
public interface ServerLoopSupport {
    /**
     * A result that an action produced.
     *
     * @param endsAction whether this is the last event of this execution of the action
     */
    record ActionEvent(int action, boolean endsAction, Consumer<CallResultHandler> report) {
        public static ActionEvent count(int action, long count) {
            return new ActionEvent(
                    action, true, callResultHandler -> callResultHandler.done(null, new Object[0], count));
        }
    }

    /**
     * Runs a batch of rows under the same contract as {@link RoutineCaller#callAll}. Each result row that it reports holds one
     * {@link ActionEvent}.
     */
    interface CompiledLoop {
        void run(List<@Nullable Object[]> slots, BatchLimits limits, CallResultHandler callResultHandler)
                throws SQLException;
    }

    /** Returns whether a script's statement can run in a server-side loop. */
    boolean supportsStatement(SqlStatement command);

    /** Returns the reason why the call or query cannot run in a server-side loop, or null if it can. */
    @Nullable
    String unsupportedReason(LoopProgram.LoopNode node);

    /** Returns whether the server can write values of this type into a statement as literals. */
    boolean canFormatLiteral(Type type);

    /** Returns whether the server formats this value exactly as {@link ScriptSupport#toSqlLiteral} does. */
    boolean formatsLiteralIdentically(Object value, Type type);

    /**
     * Returns whether the loop, when it converts between these types, fails a row for exactly the values that Callpipe
     * would reject, and passes all other values on unchanged.
     */
    default boolean castsExactly(Type from, Type to) {
        return false;
    }

    CompiledLoop compile(LoopProgram program);
}
