package io.github.callpipe.internal.message;

import java.util.Objects;
import java.util.stream.Stream;

public final class ExceptionCauses {
    private ExceptionCauses() {}

    /** Returns whether the error, or any of its causes, is an instance of this class. */
    public static boolean hasCause(Throwable error, Class<? extends Throwable> sort) {
        return Stream.iterate(error, Objects::nonNull, Throwable::getCause).anyMatch(sort::isInstance);
    }
}
