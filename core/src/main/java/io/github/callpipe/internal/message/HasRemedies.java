package io.github.callpipe.internal.message;

import io.github.callpipe.Remedy;
import java.util.List;

/** An exception that knows what the user can do about it. */
public interface HasRemedies {
    List<Remedy> remedies();
}
