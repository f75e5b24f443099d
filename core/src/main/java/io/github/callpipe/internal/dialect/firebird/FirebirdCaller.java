package io.github.callpipe.internal.dialect.firebird;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.catalog.Parameter;
import io.github.callpipe.catalog.Routine;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.dialect.BatchLimits;
import io.github.callpipe.internal.dialect.BatchSupport;
import io.github.callpipe.internal.dialect.CallResultHandler;
import io.github.callpipe.internal.dialect.CallShape;
import io.github.callpipe.internal.dialect.Failure;
import io.github.callpipe.internal.dialect.RoutineCaller;
import io.github.callpipe.internal.dialect.TrackedConnection;
import io.github.callpipe.internal.dialect.TransactionSupport;
import io.github.callpipe.internal.dialect.hint.RoutineHint;
import io.github.callpipe.internal.dialect.jdbc.CallSql;
import io.github.callpipe.internal.dialect.jdbc.JdbcCell;
import io.github.callpipe.internal.sql.IdentifierQuoting;
import io.github.callpipe.internal.sql.SqlResources;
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
final class FirebirdCaller implements RoutineCaller {
    private static final int MAX_CALLS_PER_BLOCK = 250;

    /**
     * Firebird limits a message to 64 KiB. A statement's parameters must fit in one message, and so must a result row.
     */
    private static final int MAX_MESSAGE_BYTES = 60_000;

    private static final int BYTES_PER_CHARACTER = 4;
    private static final int FIXED_BYTES_PER_VALUE = 24;

    private final TrackedConnection link;
    private final CallShape callShape;
    private final Routine routine;
    private final RoutineCaller single;
    private final FirebirdValues values = new FirebirdValues();
    private final List<Type> outputTypes;

    /** The block has parameters for this many calls. */
    private final int callsPerBlock;

    private @Nullable PreparedStatement block;

    FirebirdCaller(TrackedConnection link, CallShape callShape, RoutineCaller single) {
        this.link = link;
        this.callShape = callShape;
        this.routine = callShape.routine();
        this.single = single;
        this.outputTypes = Stream.concat(
                        Stream.ofNullable(routine.returns()),
                        routine.outValues().stream().map(Parameter::type))
                .toList();
        this.callsPerBlock = (int) Math.min(
                MAX_CALLS_PER_BLOCK,
                MAX_MESSAGE_BYTES
                        / Math.max(
                                1,
                                estimateMessageBytes(
                                        callShape.sentParameters().stream().map(Parameter::type))));
    }

    /**
     * Estimates the bytes that values of these types take in a message. A type that cannot be put in a message, such as
     * a blob, counts as a whole message.
     */
    private static long estimateMessageBytes(Stream<Type> types) {
        return types.mapToLong(type -> type.kind() == Kind.TEXT || type.kind() == Kind.BINARY
                        ? (type.size() == Type.OPEN
                                        || type.size() * BYTES_PER_CHARACTER > Short.MAX_VALUE - FIXED_BYTES_PER_VALUE
                                ? MAX_MESSAGE_BYTES
                                : FIXED_BYTES_PER_VALUE + (long) BYTES_PER_CHARACTER * type.size())
                        : type.kind() == Kind.OTHER
                                        || (type.kind() == Kind.DECIMAL
                                                && (type.size() == Type.OPEN || type.size() > 18))
                                ? MAX_MESSAGE_BYTES
                                : FIXED_BYTES_PER_VALUE)
                .sum();
    }

    @Override
    public void call(@Nullable Object[] arguments, CallResultHandler callResultHandler) throws SQLException {
        single.call(arguments, callResultHandler);
    }

    @Override
    public BatchSupport batching() {
        String bound = callShape.hints().firstEvidence(RoutineHint.NEEDS_OWN_TRANSACTION);
        if (routine.returnsSet() || routine.declared() || bound != null) {
            return BatchSupport.impossible(
                    bound != null
                            ? bound
                            : routine.declared()
                                    ? "its signature is not the catalog's"
                                    : "on Firebird a procedure that gives rows cannot share a round trip");
        }
        return callsPerBlock > 1 && estimateMessageBytes(outputTypes.stream()) < MAX_MESSAGE_BYTES
                ? BatchSupport.POSSIBLE
                : BatchSupport.impossible("its parameters are blobs, or too wide to share a round trip");
    }

    @Override
    public void callAll(List<@Nullable Object[]> arguments, BatchLimits limits, CallResultHandler callResultHandler)
            throws SQLException {
        long deadline = link.clock().nanoTime() + TimeUnit.MILLISECONDS.toNanos(limits.maxMillis());
        long failures = limits.maxFailures();
        int next = 0;
        do {
            List<@Nullable Object[]> calls = arguments.subList(next, Math.min(arguments.size(), next + callsPerBlock));
            int made = runBlock(calls, Math.max(0, deadline - link.clock().nanoTime()), callResultHandler);
            next += made;
            if (made < calls.size() && (made == 0 || link.clock().nanoTime() < deadline)) {
                Failure failure = callAlone(arguments.get(next++), callResultHandler);
                if (failure != null && (failures-- == 0 || !canContinueAfter(failure, limits))) {
                    return;
                }
            }
        } while (next < arguments.size() && link.clock().nanoTime() < deadline);
    }

    private static boolean canContinueAfter(Failure failure, BatchLimits limits) {
        FirebirdTransactions rules = new FirebirdTransactions();
        return rules.classify(failure) == TransactionSupport.FailureCause.CAUSED_BY_ROW
                && !rules.isJobWideError(failure)
                && limits.stopCodes().stream()
                        .noneMatch(code -> failure.sqlState().startsWith(code)
                                || code.equals(Integer.toString(failure.vendorCode())));
    }

    /**
     * Makes one call, and returns its failure, or null if it succeeded. No savepoint is needed, because Firebird rolls
     * back a failed statement as a whole.
     */
    private @Nullable Failure callAlone(@Nullable Object[] arguments, CallResultHandler callResultHandler)
            throws SQLException {
        try {
            single.call(arguments, callResultHandler);
            return null;
        } catch (SQLException e) {
            Failure failure = new FirebirdTransactions().toFailure(e);
            if (link.isBroken(failure)) {
                throw e;
            }
            callResultHandler.failed(failure);
            return failure;
        }
    }

    /** Runs the calls in the block, and returns how many of them succeeded. */
    private int runBlock(List<@Nullable Object[]> calls, long nanos, CallResultHandler callResultHandler)
            throws SQLException {
        if (block == null) {
            block = link.trackStatement(link.connection().prepareStatement(buildBlockSql()));
            block.setFetchSize(callsPerBlock + 1);
        }
        block.setInt(1, calls.size());
        block.setLong(2, TimeUnit.NANOSECONDS.toMillis(nanos));
        int index = 3;
        for (int call = 0; call < callsPerBlock; call++) {
            for (int i = 0; i < callShape.sentParameters().size(); i++) {
                values.bind(
                        block,
                        index++,
                        call < calls.size() ? calls.get(call)[i] : null,
                        callShape.sentParameters().get(i).type());
            }
        }
        link.execute(block);
        int made = 0;
        try (ResultSet rows = block.getResultSet()) {
            for (; link.next(rows); made++) {
                @Nullable Object[] row = new Object[outputTypes.size()];
                for (int i = 0; i < row.length; i++) {
                    row[i] = values.read(JdbcCell.of(rows, i + 2), outputTypes.get(i));
                }
                callResultHandler.done(
                        routine.returnsValue() ? row[0] : null, routine.returnsValue() ? new Object[0] : row, 0);
            }
        }
        return made;
    }

    private String buildBlockSql() {
        List<Parameter> sent = callShape.sentParameters();
        String call = CallSql.of(
                        IdentifierQuoting.quoteQualifiedName(routine.path()),
                        routine.inputs(),
                        callShape::uses,
                        p -> ":a" + sent.indexOf(p),
                        p -> requireNonNull(p.fallback()))
                .sql();
        String outs =
                IntStream.range(0, outputTypes.size()).mapToObj(i -> ":o" + i).collect(joining(", "));
        return SqlResources.fillPlaceholders(
                SqlResources.load(FirebirdCaller.class, "block.sql"),
                Map.of(
                        "parameters",
                                concatenate(
                                        callsPerBlock,
                                        place -> concatenate(
                                                sent.size(),
                                                i -> ", p" + place + "_" + i + " "
                                                        + typeDeclaration(
                                                                sent.get(i).type()) + " = ?")),
                        "results",
                                concatenate(
                                        outputTypes.size(), i -> ", o" + i + " " + typeDeclaration(outputTypes.get(i))),
                        "variables",
                                concatenate(
                                        sent.size(),
                                        i -> "DECLARE a" + i + " "
                                                + typeDeclaration(sent.get(i).type()) + "; "),
                        "arguments", sent.isEmpty() ? "" : argumentSelectionSql(0, callsPerBlock),
                        "call",
                                routine.kind() == Routine.Kind.FUNCTION
                                        ? "o0 = " + call
                                        : FirebirdScripts.callStatement(call, routine.kind(), false)
                                                + (outputTypes.isEmpty() ? "" : " RETURNING_VALUES " + outs)));
    }

    /**
     * Returns SQL that copies the current call's arguments into the block's variables. The SQL finds the call by a
     * binary search of nested IFs.
     */
    private String argumentSelectionSql(int from, int to) {
        int middle = (from + to) / 2;
        return to - from == 1
                ? "BEGIN "
                        + concatenate(callShape.sentParameters().size(), i -> "a" + i + " = p" + from + "_" + i + "; ")
                        + "END "
                : "BEGIN IF (turn < " + middle + ") THEN " + argumentSelectionSql(from, middle) + "ELSE "
                        + argumentSelectionSql(middle, to) + "END ";
    }

    private static String concatenate(int count, IntFunction<String> text) {
        return IntStream.range(0, count).mapToObj(text).collect(joining());
    }

    private static String typeDeclaration(Type type) {
        return switch (type.kind()) {
            case TEXT -> type.name() + " CHARACTER SET UTF8";
            case BINARY -> type.name().replace("binary", "char") + " CHARACTER SET OCTETS";
            case REAL -> "FLOAT";
            default -> type.name();
        };
    }
}
