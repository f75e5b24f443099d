package io.github.callpipe.internal.workbench;

import io.github.callpipe.internal.message.Words;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A way to continue a paused run, which the page shows as a button. */
record ResumeOption(ResumeKind kind, String label) {
    enum ResumeKind {
        /** Resumes the run where it stopped, or starts it if it has not begun. */
        RESUME,
        /** Resumes the run, and rejects failing rows from now on. */
        REJECT,
        /** Runs all rows, although an earlier run has already done some. */
        AGAIN,
        /** Runs only the rows whose calls no other run has made. */
        REST,
        /** Resumes the unfinished run of the same file instead of this run. The page switches to that run. */
        RESUME_OTHER;

        static @Nullable ResumeKind of(@Nullable String word) {
            return Stream.of(values())
                    .filter(resumeKind -> resumeKind.jsonName().equals(word))
                    .findFirst()
                    .orElse(null);
        }

        String jsonName() {
            return Words.lower(name()).replace('_', '-');
        }
    }
}
