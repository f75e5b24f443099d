package io.github.callpipe.internal.run;

import io.github.callpipe.internal.Problem;
import io.github.callpipe.internal.io.Ends;
import io.github.callpipe.internal.io.Sink;
import io.github.callpipe.internal.spool.Spool;
import io.github.callpipe.internal.step.Shape;
import io.github.callpipe.internal.value.Field;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** A sink, with the rows of a unit that it takes. */
final class Outlet implements Participant {
    private final String role;
    private final Sink sink;
    private final Function<Unit, Spool> rows;
    private final Shape shape;
    private boolean opened;
    private boolean begun;
    private boolean prepared;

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
        if (shape.isSettled()) {
            sink.check(shape.fields());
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
        prepared = spool.size() > 0;
        if (prepared) {
            shape.settle();
            if (sink.wantsGroups()) {
                sink.groups(StreamSupport.stream(unit.groups.spliterator(), false)
                        .map(size -> (Long) size[0])
                        .iterator());
            }
            sink.prepare(shape.fields(), () -> completed(spool.iterator()));
        }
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
    public void committed() throws IOException {
        if (prepared) {
            prepared = false;
            sink.committed();
        }
    }

    @Override
    public void undone() throws IOException {
        if (prepared) {
            prepared = false;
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
