package io.github.callpipe.internal.routine;

import io.github.callpipe.internal.Words;

public enum RoutineKind {
    PROCEDURE,
    FUNCTION;

    public String word() {
        return Words.lower(name());
    }
}
