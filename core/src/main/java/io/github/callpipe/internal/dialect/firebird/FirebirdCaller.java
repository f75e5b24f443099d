package io.github.callpipe.internal.dialect.firebird;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.Batching;
import io.github.callpipe.internal.dialect.Caller;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.Hint;
import io.github.callpipe.internal.dialect.Invocation;
import io.github.callpipe.internal.dialect.Link;
import io.github.callpipe.internal.dialect.Results;
import io.github.callpipe.internal.dialect.Transactions;
import io.github.callpipe.internal.dialect.jdbc.CallText;
import io.github.callpipe.internal.dialect.jdbc.Cell;
import io.github.callpipe.internal.shared.Quotes;
import io.github.callpipe.internal.shared.Resources;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes many calls in one round trip with an EXECUTE BLOCK, which has parameters for each call and returns a row for
 * each call. Firebird 3 does not give an error's message to an exception handler. So the block stops at a failing call,
 * and that call is then repeated alone.
 */
final class FirebirdCaller implements Caller {
    private static final int MOST_CALLS = 250;

    /**
     * Firebird limits a message to 64 KiB. A statement's parameters must fit in one message, and so must a result row.
     */
    private static final int MESSAGE_BYTES = 60_000;

    private static final int CHARACTER_BYTES = 4;
    private static final int OTHER_BYTES = 24;

    private final Link link;
    private final Invocation invocation;
    private final Routine routine;
    private final Caller single;
    private final FirebirdValues values = new FirebirdValues();
    private final List<Type> given;

    /** The block has parameters for this many calls. */
    private final int places;

    private @Nullable PreparedStatement block;

    FirebirdCaller(Link link, Invocation invocation, Caller single) {
        this.link = link;
        this.invocation = invocation;
        this.routine = invocation.routine();
        this.single = single;
        this.given = Stream.concat(
                        Stream.ofNullable(routine.returns()),
                        routine.outValues().stream().map(Parameter::type))
                .toList();
        this.places = (int) Math.min(
                MOST_CALLS,
                MESSAGE_BYTES / Math.max(1, bytes(invocation.sent().stream().map(Parameter::type))));
    }

    /**
     * Estimates the bytes that values of these types take in a message. A type that cannot be put in a message, such as
     * a blob, counts as a whole message.
     */
    private static long bytes(Stream<Type> types) {
        return types.mapToLong(type -> type.kind() == Kind.TEXT || type.kind() == Kind.BINARY
                        ? (type.size() == Type.OPEN || type.size() * CHARACTER_BYTES > Short.MAX_VALUE - OTHER_BYTES
                                ? MESSAGE_BYTES
                                : OTHER_BYTES + (long) CHARACTER_BYTES * type.size())
                        : type.kind() == Kind.OTHER
                                        || (type.kind() == Kind.DECIMAL
                                                && (type.size() == Type.OPEN || type.size() > 18))
                                ? MESSAGE_BYTES
                                : OTHER_BYTES)
                .sum();
    }

    @Override
    public void call(@Nullable Object[] arguments, Results results) throws SQLException {
        single.call(arguments, results);
    }

    @Override
    public Batching batching() {
        String bound = invocation.hints().first(Hint.NEEDS_OWN_TRANSACTION);
        if (routine.returnsSet() || routine.declared() || bound != null) {
            return Batching.impossible(
                    bound != null
                            ? bound
                            : routine.declared()
                                    ? "its signature is not the catalog's"
                                    : "on Firebird a procedure that gives rows cannot share a round trip");
        }
        return places > 1 && bytes(given.stream()) < MESSAGE_BYTES
                ? Batching.POSSIBLE
                : Batching.impossible("its parameters are blobs, or too wide to share a round trip");
    }

    @Override
    public void callAll(List<@Nullable Object[]> arguments, BatchLimits limits, Results results) throws SQLException {
        long deadline = link.clock().nanoTime() + TimeUnit.MILLISECONDS.toNanos(limits.millis());
        long failures = limits.failures();
        int next = 0;
        do {
            List<@Nullable Object[]> calls = arguments.subList(next, Math.min(arguments.size(), next + places));
            int made = run(calls, Math.max(0, deadline - link.clock().nanoTime()), results);
            next += made;
            if (made < calls.size() && (made == 0 || link.clock().nanoTime() < deadline)) {
                Failure failure = alone(arguments.get(next++), results);
                if (failure != null && (failures-- == 0 || !mayPassOver(failure, limits))) {
                    return;
                }
            }
        } while (next < arguments.size() && link.clock().nanoTime() < deadline);
    }

    private static boolean mayPassOver(Failure failure, BatchLimits limits) {
        FirebirdTransactions rules = new FirebirdTransactions();
        return rules.fault(failure) == Transactions.Fault.OF_ROW
                && !rules.isOfJob(failure)
                && limits.stops().stream()
                        .noneMatch(code -> failure.sqlState().startsWith(code)
                                || code.equals(Integer.toString(failure.vendorCode())));
    }

    /**
     * Makes one call, and returns its failure, or null if it succeeded. No savepoint is needed, because Firebird rolls
     * back a failed statement as a whole.
     */
    private @Nullable Failure alone(@Nullable Object[] arguments, Results results) throws SQLException {
        try {
            single.call(arguments, results);
            return null;
        } catch (SQLException e) {
            Failure failure = new FirebirdTransactions().failure(e);
            if (link.isBroken(failure)) {
                throw e;
            }
            results.failed(failure);
            return failure;
        }
    }

    /** Runs the calls in the block, and returns how many of them succeeded. */
    private int run(List<@Nullable Object[]> calls, long nanos, Results results) throws SQLException {
        if (block == null) {
            block = link.keep(link.connection().prepareStatement(sql()));
            block.setFetchSize(places + 1);
        }
        block.setInt(1, calls.size());
        block.setLong(2, TimeUnit.NANOSECONDS.toMillis(nanos));
        int index = 3;
        for (int call = 0; call < places; call++) {
            for (int i = 0; i < invocation.sent().size(); i++) {
                values.bind(
                        block,
                        index++,
                        call < calls.size() ? calls.get(call)[i] : null,
                        invocation.sent().get(i).type());
            }
        }
        link.execute(block);
        int made = 0;
        try (ResultSet rows = block.getResultSet()) {
            for (; link.next(rows); made++) {
                @Nullable Object[] row = new Object[given.size()];
                for (int i = 0; i < row.length; i++) {
                    row[i] = values.read(Cell.of(rows, i + 2), given.get(i));
                }
                results.done(routine.returnsValue() ? row[0] : null, routine.returnsValue() ? new Object[0] : row, 0);
            }
        }
        return made;
    }

    private String sql() {
        List<Parameter> sent = invocation.sent();
        String call = CallText.of(
                        Quotes.path(routine.path()),
                        routine.inputs(),
                        invocation::uses,
                        p -> ":a" + sent.indexOf(p),
                        p -> requireNonNull(p.fallback()))
                .sql();
        String outs = IntStream.range(0, given.size()).mapToObj(i -> ":o" + i).collect(joining(", "));
        return Resources.fill(
                Resources.text(FirebirdCaller.class, "block.sql"),
                Map.of(
                        "parameters",
                                each(
                                        places,
                                        place -> each(
                                                sent.size(),
                                                i -> ", p" + place + "_" + i + " "
                                                        + declared(sent.get(i).type()) + " = ?")),
                        "results", each(given.size(), i -> ", o" + i + " " + declared(given.get(i))),
                        "variables",
                                each(
                                        sent.size(),
                                        i -> "DECLARE a" + i + " "
                                                + declared(sent.get(i).type()) + "; "),
                        "arguments", sent.isEmpty() ? "" : choose(0, places),
                        "call",
                                routine.kind() == Routine.Kind.FUNCTION
                                        ? "o0 = " + call
                                        : FirebirdScripts.statement(call, routine.kind(), false)
                                                + (given.isEmpty() ? "" : " RETURNING_VALUES " + outs)));
    }

    /**
     * Returns SQL that copies the current call's arguments into the block's variables. The SQL finds the call by a
     * binary search of nested IFs.
     */
    private String choose(int from, int to) {
        int middle = (from + to) / 2;
        return to - from == 1
                ? "BEGIN " + each(invocation.sent().size(), i -> "a" + i + " = p" + from + "_" + i + "; ") + "END "
                : "BEGIN IF (turn < " + middle + ") THEN " + choose(from, middle) + "ELSE " + choose(middle, to)
                        + "END ";
    }

    private static String each(int count, IntFunction<String> text) {
        return IntStream.range(0, count).mapToObj(text).collect(joining());
    }

    private static String declared(Type type) {
        return switch (type.kind()) {
            case TEXT -> type.name() + " CHARACTER SET UTF8";
            case BINARY -> type.name().replace("binary", "char") + " CHARACTER SET OCTETS";
            case REAL -> "FLOAT";
            default -> type.name();
        };
    }
}
