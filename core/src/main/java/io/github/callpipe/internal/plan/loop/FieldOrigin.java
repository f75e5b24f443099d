package io.github.callpipe.internal.plan.loop;

import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.plan.row.WorkRow;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Where the value of a field comes from, at some step of a job. */
public sealed interface FieldOrigin {
    /**
     * A value that is known before any step has run.
     *
     * @param read extracts the value from an input row
     * @param variesByRow false if the value is the same for all rows
     */
    record KnownUpFront(Function<WorkRow, @Nullable Object> read, boolean variesByRow) implements FieldOrigin {
        public static KnownUpFront constant(@Nullable Object value) {
            return new KnownUpFront(row -> value, false);
        }
    }

    /**
     * A value that the server holds from an earlier step. The components not listed here are the same as in
     * {@link LoopProgram.Variable}.
     *
     * @param step the step that identifies the action
     * @param converted whether Callpipe has since converted the field's value
     * @param keepsText whether the field is certain to have the same text form as the server's value
     */
    record ServerResult(Object step, int member, int attribute, Type type, boolean converted, boolean keepsText)
            implements FieldOrigin {
        public ServerResult(Object step, int member, int attribute, Type type) {
            this(step, member, attribute, type, false, true);
        }

        /**
         * Returns this origin, marked as converted.
         *
         * @param onlyWidened whether the conversion only widened the value's type
         */
        public ServerResult asConverted(boolean onlyWidened) {
            return new ServerResult(step, member, attribute, type, true, keepsText && onlyWidened);
        }
    }

    /**
     * A value that Callpipe derives from a result, so that the server never has it.
     *
     * @param why a clause that says how the value is derived
     */
    record ClientDerived(String why) implements FieldOrigin {}
}
