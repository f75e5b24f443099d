package io.github.callpipe.internal.dialect.postgresql.text;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Reflected;
import io.github.callpipe.internal.shared.Setting;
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
    public static final String CHANGED = "callpipe: the routine has changed";

    private PgErrors() {}

    public static Failure failure(SQLException error) {
        Object fields = Reflected.call(error, "getServerErrorMessage");
        return fields == null
                ? Failure.of(error)
                : failure(
                        requireNonNullElse(error.getSQLState(), Failure.GENERAL),
                        text(fields, "getMessage"),
                        text(fields, "getDetail"),
                        text(fields, "getHint"));
    }

    public static Failure failure(
            String sqlState, @Nullable String message, @Nullable String detail, @Nullable String hint) {
        String words = Stream.of(message, detail, hint)
                .filter(part -> part != null && !part.isEmpty())
                .collect(joining("; "));
        if (sqlState.equals("22P02") && words.contains(CHANGED)) {
            return new Failure("58000", 0, "a routine has changed since the job was prepared");
        }
        boolean lacksColumns =
                sqlState.equals("0A000") && (words.contains("materialize mode") || words.contains("accept"));
        Failure failure = new Failure(sqlState, 0, words);
        return lacksColumns
                ? failure.with(List.of(
                        Setting.FIELD.set("list all columns of a function that returns record, with their types")))
                : failure;
    }

    public static String notice(SQLWarning notice) {
        Object fields = Reflected.call(notice, "getServerErrorMessage");
        return (fields == null ? "" : text(fields, "getSeverity") + ": ")
                + failure(notice).message();
    }

    private static @Nullable String text(Object fields, String getter) {
        return (String) Reflected.call(fields, getter);
    }
}
