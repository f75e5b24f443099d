package io.github.callpipe.internal.selftest;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.Job;
import io.github.callpipe.Session;
import io.github.callpipe.Step;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.internal.shared.Words;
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
final class Capabilities {
    /**
     * One named check.
     *
     * @param needs the names of the database objects that the check uses
     */
    record Capability(String title, List<String> needs, Runnable check) {}

    /** Signals that the database returned something other than the expected result. */
    static final class Mismatch extends RuntimeException {
        private static final long serialVersionUID = 1L;

        Mismatch(String message) {
            super(message);
        }
    }

    private final Workspace space;

    Capabilities(Workspace space) {
        this.space = space;
    }

    List<Capability> all(Kit kit) {
        Stream<Capability> shared = Stream.of(
                one("a signature is read from the catalog", this::signature, "add_up"),
                one("a function gives its value", this::value, "add_up"),
                one("a value that would be rounded is refused", this::refusedValue, "add_up"),
                one("a signature can be declared by hand", this::declared, "add_up"),
                one("INOUT and OUT parameters", this::inOut, "pay"),
                one("rows as a result", this::rows, "upto"),
                one("several result sets, with OUT values", this::sets, "two"),
                one("a routine's messages are shown", this::notices, "talk"),
                one("a script binds fields and counts rows", this::script, "t"),
                one("output into a table", this::outTable, "t", "add_up"),
                one("a failure leaves exactly the rows before it", this::failure, "t", "put"),
                one("a rejected row leaves nothing in a long transaction", () -> rejects("put"), "t", "put"),
                one("a procedure's own ROLLBACK fails its row alone", () -> rejects("undo"), "t", "undo"),
                one("a procedure that commits runs, but not dry", this::commits, "t", "keep"),
                one("a dry run keeps nothing", this::dryRun, "t", "put"),
                one("a checkpoint resumes after the last commit", this::checkpoint, "t", "put"),
                one("a call that runs past its timeout is cancelled", this::timeout, "slow"));
        return Stream.concat(
                        shared, kit.calls().stream().map(call -> one(call.title(), () -> trial(call), call.routine())))
                .toList();
    }

    private static Capability one(String title, Runnable check, String... needs) {
        return new Capability(title, List.of(needs), check);
    }

    private void signature() {
        try (Session session = space.open()) {
            Routine routine = session.catalog().findOne(space.prefix + "add_up", null);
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
                space.rows(Job.of(space.call("add_up").arg("b", 1)), column("a", " 2", null), "result"));
    }

    private void refusedValue() {
        CallpipeException failure = failure(Job.of(space.call("add_up").arg("b", 1)), column("a", "1.5"));
        expect("22", String.valueOf(failure.sqlState()).substring(0, 2));
    }

    private void declared() {
        Step call = space.call("add_up")
                .function()
                .params("x:in:integer", "y:in:integer")
                .resultType("integer")
                .arg("y", 1);
        expect(List.of("2", "3"), space.rows(Job.of(call), column("x", 1, 2), "result"));
    }

    private void inOut() {
        Job job = Job.of(space.call("pay").arg("amount", "2.25"));
        expect(List.of("8.25|1", "1.75|null"), space.rows(job, column("balance", "10.50", "1.75"), "balance", "paid"));
    }

    private void rows() {
        expect(
                List.of("2|1|1", "2|2|4", "1|1|1"),
                space.rows(Job.of(space.call("upto")), column("n", 2, 0, 1), "n", "i", "sq"));
    }

    private void sets() {
        expect(List.of("1|99", "2|99"), space.rows(Job.of(space.call("two")), column("n", 2), "i", "total"));
        expect(List.of("second|99"), space.rows(Job.of(space.call("two").resultSet(2)), column("n", 2), "s", "total"));
    }

    private void notices() {
        List<String> said = new ArrayList<>();
        space.run(
                Job.of(space.call("talk")),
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
        expect(List.of("1", "1"), space.rows(job, numbers(2), "inserted"));
        expectKept(2);
    }

    private void outTable() {
        Step call = space.call("add_up").arg("a", 1).map("b", "n").result("");
        space.run(Job.of(call).outTable(emptyTable()), numbers(3), run -> run);
        expectKept(3);
    }

    private void failure() {
        emptyTable();
        CallpipeException failure = failure(Job.of(space.call("put")), numbers(15));
        if (failure.row() != 10 || !failure.getMessage().contains("no tens")) {
            throw failure;
        }
        expectKept(9);
    }

    private void rejects(String procedure) {
        emptyTable();
        List<String> rejects = new ArrayList<>();
        space.run(
                Job.of(space.call(procedure)).commitAtEnd(),
                numbers(25),
                run -> run.rejects(Sink.of(row -> rejects.add(Workspace.text(row, "n", "error_undone", "error_message")
                        .replaceFirst("(?s)[^|]*no tens.*", "no tens")))));
        expect(List.of("10|true|no tens", "20|true|no tens"), rejects);
        expectKept(23);
    }

    private void commits() {
        emptyTable();
        Job job = Job.of(space.call("keep"));
        expect(
                CallpipeException.Code.NEEDS_ROLLBACK,
                failure(job.dryRun(), numbers(3)).code());
        expectKept(0);
        expect(List.of("1", "2", "3"), space.rows(job, numbers(3), "n"));
        expectKept(3);
    }

    private void dryRun() {
        emptyTable();
        expect(List.of("1", "2", "3"), space.rows(Job.of(space.call("put")).dryRun(), numbers(3), "n"));
        expectKept(0);
    }

    private void checkpoint() {
        emptyTable();
        Job job = Job.of(space.call("put")).commitEvery(4).checkpoint(space.checkpoint());
        List<Map<String, @Nullable Object>> rows = new ArrayList<>(numbers(15));
        CallpipeException failure = failure(job, rows);
        if (failure.row() != 10) {
            throw failure;
        }
        expectKept(8);
        rows.set(9, column("n", 99).get(0));
        space.run(job, rows, run -> run);
        space.run(job, rows, run -> run);
        expectKept(15);
    }

    /** The routine sleeps for 30 seconds. */
    private void timeout() {
        CallpipeException failure = failure(Job.of(space.call("slow")).timeout(Duration.ofSeconds(1)), column("n", 1));
        if (failure.code() != CallpipeException.Code.TIMED_OUT) {
            throw failure;
        }
    }

    private void trial(Kit.Trial trial) {
        expect(
                List.of(trial.out(), trial.out()),
                space.rows(Job.of(space.call(trial.routine())), column("v", trial.in(), trial.in()), "result"));
    }

    private String emptyTable() {
        space.execute("DELETE FROM " + space.table());
        return space.table();
    }

    private void expectKept(int rows) {
        String all = space.ask("SELECT COUNT(*) AS n FROM " + space.table());
        String different = space.ask("SELECT COUNT(DISTINCT n) AS n FROM " + space.table());
        expect(
                rows + " rows in the table, " + rows + " different",
                all + " rows in the table, " + different + " different");
    }

    private CallpipeException failure(Job job, List<Map<String, @Nullable Object>> input) {
        try {
            space.run(job, input, run -> run);
        } catch (CallpipeException e) {
            return e;
        }
        throw new Mismatch("a run that should fail went through");
    }

    private static void expect(Object wanted, Object got) {
        if (!Objects.equals(wanted, got)) {
            throw new Mismatch("expected " + wanted + ", got " + got);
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
