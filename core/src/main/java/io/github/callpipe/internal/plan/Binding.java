package io.github.callpipe.internal.plan;

import io.github.callpipe.catalog.Parameter;

/** Where a parameter's argument comes from. */
public record Binding(Parameter parameter, Argument argument) {
    /** The index of the field whose value it is, or -1. */
    public int field() {
        return argument instanceof Argument.OfField one ? one.field() : -1;
    }
}
