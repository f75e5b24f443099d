package io.github.callpipe;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.connect.Secrets;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.io.Ends;
import io.github.callpipe.internal.io.Inlet;
import io.github.callpipe.internal.job.CallSpec;
import io.github.callpipe.internal.job.Commit;
import io.github.callpipe.internal.job.FieldSpec;
import io.github.callpipe.internal.job.Job;
import io.github.callpipe.internal.job.OnError;
import io.github.callpipe.internal.job.OnStop;
import io.github.callpipe.internal.job.ParamSpec;
import io.github.callpipe.internal.job.Policy;
import io.github.callpipe.internal.job.Range;
import io.github.callpipe.internal.job.ResultSpec;
import io.github.callpipe.internal.job.RowSet;
import io.github.callpipe.internal.routine.RoutineKind;
import io.github.callpipe.internal.run.Observer;
import io.github.callpipe.internal.run.Report;
import io.github.callpipe.internal.run.Run;
import io.github.callpipe.internal.run.Session;
import io.github.callpipe.internal.run.Stop;
import io.github.callpipe.internal.value.BadValue;
import io.github.callpipe.internal.value.JavaValues;
import io.github.callpipe.internal.value.Spelling;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A routine and how to call it. Each setting does what the command's flag of that name does, and changes this object.
 * Only {@link #cancel} and {@link #abort} may be called from another thread.
 */
public final class Call {
    private final Callpipe.Opener opener;
    private final String routine;
    private final Map<String, String> map = new LinkedHashMap<>();
    private final Map<String, @Nullable Object> arg = new LinkedHashMap<>();
    private @Nullable RoutineKind kind;
    private @Nullable List<ParamSpec> params;
    private String result = ResultSpec.DEFAULT_NAME;
    private @Nullable String resultType;
    private int resultSet = 1;
    private List<String> nest = List.of();
    private @Nullable List<FieldSpec> fields;
    private boolean keepEmpty;
    private boolean unnest;
    private boolean outValuesLast;
    private Commit commit = Commit.AUTO;
    private boolean dryRun;
    private @Nullable Integer batch;
    private int retries = Policy.DEFAULT_RETRIES;
    private @Nullable Duration timeout;
    private @Nullable Long maxRejects;
    private final Map<String, String> onError = new LinkedHashMap<>();
    private @Nullable String checkpoint;
    private boolean startOver;
    private long fromRow = 1;
    private @Nullable String timeZone;
    private @Nullable Consumer<? super Row> rejects;
    private @Nullable Consumer<? super Row> noResult;
    private Consumer<String> messages = text -> {};
    private volatile Stop stop = new Stop();

    Call(Callpipe.Opener opener, String routine) {
        this.opener = opener;
        this.routine = routine;
    }

    /** Gives a parameter, by name or by position from 1, the value of this field. */
    public Call map(String parameter, String field) {
        map.put(parameter, field);
        return this;
    }

    /** Gives a parameter, by name or by position from 1, one value for all rows. */
    public Call arg(String parameter, @Nullable Object value) {
        arg.put(parameter, value);
        return this;
    }

    /** Chooses the procedure, where a function has the same name. */
    public Call procedure() {
        kind = RoutineKind.PROCEDURE;
        return this;
    }

    /** Chooses the function, where a procedure has the same name. */
    public Call function() {
        kind = RoutineKind.FUNCTION;
        return this;
    }

    /** Declares the signature by hand: each parameter as {@code NAME:DIRECTION:TYPE}. */
    public Call params(String... declarations) {
        params = refusing(() -> ParamSpec.parse(List.of(declarations)));
        return this;
    }

    /** Names the field for a scalar result. The empty name drops it. */
    public Call result(String name) {
        result = name;
        return this;
    }

    public Call resultType(String type) {
        resultType = type;
        return this;
    }

    /** Takes the rows of this result set, from 1. */
    public Call resultSet(int number) {
        resultSet = number;
        return this;
    }

    /** Gives one row per call, with each result set as a list of maps in one of these fields. */
    public Call nest(String... names) {
        nest = List.of(names);
        return this;
    }

    /** Lists the result columns to keep: each as {@code NAME} or {@code NAME:TYPE}. */
    public Call fields(String... columns) {
        fields = refusing(() -> FieldSpec.parse(List.of(columns)));
        return this;
    }

    public Call keepEmpty() {
        keepEmpty = true;
        return this;
    }

    public Call unnest() {
        unnest = true;
        return this;
    }

    public Call outValuesLast() {
        outValuesLast = true;
        return this;
    }

    public Call commitEvery(long rows) {
        commit = refusing(() -> Commit.every(rows));
        return this;
    }

    public Call commitAtEnd() {
        commit = Commit.END;
        return this;
    }

    public Call dryRun() {
        dryRun = true;
        return this;
    }

    public Call batch(int calls) {
        batch = calls;
        return this;
    }

    public Call retries(int times) {
        retries = times;
        return this;
    }

    public Call timeout(Duration eachCall) {
        timeout = eachCall;
        return this;
    }

    /** Takes failing rows, with the {@code error_…} fields, so that the run goes on. */
    public Call rejects(Consumer<? super Row> consumer) {
        rejects = consumer;
        return this;
    }

    public Call maxRejects(long most) {
        maxRejects = most;
        return this;
    }

    /**
     * Says what an error does.
     *
     * @param code an SQLSTATE, its class, or the database's own number; the narrowest wins
     * @param action {@code reject}, {@code retry} or {@code stop}
     */
    public Call onError(String code, String action) {
        onError.put(code, action);
        return this;
    }

    /** Takes the input row of each call that gave nothing back. */
    public Call noResult(Consumer<? super Row> consumer) {
        noResult = consumer;
        return this;
    }

    /** Records progress under this name. Only {@link #run(Iterable)} takes one: a consumer cannot be served exactly once. */
    public Call checkpoint(String name) {
        checkpoint = name;
        return this;
    }

    public Call startOver() {
        startOver = true;
        return this;
    }

    /** Passes over the input before this row. The first row is 1. */
    public Call fromRow(long row) {
        fromRow = row;
        return this;
    }

    public Call timeZone(String zone) {
        timeZone = zone;
        return this;
    }

    /** Takes Callpipe's notes and the server's notices. */
    public Call messages(Consumer<String> consumer) {
        messages = consumer;
        return this;
    }

    /** Calls the routine once, with the values of {@link #arg}. */
    public List<Row> once() {
        List<Row> output = new ArrayList<>();
        execute(new Inlet.None(), output::add);
        return output;
    }

    /** Calls the routine for each row, and collects the output. After a failure that is lost: to keep it, use a consumer. */
    public List<Row> list(Iterable<? extends Map<String, ?>> rows) {
        List<Row> output = new ArrayList<>();
        run(rows, output::add);
        return output;
    }

    /** Calls the routine for each row, and hands over each output row once its work is committed. */
    public Summary run(Iterable<? extends Map<String, ?>> rows, Consumer<? super Row> output) {
        return execute(new Inlet.Rows(new MapSource(rows)), output);
    }

    /** Calls the routine for each row, and drops the output. */
    public Summary run(Iterable<? extends Map<String, ?>> rows) {
        return execute(new Inlet.Rows(new MapSource(rows)), null);
    }

    /** Stops the run that is going on: cancels its statement, waits for it, and undoes what is not committed. */
    public void cancel() {
        if (!stop.isRequested()) {
            stop.request();
        }
    }

    /** Stops the run that is going on by dropping its connection. */
    public void abort() {
        stop.request();
        stop.request();
    }

    private Summary execute(Inlet source, @Nullable Consumer<? super Row> output) {
        Stop ofThisRun = new Stop();
        stop = ofThisRun;
        Observer observer = new Observer() {
            @Override
            public void note(String text) {
                messages.accept(text);
            }

            @Override
            public void notice(long row, String text) {
                messages.accept(row == 0 ? text : "row " + row + ": " + text);
            }
        };
        Ends ends = new Ends(source, ConsumerSink.of(output), ConsumerSink.of(rejects), ConsumerSink.of(noResult));
        Report report = refusing(() -> {
            Job job = job();
            try (Session session = opener.open(timeZone, observer)) {
                return Run.execute(job, session, ends, observer, ofThisRun);
            } catch (SQLException e) {
                throw Problem.failed(
                        "Cannot connect: " + Secrets.hide(Failure.of(e).describe()), e);
            }
        });
        if (report.halt() != null) {
            throw new CallpipeException(report, false, report.halt().getCause());
        }
        return new Summary(report.tally());
    }

    private Job job() {
        Map<String, @Nullable Object> constants = new LinkedHashMap<>();
        try {
            arg.forEach((parameter, value) -> constants.put(parameter, JavaValues.of(value)));
        } catch (BadValue e) {
            throw Problem.refused("An argument cannot be sent: " + e.getMessage() + ".");
        }
        ResultSpec results =
                new ResultSpec(result, resultType, resultSet, nest, fields, keepEmpty, unnest, outValuesLast);
        return new Job(
                List.of(new Job.Named(
                        routine,
                        new CallSpec(routine, kind, Map.copyOf(map), constants, Map.of(), true, params, results))),
                Map.of(),
                new Policy(
                        commit,
                        dryRun,
                        batch,
                        retries,
                        timeout,
                        maxRejects,
                        OnError.parse(onError),
                        OnStop.CANCEL,
                        checkpoint,
                        startOver,
                        1,
                        null),
                new Range(fromRow, Long.MAX_VALUE, RowSet.NONE),
                false,
                Spelling.UNSAID,
                null);
    }

    private static <T> T refusing(Supplier<T> work) {
        try {
            return work.get();
        } catch (Problem e) {
            throw new CallpipeException(Report.of(e), e.isRefusal(), e.getCause());
        }
    }
}
