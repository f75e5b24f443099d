package io.github.callpipe.internal.server;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Wording;
import io.github.callpipe.internal.message.Secrets;
import io.github.callpipe.internal.value.JsonText;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.io.IOException;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An error that is sent as an RFC 9457 problem details response. */
public final class HttpProblem extends RuntimeException {
    private static final long serialVersionUID = 1L;
    final int status;
    private final long row;
    private final @Nullable String sqlState;

    public HttpProblem(int status, String detail) {
        this(status, detail, 0, null);
    }

    private HttpProblem(int status, String detail, long row, @Nullable String sqlState) {
        super(detail, null, false, false);
        this.status = status;
        this.row = row;
        this.sqlState = sqlState;
    }

    public static HttpProblem of(CallpipeException error, Wording wording) {
        int status = switch (error.code()) {
            case INVALID_JOB, UNMATCHED_PARAMETERS, NEEDS_ROLLBACK, UNKNOWN_ROUTINE, BAD_VALUE, INPUT_FAILED -> 400;
            case PROGRESS_IN_USE, PROGRESS_MISMATCH, OVERTAKEN -> 409;
            case DATABASE_ERROR, CANNOT_UNDO, EMPTY_INPUT -> 422;
            case OUTPUT_FAILED, UNEXPECTED -> 500;
            case CANNOT_START -> isPermanentFailure(error) ? 500 : 503;
            case ROUTINE_CHANGED, CONFLICT, CONNECTION_LOST, STOPPED -> 503;
            case TIMED_OUT -> 504;
        };
        String detail = error.message().in(wording);
        boolean ran = !error.isRefused() && error.code() != CallpipeException.Code.CANNOT_START;
        return new HttpProblem(
                status, ran ? detail.replace('\n', ' ') : detail, error.row(), ran ? error.sqlState() : null);
    }

    /** SQLSTATE class 42 covers missing privileges and objects, which a retry cannot fix. */
    private static boolean isPermanentFailure(CallpipeException error) {
        return error.getCause() instanceof SQLException cause
                && String.valueOf(cause.getSQLState()).startsWith("42");
    }

    void send(Context context) {
        Map<String, @Nullable Object> body = new LinkedHashMap<>();
        body.put("type", "about:blank");
        body.put("title", HttpStatus.forStatus(status).getMessage());
        body.put("status", (long) status);
        body.put("detail", Secrets.hide(String.valueOf(getMessage())));
        if (row > 0) {
            body.put("row", row);
        }
        if (sqlState != null) {
            body.put("sqlstate", sqlState);
        }
        if (status == 401) {
            context.header("WWW-Authenticate", "Bearer");
        } else if (status == 503) {
            context.header("Retry-After", "1");
        }
        try {
            HttpServer.send(context.status(status), "application/problem+json", JsonText.of(body));
        } catch (IOException e) {
            // The client has disconnected.
        }
    }
}
