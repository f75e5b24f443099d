package io.github.callpipe.internal.shared;

import java.util.List;

import io.github.callpipe.Remedy;

/** An exception that knows what the user can do about it. */
public interface HasRemedies {
    List<Remedy> remedies();
}
