package io.github.callpipe.internal.dialect.postgresql.text;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.ReflectiveCalls;
import io.github.callpipe.internal.message.Setting;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Converts errors and notices, keeping the server's own wording. The result is the same whether an error comes from the
 * driver or from an exception handler in the server.
 */
public final class PgErrors {
    /** A guard expression fails on purpose by casting this text to a number. */
    public static final String ROUTINE_CHANGED_MARKER = "callpipe: the routine has changed";

    private PgErrors() {}

    public static Failure toFailure(SQLException error) {
        Object fields = ReflectiveCalls.call(error, "getServerErrorMessage");
        return fields == null
                ? Failure.of(error)
                : toFailure(
                        requireNonNullElse(error.getSQLState(), Failure.GENERAL_ERROR_STATE),
                        readField(fields, "getMessage"),
                        readField(fields, "getDetail"),
                        readField(fields, "getHint"));
    }

    public static Failure toFailure(
            String sqlState, @Nullable String message, @Nullable String detail, @Nullable String hint) {
        String words = Stream.of(message, detail, hint)
                .filter(part -> part != null && !part.isEmpty())
                .collect(joining("; "));
        if (sqlState.equals("22P02") && words.contains(ROUTINE_CHANGED_MARKER)) {
            return new Failure("58000", 0, "a routine has changed since the job was prepared");
        }
        boolean lacksColumns =
                sqlState.equals("0A000") && (words.contains("materialize mode") || words.contains("accept"));
        Failure failure = new Failure(sqlState, 0, words);
        return lacksColumns
                ? failure.withRemedies(List.of(
                        Setting.FIELD.set("list all columns of a function that returns record, with their types")))
                : failure;
    }

    public static String formatNotice(SQLWarning notice) {
        Object fields = ReflectiveCalls.call(notice, "getServerErrorMessage");
        return (fields == null ? "" : readField(fields, "getSeverity") + ": ")
                + toFailure(notice).message();
    }

    private static @Nullable String readField(Object fields, String getter) {
        return (String) ReflectiveCalls.call(fields, getter);
    }
}
