package io.github.callpipe.internal.shared;

import java.util.Objects;
import java.util.stream.Stream;

public final class Causes {
    private Causes() {}

    /** Returns whether the error, or any of its causes, is an instance of this class. */
    public static boolean has(Throwable error, Class<? extends Throwable> sort) {
        return Stream.iterate(error, Objects::nonNull, Throwable::getCause).anyMatch(sort::isInstance);
    }
}
