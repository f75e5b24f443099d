package io.github.callpipe.internal.value;

/** A value of a JSON type, as its text. Unlike a null value, it may be JSON's own {@code null}. */
public record Json(String text) {}
