package io.github.callpipe.internal.loop;

import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.row.Input;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Where the value of a field comes from, at some step of a job. */
public sealed interface Origin {
    /**
     * It is known before any step has run.
     *
     * @param read gives it from a row of the input
     * @param ofInput false if it is the same for all rows
     */
    record Known(Function<Input, @Nullable Object> read, boolean ofInput) implements Origin {
        public static Known constant(@Nullable Object value) {
            return new Known(row -> value, false);
        }
    }

    /**
     * The server has it, from an earlier step. The other parts are those of {@link LoopProgram.Variable}.
     *
     * @param step which stands for its action
     * @param converted whether the field has the value as Callpipe has converted it since
     * @param keepsText whether the field is sure to be written as the same text as the value that the server has
     */
    record Given(Object step, int member, int attribute, Type type, boolean converted, boolean keepsText)
            implements Origin {
        public Given(Object step, int member, int attribute, Type type) {
            this(step, member, attribute, type, false, true);
        }

        /** @param onlyWidened whether the value has only got a wider type */
        public Given asConverted(boolean onlyWidened) {
            return new Given(step, member, attribute, type, true, keepsText && onlyWidened);
        }
    }

    /** @param why Callpipe makes it of a result, so that the server never has it */
    record Hidden(String why) implements Origin {}
}
