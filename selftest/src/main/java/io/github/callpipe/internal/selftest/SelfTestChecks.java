package io.github.callpipe.internal.selftest;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Job;
import io.github.callpipe.Session;
import io.github.callpipe.Step;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.message.Words;
import io.github.callpipe.io.Listener;
import io.github.callpipe.io.Sink;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The checks that every dialect must pass. Many use the procedure {@code put}, which inserts its number into the table
 * {@code t} and then fails if the number is a multiple of 10.
 */
final class SelfTestChecks {
    /**
     * One named check.
     *
     * @param requiredObjects the names of the database objects that the check uses
     */
    record SelfTestCheck(String title, List<String> requiredObjects, Runnable check) {}

    /** Signals that the database returned something other than the expected result. */
    static final class UnexpectedResultException extends RuntimeException {
        private static final long serialVersionUID = 1L;

        UnexpectedResultException(String message) {
            super(message);
        }
    }

    private final SelfTestWorkspace workspace;

    SelfTestChecks(SelfTestWorkspace workspace) {
        this.workspace = workspace;
    }

    List<SelfTestCheck> all(SelfTestFixture selfTestFixture) {
        Stream<SelfTestCheck> shared = Stream.of(
                newCheck("a signature is read from the catalog", this::signature, "add_up"),
                newCheck("a function gives its value", this::value, "add_up"),
                newCheck("a value that would be rounded is refused", this::refusedValue, "add_up"),
                newCheck("a signature can be declared by hand", this::declared, "add_up"),
                newCheck("INOUT and OUT parameters", this::inOut, "pay"),
                newCheck("rows as a result", this::rows, "upto"),
                newCheck("several result sets, with OUT values", this::sets, "two"),
                newCheck("a routine's messages are shown", this::notices, "talk"),
                newCheck("a script binds fields and counts rows", this::script, "t"),
                newCheck("output into a table", this::outTable, "t", "add_up"),
                newCheck("a failure leaves exactly the rows before it", this::failure, "t", "put"),
                newCheck("a rejected row leaves nothing in a long transaction", () -> rejects("put"), "t", "put"),
                newCheck("a procedure's own ROLLBACK fails its row alone", () -> rejects("undo"), "t", "undo"),
                newCheck("a procedure that commits runs, but not dry", this::commits, "t", "keep"),
                newCheck("a dry run keeps nothing", this::dryRun, "t", "put"),
                newCheck("a checkpoint resumes after the last commit", this::checkpoint, "t", "put"),
                newCheck("a call that runs past its timeout is cancelled", this::timeout, "slow"));
        return Stream.concat(
                        shared,
                        selfTestFixture.calls().stream()
                                .map(call -> newCheck(call.title(), () -> checkTestCall(call), call.routine())))
                .toList();
    }

    private static SelfTestCheck newCheck(String title, Runnable check, String... needs) {
        return new SelfTestCheck(title, List.of(needs), check);
    }

    private void signature() {
        try (Session session = workspace.open()) {
            Routine routine = session.catalog().findOne(workspace.prefix + "add_up", null);
            expect(
                    List.of("a", "b"),
                    routine.inputs().stream()
                            .map(input -> Words.lower(input.name()))
                            .toList());
        }
    }

    private void value() {
        expect(
                List.of("3", "null"),
                workspace.runAndCollectRows(
                        Job.of(workspace.call("add_up").arg("b", 1)), column("a", " 2", null), "result"));
    }

    private void refusedValue() {
        CallpipeException failure =
                expectFailure(Job.of(workspace.call("add_up").arg("b", 1)), column("a", "1.5"));
        expect("22", String.valueOf(failure.sqlState()).substring(0, 2));
    }

    private void declared() {
        Step call = workspace
                .call("add_up")
                .function()
                .params("x:in:integer", "y:in:integer")
                .resultType("integer")
                .arg("y", 1);
        expect(List.of("2", "3"), workspace.runAndCollectRows(Job.of(call), column("x", 1, 2), "result"));
    }

    private void inOut() {
        Job job = Job.of(workspace.call("pay").arg("amount", "2.25"));
        expect(
                List.of("8.25|1", "1.75|null"),
                workspace.runAndCollectRows(job, column("balance", "10.50", "1.75"), "balance", "paid"));
    }

    private void rows() {
        expect(
                List.of("2|1|1", "2|2|4", "1|1|1"),
                workspace.runAndCollectRows(Job.of(workspace.call("upto")), column("n", 2, 0, 1), "n", "i", "sq"));
    }

    private void sets() {
        expect(
                List.of("1|99", "2|99"),
                workspace.runAndCollectRows(Job.of(workspace.call("two")), column("n", 2), "i", "total"));
        expect(
                List.of("second|99"),
                workspace.runAndCollectRows(Job.of(workspace.call("two").resultSet(2)), column("n", 2), "s", "total"));
    }

    private void notices() {
        List<String> said = new ArrayList<>();
        workspace.run(
                Job.of(workspace.call("talk")),
                column("n", 1),
                run -> run.listener(new Listener() {
                    @Override
                    public void notice(long row, String text) {
                        said.add(text.contains("hello") ? "hello" : text);
                    }
                }));
        expect(List.of("hello"), said);
    }

    private void script() {
        Job job = Job.of(
                Step.script("INSERT INTO " + emptyTable() + " VALUES (:n)").counts("inserted"));
        expect(List.of("1", "1"), workspace.runAndCollectRows(job, numbers(2), "inserted"));
        expectRowsInTable(2);
    }

    private void outTable() {
        Step call = workspace.call("add_up").arg("a", 1).map("b", "n").result("");
        workspace.run(Job.of(call).outTable(emptyTable()), numbers(3), run -> run);
        expectRowsInTable(3);
    }

    private void failure() {
        emptyTable();
        CallpipeException failure = expectFailure(Job.of(workspace.call("put")), numbers(15));
        if (failure.row() != 10 || !failure.getMessage().contains("no tens")) {
            throw failure;
        }
        expectRowsInTable(9);
    }

    private void rejects(String procedure) {
        emptyTable();
        List<String> rejects = new ArrayList<>();
        workspace.run(
                Job.of(workspace.call(procedure)).commitAtEnd(),
                numbers(25),
                run -> run.rejects(
                        Sink.of(row -> rejects.add(SelfTestWorkspace.text(row, "n", "error_undone", "error_message")
                                .replaceFirst("(?s)[^|]*no tens.*", "no tens")))));
        expect(List.of("10|true|no tens", "20|true|no tens"), rejects);
        expectRowsInTable(23);
    }

    private void commits() {
        emptyTable();
        Job job = Job.of(workspace.call("keep"));
        expect(
                CallpipeException.Code.NEEDS_ROLLBACK,
                expectFailure(job.dryRun(), numbers(3)).code());
        expectRowsInTable(0);
        expect(List.of("1", "2", "3"), workspace.runAndCollectRows(job, numbers(3), "n"));
        expectRowsInTable(3);
    }

    private void dryRun() {
        emptyTable();
        expect(
                List.of("1", "2", "3"),
                workspace.runAndCollectRows(Job.of(workspace.call("put")).dryRun(), numbers(3), "n"));
        expectRowsInTable(0);
    }

    private void checkpoint() {
        emptyTable();
        Job job = Job.of(workspace.call("put")).commitEvery(4).checkpoint(workspace.checkpointName());
        List<Map<String, @Nullable Object>> rows = new ArrayList<>(numbers(15));
        CallpipeException failure = expectFailure(job, rows);
        if (failure.row() != 10) {
            throw failure;
        }
        expectRowsInTable(8);
        rows.set(9, column("n", 99).get(0));
        workspace.run(job, rows, run -> run);
        workspace.run(job, rows, run -> run);
        expectRowsInTable(15);
    }

    /** The routine sleeps for 30 seconds. */
    private void timeout() {
        CallpipeException failure =
                expectFailure(Job.of(workspace.call("slow")).timeout(Duration.ofSeconds(1)), column("n", 1));
        if (failure.code() != CallpipeException.Code.TIMED_OUT) {
            throw failure;
        }
    }

    private void checkTestCall(SelfTestFixture.SampleCall sampleCall) {
        expect(
                List.of(sampleCall.out(), sampleCall.out()),
                workspace.runAndCollectRows(
                        Job.of(workspace.call(sampleCall.routine())),
                        column("v", sampleCall.in(), sampleCall.in()),
                        "result"));
    }

    private String emptyTable() {
        workspace.execute("DELETE FROM " + workspace.table());
        return workspace.table();
    }

    private void expectRowsInTable(int rows) {
        String all = workspace.queryFirstValue("SELECT COUNT(*) AS n FROM " + workspace.table());
        String different = workspace.queryFirstValue("SELECT COUNT(DISTINCT n) AS n FROM " + workspace.table());
        expect(
                rows + " rows in the table, " + rows + " different",
                all + " rows in the table, " + different + " different");
    }

    private CallpipeException expectFailure(Job job, List<Map<String, @Nullable Object>> input) {
        try {
            workspace.run(job, input, run -> run);
        } catch (CallpipeException e) {
            return e;
        }
        throw new UnexpectedResultException("a run that should fail went through");
    }

    private static void expect(Object wanted, Object got) {
        if (!Objects.equals(wanted, got)) {
            throw new UnexpectedResultException("expected " + wanted + ", got " + got);
        }
    }

    private static List<Map<String, @Nullable Object>> column(String field, @Nullable Object... values) {
        List<Map<String, @Nullable Object>> rows = new ArrayList<>();
        for (Object value : values) {
            rows.add(Collections.<String, @Nullable Object>singletonMap(field, value));
        }
        return rows;
    }

    private static List<Map<String, @Nullable Object>> numbers(int count) {
        return column("n", IntStream.rangeClosed(1, count).boxed().toArray());
    }
}
