package io.github.callpipe;

import io.github.callpipe.internal.shared.JavaWording;

/** How a front end speaks of settings and remedies: as flags, as query parameters, or as Java methods. */
public interface Wording {
    /** Names the methods of this library. */
    static Wording java() {
        return JavaWording.INSTANCE;
    }

    /** @param setting a job key, such as {@code dry-run} */
    String name(String setting);

    /** @return whole sentences; or empty text, if this front end's users cannot follow the remedy */
    String advice(Remedy remedy);
}
