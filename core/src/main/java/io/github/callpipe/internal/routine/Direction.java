package io.github.callpipe.internal.routine;

public enum Direction {
    IN,
    OUT,
    INOUT;

    public boolean takes() {
        return this != OUT;
    }

    public boolean gives() {
        return this != IN;
    }
}
