package io.github.callpipe.internal.server;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.connect.Secrets;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.run.Halt;
import io.github.callpipe.internal.run.Report;
import io.github.callpipe.internal.run.Session;
import io.github.callpipe.internal.value.JsonText;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** An error, as RFC 9457 has it. */
final class HttpProblem extends RuntimeException {
    private static final long serialVersionUID = 1L;
    private static final Pattern FLAG_ADVICE = Pattern.compile("(?<=\\.)\\s(?=[^.\\n]*--[a-z])[^.\\n]*\\.$");

    final int status;
    private final transient @Nullable Halt halt;

    HttpProblem(int status, String detail) {
        this(status, detail, null);
    }

    private HttpProblem(int status, String detail, @Nullable Halt halt) {
        super(detail, null, false, false);
        this.status = status;
        this.halt = halt;
    }

    /** A last sentence that advises a flag is left out, since a request has none. */
    static HttpProblem of(Problem problem) {
        return new HttpProblem(
                problem.isRefusal() ? 400 : 503,
                FLAG_ADVICE.matcher(problem.getMessage()).replaceFirst(""));
    }

    /** Of a run that ended early. */
    static HttpProblem of(Report report, Session session) {
        Halt halt = requireNonNull(report.halt());
        Failure failure = halt.failure();
        int status;
        if (halt.isStop()) {
            status = 503;
        } else if (failure == null) {
            status = halt.isOfInput() ? 400 : 500;
        } else if (failure.sqlState().equals("57014")) {
            status = 504;
        } else if (session.link().isBroken(failure)
                || session.dialect().transactions().fault(failure) == Transactions.Fault.OF_TIMING) {
            status = 503;
        } else {
            status = failure.ofValue() ? 400 : 422;
        }
        return new HttpProblem(status, report.message().replace('\n', ' '), halt);
    }

    void send(Context context) {
        Map<String, @Nullable Object> body = new LinkedHashMap<>();
        body.put("type", "about:blank");
        body.put("title", HttpStatus.forStatus(status).getMessage());
        body.put("status", (long) status);
        body.put("detail", Secrets.hide(String.valueOf(getMessage())));
        if (halt != null && halt.row() > 0) {
            body.put("row", halt.row());
        }
        if (halt != null && halt.failure() != null) {
            body.put("sqlstate", halt.failure().sqlState());
        }
        if (status == 401) {
            context.header("WWW-Authenticate", "Bearer");
        } else if (status == 503) {
            context.header("Retry-After", "1");
        }
        try {
            HttpServer.send(context.status(status), "application/problem+json", JsonText.of(body));
        } catch (IOException e) {
            // The client has gone.
        }
    }
}
