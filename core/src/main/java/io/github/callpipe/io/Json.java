package io.github.callpipe.io;

/** A value of a JSON type, held as text. It may be JSON's own {@code null}, which is different from a null value. */
public record Json(String text) {
    @Override
    public String toString() {
        return text;
    }
}
