package io.github.callpipe.internal.formats;

import static java.util.Objects.requireNonNullElse;

import org.jspecify.annotations.Nullable;

/** How to write an output. */
public record Writing(Format format, @Nullable Character delimiter, boolean append) {
    public static Writing of(Format format) {
        return new Writing(format, null, false);
    }

    char delimiterOrUsual() {
        return requireNonNullElse(delimiter, format == Format.TSV ? '\t' : ',');
    }
}
