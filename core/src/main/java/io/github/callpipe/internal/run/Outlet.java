package io.github.callpipe.internal.run;

import static java.util.Objects.requireNonNull;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.Words;
import io.github.callpipe.internal.io.Ends;
import io.github.callpipe.internal.io.Sink;
import io.github.callpipe.internal.spool.Spool;
import io.github.callpipe.internal.step.Shape;
import io.github.callpipe.internal.value.Field;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** A sink, with the rows of a unit that it takes. */
final class Outlet implements Participant {
    /** From so many rows on, it pays to encode and write them while the next batch runs. */
    private static final int LATE_ROWS = 100;

    /** Rows up to this weight are encoded without a temporary file, which might fail. */
    private static final long LATE_BYTES = 2 << 20;

    private final String role;
    private final Sink sink;
    private final Function<Unit, Spool> rows;
    private final Shape shape;
    private boolean opened;
    private boolean begun;
    private boolean prepared;
    private @Nullable List<Field> fields;
    private String range = "";
    private long count;
    private long written;

    /** The rows that are to be encoded after their commit. */
    private @Nullable Spool late;

    private @Nullable CompletableFuture<?> writing;

    private Outlet(String role, Sink sink, Function<Unit, Spool> rows, Shape shape) {
        this.role = role;
        this.sink = sink;
        this.rows = rows;
        this.shape = shape;
    }

    static List<Outlet> all(Ends ends, List<Field> input, Shape output) {
        List<Outlet> outlets = new ArrayList<>();
        if (ends.output() != null) {
            outlets.add(new Outlet("out", ends.output(), unit -> unit.output, output));
        }
        if (ends.rejects() != null) {
            outlets.add(new Outlet("rejects", ends.rejects(), unit -> unit.rejects, () -> Rejects.fields(input)));
        }
        if (ends.noResult() != null) {
            outlets.add(new Outlet("no-result-out", ends.noResult(), unit -> unit.noResult, () -> input));
        }
        return outlets;
    }

    /** The job key that names this sink. */
    String role() {
        return role;
    }

    Sink sink() {
        return sink;
    }

    void check() {
        offer(shape);
        if (shape.isSettled()) {
            sink.check(shape.fields());
        }
    }

    /** Tells a step what this sink can take, if its rows go here. */
    void offer(Shape ofStep) {
        if (role.equals("out") && sink.takesLateColumns()) {
            ofStep.takeLateColumns();
        }
    }

    void open() throws IOException {
        List<String> existing = sink.open();
        opened = true;
        if (existing != null) {
            shape.settle(existing);
            List<String> missing = Field.names(shape.fields()).stream()
                    .filter(name -> !existing.contains(name))
                    .toList();
            if (!missing.isEmpty()) {
                throw Problem.refused("Cannot add rows to " + sink.name() + ", which has no column for "
                        + String.join(", ", missing) + ". It has " + String.join(", ", existing) + ".");
            }
        }
    }

    /** Comes once every sink is open, so that none is written to if another is refused. */
    void begin() throws IOException {
        begun = shape.isSettled();
        if (begun) {
            sink.begin(shape.fields());
        }
    }

    @Override
    public void prepare(Unit unit) throws IOException {
        Spool spool = rows.apply(unit);
        range = unit.range();
        count = spool.size();
        prepared = count > 0;
        if (!prepared) {
            return;
        }
        shape.settle();
        if (fields == null) {
            fields = shape.fields();
        } else if (unit.rows() >= LATE_ROWS && spool.weight() < LATE_BYTES && sink.takesAnyRow(fields)) {
            late = spool;
            return;
        }
        if (sink.wantsGroups()) {
            sink.groups(StreamSupport.stream(unit.groups.spliterator(), false)
                    .map(group -> (Long) group[0])
                    .filter(size -> size > 0)
                    .iterator());
        }
        encode(spool);
    }

    private void encode(Spool spool) throws IOException {
        sink.prepare(requireNonNull(fields), () -> completed(spool.iterator()));
    }

    private Iterator<@Nullable Object[]> completed(Iterator<@Nullable Object[]> spooled) {
        return new Iterator<>() {
            @Override
            public boolean hasNext() {
                return spooled.hasNext();
            }

            @Override
            public @Nullable Object[] next() {
                return shape.complete(spooled.next());
            }
        };
    }

    @Override
    public void committed() throws Halt {
        if (late != null) {
            Spool own = late.take();
            writing = Threads.meanwhile(() -> {
                encode(own);
                sink.committed();
                return true;
            });
        } else if (prepared) {
            try {
                sink.committed();
                written += count;
            } catch (IOException | RuntimeException | VirtualMachineError e) {
                throw missing(e);
            }
        }
        late = null;
        prepared = false;
    }

    @Override
    public void catchUp() throws Halt {
        CompletableFuture<?> underWay = writing;
        writing = null;
        try {
            if (underWay != null) {
                underWay.join();
                written += count;
            }
        } catch (CompletionException e) {
            throw missing(requireNonNull(e.getCause()));
        }
    }

    /** The rows that were last prepared are committed, and not in the sink. */
    Halt missing(Throwable cause) {
        Halt halt = Halt.of(
                "Cannot write to " + sink.name() + ": "
                        + (cause instanceof Error ? Words.trouble(cause) : Words.cause(cause) + "."),
                null);
        halt.initCause(cause);
        return halt.but("The results of " + range + " are missing from " + sink.name() + ", in whole or in part.");
    }

    /** How many rows the sink has taken. */
    long written() {
        return written;
    }

    @Override
    public void undone() throws IOException {
        boolean encoded = prepared && late == null;
        late = null;
        prepared = false;
        if (encoded) {
            sink.undone();
        }
    }

    void close(boolean finished) throws IOException {
        if (opened) {
            try {
                if (finished && !begun) {
                    sink.begin(shape.fields());
                }
            } finally {
                sink.close();
            }
        }
    }
}
