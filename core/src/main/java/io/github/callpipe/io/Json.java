package io.github.callpipe.io;

/** A value of a JSON type, as its text. Unlike a null value, it may be JSON's own {@code null}. */
public record Json(String text) {
    @Override
    public String toString() {
        return text;
    }
}
