package io.github.callpipe.internal.selftest;

import io.github.callpipe.internal.message.Secrets;
import io.github.callpipe.internal.message.Words;

/**
 * The outcome of one self-test check.
 *
 * @param why the reason for the verdict, which is empty if the check passed
 */
public record SelfTestOutcome(String capability, Verdict verdict, String why) {
    public enum Verdict {
        PASSED,
        FAILED,
        /** The database does not have the feature. */
        SKIPPED,
        /** The check was skipped because the user lacks a privilege. */
        DENIED
    }

    /** Returns the outcome as one line, with passwords hidden. */
    public String text() {
        String word = verdict == Verdict.DENIED ? "skipped" : Words.lower(verdict.name());
        return String.format("%-8s %s%s", word, capability, why.isEmpty() ? "" : ": ")
                + Secrets.hide(why).replaceAll("\\s*\\R\\s*", " ");
    }
}
