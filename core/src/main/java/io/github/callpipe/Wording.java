package io.github.callpipe;

import io.github.callpipe.internal.message.JavaWording;

/** Defines how a front end refers to settings and remedies: as flags, as query parameters, or as Java methods. */
public interface Wording {
    /** Returns the wording that refers to the methods of this library. */
    static Wording java() {
        return JavaWording.INSTANCE;
    }

    /**
     * Returns this front end's name for a setting.
     *
     * @param setting a job key, such as {@code dry-run}
     */
    String name(String setting);

    /** Returns advice in whole sentences, or an empty string if this front end's users cannot apply the remedy. */
    String advice(Remedy remedy);
}
